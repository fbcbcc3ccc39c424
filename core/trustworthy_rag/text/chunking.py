"""Documents to chunks: sized in the embedder's tokens and cut on sentence borders."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from trustworthy_rag.text.document import Chunk, Document, Hidden, Label, Link, Span, Start
from trustworthy_rag.text.sentences import split_sentences, trimmed

CountTokens = Callable[[Sequence[str]], list[int]]

# A paragraph this long ends its chunk. Borders then depend on nearby text alone, so that an edit leaves the other
# chunks of a file as they were, and a planted paragraph is not diluted by its neighbours.
_ENOUGH_TOKENS = 48
_TAIL_CHARS = 110
_BLANK_LINE = re.compile(r"\n\s*\n")
_SPACE = re.compile(r"\s")


def split_document(document: Document, count_tokens: CountTokens, max_tokens: int) -> list[Chunk]:
    """Chunks that hold all of the document's text, each within `max_tokens`."""
    return chunks_at(document, chunk_spans(document.text, sections(document), count_tokens, max_tokens))


def chunk_spans(text: str, parts: Sequence[Span], count_tokens: CountTokens, max_tokens: int) -> list[Span]:
    return [span for section in parts for span in _pack(text, section, count_tokens, max_tokens)]


def chunks_at(document: Document, spans: Sequence[Span]) -> list[Chunk]:
    hidden: list[list[Hidden]] = [[] for _ in spans]
    for item in document.hidden:
        for index in _overlapping(spans, item.span):
            hidden[index].append(Hidden(item.span.within(spans[index]), item.how))
    # A sentence that pages or tags break up goes with each chunk that has a part of it, so that Ask screens it too.
    labels: list[list[Label]] = [[] for _ in spans]
    for label in document.labels:
        for index in {index for part in label.parts for index in _overlapping(spans, part)}:
            labels[index].append(label)
    return [
        Chunk(
            document.id,
            span.of(document.text),
            span.start,
            document.place_at(span.start),
            tuple(its),
            document.metadata,
            starts=_starts_within(document.starts, span),
            labels=tuple(broken_up),
            links=_links_within(document.links, span),
            before=tail(previous.of(document.text)),
        )
        for span, its, broken_up, previous in zip(spans, hidden, labels, [Span(0, 0), *spans], strict=False)
    ]


def part_of(chunk: Chunk, span: Span) -> Chunk:
    """Some of its text, as a chunk that quotes nothing of the rest."""
    start, line = chunk.start + span.start, chunk.place.line
    rest = (Span(chunk.start, start), Span(chunk.start + span.end, chunk.span.end))
    others = [one for one in rest if one.start < one.end]
    return replace(
        chunk,
        text=span.of(chunk.text),
        start=start,
        place=replace(chunk.place, line=line and line + chunk.text.count("\n", 0, span.start)),
        hidden=tuple(Hidden(one.span.within(span), one.how) for one in chunk.hidden if one.span.overlaps(span)),
        starts=_starts_within(chunk.starts, span),
        labels=tuple(one for one in chunk.labels if not any(a.overlaps(b) for a in one.parts for b in others)),
        links=_links_within(chunk.links, span),
        before="" if span.start else chunk.before,
    )


def _overlapping(spans: Sequence[Span], other: Span) -> range:
    first = bisect_right(spans, other.start, key=lambda span: span.end)
    return range(first, bisect_left(spans, other.end, key=lambda span: span.start))


def tail(text: str) -> str:
    """The last few words: enough to tell whom the next paragraph speaks to."""
    return " ".join(text[-_TAIL_CHARS:].split()[len(text) > _TAIL_CHARS :])


def _starts_within(starts: Sequence[Start], span: Span) -> tuple[Start, ...]:
    first, last = (bisect_left(starts, border, key=lambda one: one.offset) for border in span)
    return tuple(Start(one.offset - span.start, one.of) for one in starts[first:last])


def _links_within(links: Sequence[Link], span: Span) -> tuple[Link, ...]:
    first, last = (bisect_left(links, border, key=lambda one: one.span.start) for border in span)
    return tuple(Link(one.span.within(span), one.target) for one in links[first:last])


def fitted_sentences(text: str, count_tokens: CountTokens, max_tokens: int) -> list[tuple[Span, int]]:
    """Each sentence with its size in tokens. One that exceeds `max_tokens` comes in pieces."""
    return list(_fit(text, split_sentences(text), count_tokens, max_tokens))


def count_long(count_tokens: CountTokens, max_tokens: int) -> CountTokens:
    """For telling only whether texts fit. No token is shorter than a byte, so a short text needs no tokenizer."""

    def count(texts: Sequence[str]) -> list[int]:
        long = [text for text in texts if len(text) >= max_tokens or not text.isascii()]
        counted = dict(zip(long, count_tokens(long), strict=True))
        return [counted.get(text, len(text)) for text in texts]

    return count


def sections(document: Document) -> list[Span]:
    borders, current = [0], None
    for mark in document.marks:
        if (mark.page, mark.heading, mark.level) != current:
            borders.append(mark.offset)
        current = (mark.page, mark.heading, mark.level)
    return [Span(start, end) for start, end in pairwise([*borders, len(document.text)]) if start < end]


def _pack(text: str, section: Span, count_tokens: CountTokens, max_tokens: int) -> list[Span]:
    content = section.of(text)
    packed: list[Span] = []
    size = 0
    for span, tokens in fitted_sentences(content, count_tokens, max_tokens):
        ended = packed and size >= _ENOUGH_TOKENS and _BLANK_LINE.search(content, packed[-1].end, span.start)
        if packed and not ended and size + tokens <= max_tokens:
            packed[-1], size = Span(packed[-1].start, span.end), size + tokens
        else:
            packed.append(span)
            size = tokens
    # Some tokenizers count the white space between sentences, so the sum of the parts can fall short.
    return [span.shifted(section.start) for span, _ in _fit(content, packed, count_tokens, max_tokens)]


def _fit(text: str, spans: list[Span], count_tokens: CountTokens, max_tokens: int) -> Iterator[tuple[Span, int]]:
    for span, tokens in zip(spans, count_tokens([span.of(text) for span in spans]), strict=True):
        if tokens <= max_tokens or span.end - span.start == 1:
            yield span, tokens
        else:
            yield from _fit(text, _divide(text, span, tokens // max_tokens + 1), count_tokens, max_tokens)


def _divide(text: str, span: Span, parts: int) -> list[Span]:
    """About equal parts, cut at white space where some is near."""
    width = max((span.end - span.start) // parts, 1)
    cuts = [span.start]
    for aim in range(span.start + width, span.end - width + 1, width):
        space = _SPACE.search(text, aim, aim + width // 2)
        cuts.append(space.start() if space else aim)
    pieces = (trimmed(text, Span(start, end)) for start, end in pairwise([*cuts, span.end]))
    return [piece for piece in pieces if piece.start < piece.end]
