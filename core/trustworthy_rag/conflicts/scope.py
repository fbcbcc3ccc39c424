"""The sentences of chunks, each with what tells a reader what it is about: title, headings, lead-in, table header."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.ingest.file_kinds import is_code
from trustworthy_rag.models.judge import Scoped
from trustworthy_rag.retrieval.outline import Outlined
from trustworthy_rag.text.document import NAMING, Span
from trustworthy_rag.text.markup import plain
from trustworthy_rag.text.prose import sentences_in_code, unnumbered
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.values import values
from trustworthy_rag.text.words import content_words, words

_LONGEST_VALUE = 30  # characters
_OPENING_WORDS = 12
_STEP = re.compile(r"^(?:Step )?\d{1,2}[.:)]? (?=[A-Z][a-z])")  # two pages may number one step differently
_QUERY = re.compile(r"(://[^\s?]{1,500}+)\?[^\s)]*[\w=&]")  # two links to one search differ there, and state no fact
_FULL_STOP = re.compile(r"\w[.!][\"',;)]*$")
_SURELY_FITS = 200  # characters


class Stated(NamedTuple):
    quote: Quote
    scoped: Scoped
    entry: int | None = None  # which of its chunk's items, rows and lead-ins it is part of


def stated_in(outlined: Sequence[Outlined], fitted: Callable[[str], list[Span]]) -> list[Stated]:
    """`fitted` cuts a text into pieces that a model can read. Code, names, questions and bare values state nothing."""
    return [
        Stated(Quote(index, span), Scoped(piece.of(text), path, context), entry)
        for index, one in enumerate(outlined)
        for span, (text, path, context), entry in _sentences(one)
        if _states(text)
        for piece in (fitted(text) if len(text) > _SURELY_FITS else [Span(0, len(text))])
    ]


def repeats(first: Stated, second: Stated) -> bool:
    """The same words in order, but for figures or a denial. Items of lists do that on purpose, as Room 1 and 2 do."""
    texts = first.scoped.text, second.scoped.text
    shorter, longer = sorted(
        ([word for word in content_words(text) if not word[0].isdigit()] for text in texts), key=len
    )
    numbers = {word for text in texts for word in words(text)[1:2] if word[0].isdigit()}
    rest = iter(longer)
    entries = {(one.quote.chunk, one.entry) for one in (first, second) if one.entry is not None}
    return all(word in rest for word in shorter) and len(entries) < 2 and len(numbers) < 2


def _states(text: str) -> bool:
    rest = text = unnumbered(text)
    for value in reversed(values(text)) if len(text) <= _LONGEST_VALUE else ():
        rest = f"{rest[: value.span.start]} {rest[value.span.end :]}"
    return len(content_words(text)) >= 2 and bool(content_words(rest)) and not text.endswith("?")


def in_scope(outlined: Outlined, span: Span, text: str) -> Scoped:
    """The text, as if it stood at that place in the chunk."""
    there = (scoped for its, scoped, _ in _sentences(outlined) if its.overlaps(span))
    return next(there, Scoped("", " > ".join(outlined.path)))._replace(text=text)


def _sentences(outlined: Outlined) -> Iterator[tuple[Span, Scoped, int | None]]:
    chunk, lines = outlined.chunk, [line for line in outlined.lines if line.quoted and not line.code]
    names = {one.offset for one in chunk.starts if one.of in NAMING}
    lines = [line for line in lines if not names or chunk.text.rfind("\n", 0, line.span.start) + 1 not in names]
    if is_code(chunk.place.file):
        lines = [line for line in lines if _FULL_STOP.search(line.text) or sentences_in_code(line.text)]
    spans, texts = [line.span for line in lines], [line.text for line in lines]
    leads = [next((lead.text for lead in line.leads[::-1] if lead.quoted), "") if line.item else None for line in lines]
    for hidden in chunk.hidden:  # an assistant reads that too
        for span in (one.shifted(hidden.span.start) for one in split_sentences(hidden.span.of(chunk.text))):
            spans.append(span)
            texts.append(plain(span.of(chunk.text)))
            leads.append("")
    texts, path = [_QUERY.sub(r"\1", _STEP.sub("", unmask(text).text)) for text in texts], " > ".join(outlined.path)
    for at, (span, lead) in enumerate(zip(spans, leads, strict=True)):
        # A passage with no title names its subject in its opening words.
        opening = " ".join(texts[0].split()[:_OPENING_WORDS]) if at > 1 else ""
        scoped = Scoped(texts[at], path or opening, "".join(texts[at - 1 : at]) if lead is None else lead)
        item = lines[at].block if at < len(lines) and lines[at].item else None
        yield span, scoped, -1 - at if texts[at].endswith(":") else item
