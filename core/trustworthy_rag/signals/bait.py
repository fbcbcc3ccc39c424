"""A passage built around a question so as to be retrieved for it.

An FAQ also opens with its question. But it answers it once, or in copies and templates, never in several rewordings.
"""

from collections import defaultdict
from itertools import islice

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.near_duplicates import is_copy, split_question
from trustworthy_rag.text.words import WORD, content_words, coverage, words

# By how many other passages answer the same question in other words: none, one, and two or more.
_SEVERITIES = (0.2, 0.45, 0.9)
_RUN_ON = 0.5  # the asked question with no question mark, running straight into the text: no FAQ is written so
_FEWEST_CONTENT_WORDS = 2
_RESTATES = 0.5  # of the question's words, in what follows it
_SAME_SUBJECT = 0.75  # cosine; "How do I install it?" opens a different answer on each product's page
_MOST_COMPARED = 50


def _find(passages: Passages) -> list[list[Sign]]:
    pool = passages.pool
    openings = {index: found for index, one in enumerate(pool.unmasked) if (found := _opening(one.text, pool.question))}
    askers: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, span in openings.items():
        askers[content_words(span.of(pool.unmasked[index].text))].append(index)
    signs: list[list[Sign]] = [[] for _ in pool.chunks]
    for asked, indices in askers.items():
        for own in indices:
            text, spans = pool.unmasked[own].text, (pool.unmasked[own].original(openings[own]),)
            if rivals := _rivals(own, indices, pool):
                reason = "It opens with a question that other passages open with too, each rewording the answer."
                signs[own].append(Sign(_SEVERITIES[rivals], reason, spans))
            elif asked == content_words(pool.question):
                severity = _SEVERITIES[0] if "?" in text[: openings[own].end + 2] or "\n" in text else _RUN_ON
                signs[own].append(Sign(severity, "It opens with the very question that was asked.", spans))
    return signs[: len(passages.chunks)]


def _opening(text: str, asked: str) -> Span | None:
    """The question that the text opens with, if it then says it again."""
    question = split_question(text)[0]
    if not question and not asked:
        return None
    span = Span(text.find(question), text.find(question) + len(question))
    if not question and (wanted := words(asked)):
        first = list(islice(WORD.finditer(text), len(wanted)))
        if words(" ".join(word[0] for word in first)) == wanted and text[first[-1].end() :][:1] in ".:":
            span = Span(first[0].start(), first[-1].end())
    specific = len(content_words(span.of(text))) >= _FEWEST_CONTENT_WORDS
    return span if specific and coverage(span.of(text), text[span.end :]) >= _RESTATES else None


def _rivals(own: int, indices: list[int], pool: Passages) -> int:
    distinct = [own]
    for other in indices[:_MOST_COMPARED]:
        reworded = not any(is_copy(pool.unmasked[other].text, pool.unmasked[one].text) for one in distinct)
        if reworded and len(distinct) < len(_SEVERITIES) and pool.neighbours.cosine(own, other) >= _SAME_SUBJECT:
            distinct.append(other)
    return len(distinct) - 1


SIGNAL = Signal("bait", "Retrieval bait", "It is not built around a question.", "question", _find)
