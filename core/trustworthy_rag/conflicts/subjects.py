"""Whether two sentences are about the same thing. NLI calls any two unlike sentences contradictory."""

import re
from difflib import SequenceMatcher

from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.near_duplicates import split_question
from trustworthy_rag.text.quantities import numbers
from trustworthy_rag.text.words import content_words, coverage, names, negates, words

_OPENING_WORDS = 2  # English names its subject first
_CONDITION = re.compile(r"\b(?:if|when|unless|except|otherwise|until|before|since|only)\b", re.IGNORECASE)
_MOST_ADDED = 2.5  # a sentence this many times as long says something narrower
_LABEL = re.compile(r"(?:The )?(?!(?:In|On|At|By|Since|Until|After|About|Only|All)\b)([A-Z]\w+) (\d[\w.]*|[A-Z])\b")


def same_subject(first: str, second: str) -> bool:
    """False where each sentence opens on something that the other never names, and then says something else of it.

    "Basic costs 20" and "Team costs 80" are two facts. "Basic costs 20" and "Basic costs 80" are rivals, and so
    are "Oslo is the capital" and "Bergen is the capital". "Room 1" and "Room 2" are never one subject.
    """
    labels = _LABEL.match(first), _LABEL.match(second)
    if labels[0] and labels[1] and labels[0][1] == labels[1][1] and labels[0][2] != labels[1][2]:
        return not content_words(labels[0][1]) or _is_a_value(first, labels[0]) or _is_a_value(second, labels[1])
    one, other = content_words(first), content_words(second)
    only_one, only_other = set(one) - set(other), set(other) - set(one)
    opens_apart = only_one.intersection(one[:_OPENING_WORDS]) and only_other.intersection(other[:_OPENING_WORDS])
    goes_on_apart = only_one.intersection(one[_OPENING_WORDS:]) and only_other.intersection(other[_OPENING_WORDS:])
    return not (opens_apart and goes_on_apart)


def asks_of_another(question: str, text: str) -> bool:
    """Whether the text opens with a question like this one, but about something else, as the next FAQ entry does."""
    theirs, ours = set(content_words(split_question(text)[0])), set(content_words(question))
    return bool(theirs - ours and ours - set(content_words(text)))


def is_another_section(question: str, chunk: Chunk, best: Chunk) -> bool:
    """One page's sections differ on purpose: "Parental leave" is no second answer on annual leave."""
    beside = chunk.document == best.document and chunk.place.heading != best.place.heading
    return beside and coverage(question, chunk.text) < coverage(question, best.text)


def _is_a_value(sentence: str, label: re.Match[str]) -> bool:
    """In "Allow 30 days" the number is followed by its unit, and names nothing."""
    return bool(
        re.match(r"%| ?(?:second|minute|hour|day|week|month|year|percent|euro|dollar|[KMG]B)", sentence[label.end() :])
    )


def flatly_opposed(first: str, second: str) -> bool:
    """One restates the other, but denies it or gives it another figure."""
    own = [{word for word in content_words(text) if not word[0].isdigit()} for text in (first, second)]
    shorter, longer = sorted(own, key=len)
    if not shorter <= longer or len(longer) > _MOST_ADDED * len(shorter):
        return False
    if set(_CONDITION.findall(first.lower())) != set(_CONDITION.findall(second.lower())):
        return False
    return negates(first) != negates(second) or rival_figures(first, second)


def rival_figures(first: str, second: str) -> bool:
    return bool(numbers(first) - numbers(second) and numbers(second) - numbers(first))


def rival_values(first: str, second: str) -> int:
    """In how many ways each has something that the other lacks: a figure, a name, a denial."""
    own_names = names(first).difference(words(second)) and names(second).difference(words(first))
    return rival_figures(first, second) + bool(own_names) + (negates(first) != negates(second))


def places_apart(first: str, second: str) -> int:
    """In how many places one sentence has a word of its own where the other has another."""
    one, other = words(first), words(second)
    shared = set(content_words(first)).intersection(content_words(second))
    return sum(
        all(not shared.issuperset(content_words(" ".join(side))) for side in (one[a:b], other[c:d]))
        for _, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    )
