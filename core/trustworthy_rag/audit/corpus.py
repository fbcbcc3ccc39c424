"""A knowledge base's text, put together again from its chunks. It is the same wherever they were cut."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.text.document import OUTSIDE, Span

# Characters kept on each side of a quote. Stored anchors have this width, so a change needs a migration.
CONTEXT = 32
SHORTEST_PATTERN = 2 * CONTEXT
EDGE = "\n"  # lies between documents, and in none
_AROUND = 200  # characters on each side, which tell a short text from the same words elsewhere
_BLOCK = 1 << 16  # characters hashed at a time, which stay in the processor's cache
_SLOTS = 1 << 22  # few false candidates even for 100,000 patterns


class CorpusChunk(NamedTuple):
    document: str
    identity: str
    start: int
    text: str
    digest: str
    unwritten: str = ""  # what its text does not show, a line each: where its links lead, and how any of it is hidden


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def around(text: str, span: Span) -> tuple[str, str]:
    return text[max(span.start - _AROUND, 0) : span.start], text[span.end : span.end + _AROUND]


class Corpus:
    """The chunks come in order, and hold all of their documents but white space. They may overlap.

    A chunk of labels stands alone, so that it never becomes the context of a decision on its document's text.
    """

    def __init__(self, chunks: Iterable[CorpusChunk]) -> None:
        self.chunks = chunks if isinstance(chunks, Sequence) else list(chunks)
        self.spans: list[Span] = []  # of each chunk in `text`
        self.documents: dict[str, Span] = {}
        self.documents_of: dict[str, set[str]] = {}  # by identity, which the rows of a table without ids share
        self.with_digest: dict[str, list[int]] = {}
        self._found: dict[str, list[int]] = {}
        pieces, size, last = [], 0, None
        for number, chunk in enumerate(self.chunks):
            text = unwrapped(chunk.text)
            goes_on = last is not None and last.document == chunk.document and chunk.start != OUTSIDE
            added = _added(last, chunk, text) if last and goes_on else EDGE * CONTEXT + text
            pieces.append(added)
            size, last = size + len(added), chunk
            self.spans.append(span := Span(size - len(text), size))
            if chunk.start != OUTSIDE:
                self.documents[chunk.document] = Span(self.documents.get(chunk.document, span).start, size)
                self.documents_of.setdefault(chunk.identity, set()).add(chunk.document)
            self.with_digest.setdefault(chunk.digest, []).append(number)
        self.text = "".join([*pieces, EDGE * CONTEXT])

    def under(self, span: Span) -> range:
        """The numbers of the chunks that hold any of it."""
        first = bisect_right(self.spans, span.start, key=lambda one: one.end)
        return range(first, bisect_left(self.spans, span.end, first, key=lambda one: one.start))

    def as_written(self, document: str, fill: str = " ") -> str:
        """A document's text with its own offsets. Between its chunks there is `fill`."""
        pieces, size = [], 0
        for chunk in (self.chunks[number] for number in self.under(self.documents[document])):
            pieces.append(fill * (chunk.start - size) + chunk.text[max(size - chunk.start, 0) :])
            size += len(pieces[-1])
        return "".join(pieces)

    def placed(self, number: int, part: Span) -> Span:
        """Where part of a chunk lies in `text`. It has no white space at its ends."""
        written = self.chunks[number].text
        end = self.spans[number].start + len(unwrapped(written[: part.end]))
        return Span(end - len(unwrapped(part.of(written))), end)

    def identity_at(self, offset: int) -> str:
        return self.chunks[bisect_right(self.spans, offset, key=lambda one: one.start) - 1].identity

    def splits_a_word(self, span: Span) -> bool:
        return any(self.text[border - 1 : border + 1].isalnum() for border in span)

    def find(self, patterns: Collection[str]) -> dict[str, list[int]]:
        """Where each starts, in one pass for all that were not asked for before. None is under SHORTEST_PATTERN."""
        if new := {pattern: list[int]() for pattern in patterns if pattern not in self._found}:
            lengths = defaultdict(set)
            for pattern in new:
                lengths[pattern[:SHORTEST_PATTERN]].add(len(pattern))
            for at in _candidates(self.text, lengths):
                for length in lengths.get(self.text[at : at + SHORTEST_PATTERN], ()):
                    if at + length <= len(self.text) and (pattern := self.text[at : at + length]) in new:
                        new[pattern].append(at)
            self._found.update(new)
        return {pattern: self._found[pattern] for pattern in patterns}


def _added(last: CorpusChunk, chunk: CorpusChunk, text: str) -> str:
    """What a chunk adds to its document, after the one before it."""
    shared = last.start + len(last.text) - chunk.start
    if shared < 0 or chunk.start <= last.start:
        return f" {text}"
    repeated = unwrapped(chunk.text[:shared])
    spaced = not repeated and (last.text[-1:].isspace() or chunk.text[:1].isspace())
    return " " * spaced + text[len(repeated) :]


def _candidates(text: str, heads: Iterable[str]) -> Iterator[int]:
    """Every offset at which one of `heads` starts, and a few others (Rabin-Karp)."""
    wanted = np.zeros(_SLOTS, bool)
    wanted[_hashes("".join(heads))[::SHORTEST_PATTERN]] = True
    for start in range(0, len(text) - SHORTEST_PATTERN + 1, _BLOCK):
        block = text[start : start + _BLOCK + SHORTEST_PATTERN - 1]
        yield from (np.flatnonzero(wanted.take(_hashes(block))) + start).tolist()


def _hashes(text: str) -> NDArray[np.uint32]:
    """Of each run of SHORTEST_PATTERN characters. Each step doubles the width."""
    hashes, width = np.frombuffer(text.encode("utf-32-le"), np.uint32), 1
    while width < SHORTEST_PATTERN:
        hashes = hashes[:-width] * np.uint32(pow(0x01000193, width, 1 << 32)) + hashes[width:]
        width *= 2
    return hashes & np.uint32(_SLOTS - 1)
