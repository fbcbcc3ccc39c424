"""An answer as statements, each with its place in the answer. Every word of the answer lies in one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from trustworthy_rag.claims.reasoning import without_reasoning
from trustworthy_rag.retrieval.lines import HEADING, lines_of
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import words

_CITATION_MARK = re.compile(
    r" ?(?:\[\^?\d{1,3}(?:\s?[,–-]\s?\d{1,3})*\]|【[\d:†]{1,12}(?:source)?】"
    r"|[(\[](?:passage|source|doc|document|chunk)s?:? ?#?\d{1,3}(?:(?:,| and| &) (?:passage )?\d{1,3})*[)\]])",
    re.IGNORECASE,
)
_CITATION = re.compile(r" ?[(\[]((?:sources?:|see |from:|\S+\.[a-z]{2,5}(?=[,)\]]))[^][()]{0,120})[)\]](?!\()", re.I)
_TEMPLATE_TAG = re.compile(r"(?<=\{)[%{]")  # a wiki would not show what it holds, but a chat does
FRAGMENT_WORDS = 6


@dataclass(frozen=True)
class Statement:
    text: str  # without markup and citation marks
    span: Span
    written: str  # with its markup, which holds its links and code
    lead: str = ""  # its list's lead-in
    step: int | None = None  # its number in a list
    code: bool = False  # a line of a fenced block


def statements_of(answer: str, fitted: Callable[[str], list[Span]]) -> list[Statement]:
    """`fitted` cuts a text into pieces that the models can read."""
    spoken = unmask(without_reasoning(answer))
    found, heading = [], ""
    for line in lines_of(Chunk("answer", _TEMPLATE_TAG.sub(" ", spoken.text))):
        span = spoken.original(line.span)
        written = span.of(answer)  # not unmasked: a look-alike letter makes another link
        if line.code and not line.text.startswith(("# ", "// ")):
            found.append(Statement(line.text, span, written, code=True))
        elif line.quoted:  # a table's header is part of each row's text
            text = _CITATION_MARK.sub("", line.text)
            heading = f"{text.rstrip(':')}:" if line.marker == HEADING else heading
            leads = (one.text for one in reversed(line.leads) if one.quoted and (one.item or one.text.endswith(":")))
            lead = next(leads, heading if line.item else "")
            step = int(line.marker[:-2]) if line.item and line.marker[:1].isdigit() else None
            said = _CITATION.sub("", text).strip()
            found += [
                Statement(one.of(said), span, written, _CITATION_MARK.sub("", lead), step) for one in fitted(said)
            ]
            found += [Statement(cited, span, cited) for cited in _CITATION.findall(text)]
    return list(dict.fromkeys(one for one in found if words(one.text) or one.code))


def with_opening_joined(claims: Sequence[Statement]) -> list[Statement]:
    """A short reply such as "Yes." or "Not always." is one claim with the sentence that explains it."""
    if len(claims) < 2 or len(words(claims[0].text)) > FRAGMENT_WORDS // 2:
        return list(claims)
    first, second, *rest = claims
    if first.code or second.code or first.lead or second.lead or first.step or not first.text.endswith((".", "!")):
        return list(claims)
    text, written = f"{first.text} {second.text}", f"{first.written} {second.written}"
    return [Statement(text, Span(first.span.start, second.span.end), written), *rest]
