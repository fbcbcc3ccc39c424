"""A quoted answer as evidence. Its source supports it word for word, so what is left to ask is who disagrees."""

from collections.abc import Sequence
from itertools import groupby

from trustworthy_rag.documents.document import Span
from trustworthy_rag.documents.outline import Line
from trustworthy_rag.evaluation.evidence import LIKELY, OTHER_LANGUAGE, Check, Claim, Quote, Unchecked, Verification
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.subjects import flatly_opposed, is_another_section
from trustworthy_rag.evaluation.words import content_words, is_english
from trustworthy_rag.generation.extractive import Part, Quoted
from trustworthy_rag.generation.marking import chance

# On the public question set, a planted rival and the true passage both pass these, and mere neighbours do not.
_ALSO_ANSWERS = 0.7
_SURE = 0.85


def verify_quoted(answer: Quoted, passages: Passages) -> Verification | Unchecked:
    """The line that answers is a claim of its own, and so is each run of lines around it."""
    if not any(passages.readable):
        return Unchecked("unscored", f"No passage is in English. {OTHER_LANGUAGE}")
    if not answer.parts:
        return Unchecked("abstained", "Nothing that was found answers the question.")
    if not all(is_english(line.text) for line in answer.lines):
        return Unchecked("unscored", f"The answer is not all in English. {OTHER_LANGUAGE}")
    parts = {part.best.line: part for part in answer.parts}
    claims = []
    for (part, _), members in groupby(answer.lines, lambda line: (parts.get(line), id(line.chunk))):
        lines = list(members)
        span = Span(answer.lines[lines[0]].start, answer.lines[lines[-1]].end)
        headers = dict.fromkeys(lead for line in lines for lead in line.leads if not lead.quoted)
        checks = [
            Check(_quotes([*headers, *lines], passages), 1.0, 0.0),
            *(_other_voices(part, passages) if part else ()),
        ]
        claims.append(Claim(" ".join(line.text for line in lines), span, tuple(checks)))
    consistency = 1 - max(claim.contradiction for claim in claims)
    return Verification(tuple(claims), 1.0, consistency, round(min(part.relevance for part in answer.parts), 4))


def _quotes(lines: Sequence[Line], passages: Passages) -> tuple[Quote, ...]:
    numbers = {id(chunk): number for number, chunk in enumerate(passages.chunks)}
    quotes = []
    for number, members in groupby(lines, lambda line: numbers[id(line.chunk)]):
        quotes += [Quote(number, span) for span in dict.fromkeys(line.span for line in members)]
    return tuple(quotes)


def _other_voices(part: Part, passages: Passages) -> list[Check]:
    """Other passages that answer too. NLI seldom sees that two sentences give rival answers, but does of their keys."""
    best, asked = part.best, part.question.rstrip("?")
    others = [one for one in part.others if chance(one) >= _ALSO_ANSWERS]
    pairs = [
        pair
        for one in others
        for pair in ((f"{asked}? {one.key}", f"{asked}? {best.key}"), (one.line.text, best.line.text))
    ]
    found = passages.nli.infer([(_fitted(a, passages), _fitted(b, passages)) for a, b in pairs], "Comparing sources")
    checks = []
    for other, (agrees, differs), (restates, denies) in zip(others, found[::2], found[1::2], strict=True):
        quotes = _quotes([other.line], passages)
        ours, theirs = (set(content_words(one.key)).difference(content_words(asked)) for one in (best, other))
        # A passage that names our answer as well is more likely misread than opposed.
        named = ours.issubset(content_words(other.line.chunk.text))
        rival = differs >= _SURE and (not named or denies >= _SURE) and not (ours <= theirs or theirs <= ours)
        opposed = denies >= _SURE and flatly_opposed(best.line.text, other.line.text)
        if (rival or opposed) and not is_another_section(asked, other.line.chunk, best.line.chunk):
            checks.append(Check(quotes, 0.0, differs if rival else denies))
        elif denies < LIKELY and (support := max(restates, agrees * named)) >= _SURE:
            checks.append(Check(quotes, support, 0.0))
    return checks


def _fitted(text: str, passages: Passages) -> str:
    """Of a text too long for NLI, such as a pasted e-mail with a question after it, the last sentences."""
    spans = passages.fitted(text)[-2:]
    return text[spans[0].start :] if spans else text
