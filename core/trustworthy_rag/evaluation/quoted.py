"""A quoted answer as evidence. Its source supports it word for word, so what is left to ask is who disagrees."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from trustworthy_rag.documents.document import Span
from trustworthy_rag.documents.outline import Line
from trustworthy_rag.evaluation import verifier
from trustworthy_rag.evaluation.claims import Statement
from trustworthy_rag.evaluation.evidence import OTHER_LANGUAGE, Check, Claim, Quote, Unchecked, Verification
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.words import is_english
from trustworthy_rag.generation.extractive import Part, Quoted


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
    return []
