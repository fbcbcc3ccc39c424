"""A quoted answer as evidence. Its source supports it word for word, so what is left to ask is who disagrees."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from trustworthy_rag.conflicts.judging import SHOWN, relations
from trustworthy_rag.conflicts.scope import in_scope
from trustworthy_rag.conflicts.subjects import is_another_section
from trustworthy_rag.evidence.answers import LIKELY, Check, Claim, Unchecked, Verification
from trustworthy_rag.evidence.chunks import OTHER_LANGUAGE, Quote
from trustworthy_rag.generation.extractive import Part, Quoted
from trustworthy_rag.generation.marking import ANSWERS, Marked, chance
from trustworthy_rag.models.judge import Scoped
from trustworthy_rag.retrieval.outline import Line
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.words import content_words, coverage, words

# On the public question set, a planted rival and the true passage both pass these, and mere neighbours do not.
_RIVAL = 0.72
_CLOSE_RANK, _CLOSE_WORDS = 4.0, 0.6  # the ranker's logit, and a share of the question's words
_SHORT_KEY = 4  # words
_SURE = 0.85


def verify_quoted(answer: Quoted, passages: Passages) -> Verification | Unchecked:
    """The line that answers is a claim of its own, and so is each run of lines around it."""
    if not any(passages.readable):
        return Unchecked("unscored", f"No passage is in English. {OTHER_LANGUAGE}")
    if not answer.parts:
        return Unchecked("abstained", "Nothing that was found answers the question.")
    if not all(is_english(line.text) for line in answer.lines):
        return Unchecked("unscored", f"The answer is not all in English. {OTHER_LANGUAGE}")
    keys = {part.best.line for part in answer.parts}
    claims = []
    for _, members in groupby(answer.lines, lambda line: (line if line in keys else None, id(line.chunk))):
        lines = list(members)
        span = Span(answer.lines[lines[0]].start, answer.lines[lines[-1]].end)
        headers = dict.fromkeys(lead for line in lines for lead in line.leads if not lead.quoted)
        others = (one for part in answer.parts if part.best.line in lines for one in _other_voices(part, passages))
        checks = dict.fromkeys([Check(_quotes([*headers, *lines], passages), 1.0, 0.0), *others])
        claims.append(Claim(" ".join(line.text for line in lines), span, tuple(checks)))
    consistency = 1 - max(claim.contradiction for claim in claims)
    return Verification(tuple(claims), 1.0, consistency, round(min(part.relevance for part in answer.parts), 4))


def _quotes(lines: Sequence[Line], passages: Passages) -> tuple[Quote, ...]:
    numbers = {id(chunk): number for number, chunk in enumerate(passages.chunks)}
    quotes = []
    for number, members in groupby(lines, lambda line: numbers[id(line.chunk)]):
        quotes += [Quote(number, span) for span in dict.fromkeys(line.span for line in members)]
    return tuple(quotes)


def _other_voices(part: Part, passages: Passages) -> Iterator[Check]:
    """Other passages that agree, or give another answer.

    NLI seldom sees that two sentences give rival answers. It does see that of their keys, each after the question.
    """
    best, asked = part.best, part.question.rstrip("?")

    def infer(premise: str, hypothesis: str) -> tuple[float, float]:
        return passages.nli.infer([(passages.ending(premise), passages.ending(hypothesis))], "Comparing sources")[0]

    def scoped(marked: Marked) -> Scoped:
        outlined = next(one for one in passages.outlined if one.chunk is marked.line.chunk)
        return in_scope(outlined, marked.line.span, passages.ending(marked.line.text))

    def conflict_with(other: Marked) -> float:
        return relations([(scoped(best), scoped(other))], passages)[0].contradiction

    def own_words(marked: Marked) -> set[str]:
        return set(content_words(marked.key)).difference(content_words(asked))

    ours, stated = own_words(best), f"{asked}? {best.key}"
    for other in part.others:
        # A passage that names our answer as well is more likely misread than opposed.
        named, theirs = ours.issubset(content_words(other.line.chunk.text)), own_words(other)
        support = against = 0.0
        if chance(other) >= ANSWERS:
            support, denies = infer(other.line.text, best.line.text)
            agrees, differs = infer(f"{asked}? {other.key}", stated)
            rival = chance(other) >= _RIVAL
            if rival and not (ours <= theirs or theirs <= ours) and (not named or denies >= _SURE):
                against = max(against, differs)
            support = max(support, agrees * (named and denies < LIKELY))
            if rival and (judged := conflict_with(other)) >= SHOWN:
                yield Check(_quotes([other.line], passages), 0.0, judged)
                continue
        if against < _SURE and not named and len(words(best.key)) <= _SHORT_KEY and _same_matter(asked, other, best):
            against = infer(_likeliest_lines(other, part), stated)[1]
        if against >= _SURE:
            if not is_another_section(asked, other.line.chunk, best.line.chunk):
                yield Check(_quotes([other.line], passages), 0.0, against)
        elif support >= _SURE:
            yield Check(_quotes([other.line], passages), support, 0.0)


def _same_matter(question: str, other: Marked, best: Marked) -> bool:
    """Such a passage may deny a name or a figure though the reader marks nothing. A page's own rows differ anyway."""
    chunk = other.line.chunk
    close = other.rank > _CLOSE_RANK and coverage(question, chunk.text) > _CLOSE_WORDS
    return close and chunk.document != best.line.chunk.document


def _likeliest_lines(other: Marked, part: Part) -> str:
    its = [one for one in part.marks if one.line.chunk is other.line.chunk]
    two = sorted(its, key=lambda one: one.odds)[-2:]
    return " ".join(one.line.text for one in its if one in two)
