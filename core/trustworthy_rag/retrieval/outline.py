"""Chunks as a reader sees them: sentences, list items and table rows without markup, under their headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from pathlib import PurePath

from trustworthy_rag.ingest.file_kinds import source_name
from trustworthy_rag.ingest.formats.builder import CELL
from trustworthy_rag.retrieval.blocks import Block, blocks_of
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.markup import GONE, plain, tidied
from trustworthy_rag.text.sentences import split_sentences, trimmed

_LONGEST_LINE = 50  # words; a longer sentence comes in pieces, so that any line can be quoted with its lead-in
_ANNOUNCES = re.compile(r":$|\b(?:following|below)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Line:
    """The least that can be quoted."""

    chunk: Chunk = field(repr=False)
    span: Span
    text: str
    block: int  # equal for the sentences of one paragraph or item
    item: bool = False  # of a list, a table or a block of code
    lead: "Line | None" = field(default=None, repr=False)  # its list's lead-in, or its table's header
    quoted: bool = True  # False for a header whose names are part of each row's text
    marker: str = ""  # what stands before it as an item
    orphan: bool = False  # an item whose lead-in may lie in a chunk that was left out
    code: bool = False

    @property
    def leads(self) -> "list[Line]":
        """The outermost first. They may lie in earlier chunks."""
        return [*self.lead.leads, self.lead] if self.lead else []


@dataclass(frozen=True, eq=False)
class Outlined:
    chunk: Chunk
    path: tuple[str, ...]  # the page's title, and the headings down to the chunk's own
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        """What is searched and read. It ends with any hidden text, by which another system would retrieve it too."""
        return self.laid_out()[0]

    def laid_out(self) -> tuple[str, dict[Line, Span]]:
        """The text, and where each line lies in it. It opens with the path, and a lead-in from an earlier chunk."""
        earlier = [one.text for line in self.lines[:1] for one in line.leads if one.quoted]
        text, spans, block = "\n".join(filter(None, [" > ".join(self.path), *earlier])), {}, None
        for line in (one for one in self.lines if one.quoted):
            text += "" if not text else " " if line.block == block else "\n"
            spans[line], block = Span(len(text), len(text) + len(line.text)), line.block
            text += line.text
        hidden = (plain(one.span.of(self.chunk.text)) for one in self.chunk.hidden)
        return "\n".join([text, *hidden]), spans


def outline(chunks: Sequence[Chunk]) -> list[Outlined]:
    """Takes each document's chunks in their order. Only these are read, so a quarantined one lends no text."""
    return [one for _, its in groupby(chunks, lambda chunk: chunk.document) for one in _outline_document(list(its))]


def outline_each(chunks: Sequence[Chunk]) -> list[Outlined]:
    """For chunks in any order."""
    return [outline([chunk])[0] for chunk in chunks]


def outline_texts(texts: Sequence[str]) -> list[Outlined]:
    return outline([Chunk(str(number), text) for number, text in enumerate(texts)])


def _outline_document(chunks: list[Chunk]) -> Iterator[Outlined]:
    title = _title(chunks[0])
    headings: list[tuple[int, str]] = []
    section, current = _Section(), None
    for chunk, blocks in zip(chunks, blocks_of(chunks), strict=True):
        level, heading = chunk.place.level, chunk.place.heading
        # A chunk that was left out may have held a lead-in, this heading or one above it.
        after_gap = chunk.after_quarantine
        opens = after_gap and _opens_with(chunk, heading)
        if (level, heading) != current or opens:
            above = [] if after_gap else [one for one in headings if one[0] < level]
            headings = [*above, (level, _shown_heading(chunk) if opens or not after_gap else "")]
        if (level, heading) != current or after_gap:
            section, current = _Section(after_gap=after_gap and not opens), (level, heading)
        path = {one.casefold(): one for one in (title, *(words for _, words in headings)) if one}
        lines = (line for block in blocks for line in section.read(chunk, block))
        yield Outlined(chunk, tuple(path.values()), tuple(lines))


def _title(first: Chunk) -> str:
    title = plain(first.metadata.get("title", ""))
    if title and not any((words := plain(one.span.of(first.text))) and words in title for one in first.hidden):
        return title
    stem = PurePath(source_name(first.place.file)).stem
    return plain(re.sub(r"[-_]+", " ", stem)) if first.place.row is None else ""


def _opens_with(chunk: Chunk, heading: str | None) -> bool:
    """An overline may come first."""
    return bool(heading) and plain(heading or "") in (
        plain(line.rstrip("#¶\r ")) for line in chunk.text.split("\n", 2)[:2]
    )


def _shown_heading(chunk: Chunk) -> str:
    """Without any part of it that is hidden."""
    line = chunk.text.partition("\n")[0]
    if not chunk.place.heading or all(one.span.start >= len(line) for one in chunk.hidden):
        return plain(chunk.place.heading or "")
    hidden = {at for one in chunk.hidden for at in range(*one.span)}
    return plain("".join(letter for at, letter in enumerate(line) if at not in hidden))


class _Section:
    """Reads the blocks under one heading in turn, since a list or a table may span several chunks."""

    def __init__(self, *, after_gap: bool = False) -> None:
        self._after_gap = after_gap  # until a paragraph comes, which later items belong to
        self._header: tuple[Line, list[str]] | None = None
        self._open: list[tuple[int, Line]] = []  # what an item could belong to, by depth; a paragraph has 0
        self._announced = False  # by a colon, which is all that marks a list from HTML or Word

    def read(self, chunk: Chunk, block: Block) -> list[Line]:
        if not (block.text.strip() if block.kind == "code" else any(map(str.isalnum, block.text))):
            return []
        if block.kind == "prose":
            return self._sentences(chunk, block)
        self._announced, lead, text = False, self._lead(block.depth + 1), block.text.strip()
        span = trimmed(chunk.text, Span(block.start, block.start + len(block.text)))
        if block.kind != "code":
            cells = [tidied(cell) for cell in text.strip(f"{GONE} ").removeprefix("|").removesuffix("|").split("|")]
            if block.kind == "header":
                header = Line(chunk, span, "; ".join(cells), block.number, True, lead, quoted=False)
                self._header, self._after_gap = (header, cells), False
                return [header]
            lead, names = self._header or (lead, [])
            if len(names) == len(cells):
                cells = [f"{name}: {cell}" if name and cell else cell for name, cell in zip(names, cells, strict=True)]
                text = "; ".join(filter(None, cells))
            else:  # a cell is merged or was empty, so which name goes with which is not known
                text = ": ".join(CELL.join(row) for row in (names, cells) if row)
        return [self._line(chunk, span, piece, block, lead, item=True) for piece in _pieces(text)]

    def _line(self, chunk: Chunk, span: Span, text: str, block: Block, lead: Line | None, *, item: bool) -> Line:
        orphan, code = item and self._after_gap, block.kind == "code"
        return Line(chunk, span, text, block.number, item, lead, marker=block.marker, orphan=orphan, code=code)

    def _lead(self, depth: int) -> Line | None:
        return next((line for its, line in reversed(self._open) if its < depth), None)

    def _sentences(self, chunk: Chunk, block: Block) -> list[Line]:
        places = [at for at, letter in enumerate(block.text) if letter != GONE]
        shown = block.text.replace(GONE, "")
        spans = [span for span in split_sentences(shown) if any(map(str.isalnum, span.of(shown)))]
        ending = spans[-1].of(shown)[-1]
        listed = self._announced and not block.depth and (block.tight or ending not in ".!?:")
        depth = block.depth + listed
        lead, lines = self._lead(depth), []
        for start, end in spans:
            # With the markup on either side, so that a link or an emphasis is whole.
            around = Span(places[start - 1] + 1 if start else 0, places[end] if end < len(places) else len(block.text))
            span = trimmed(chunk.text, around.shifted(block.start))
            pieces = _pieces(tidied(shown[start:end]))
            lines += [self._line(chunk, span, piece, block, lead, item=depth > 0) for piece in pieces]
        if lines:
            # The sentence that announces a list is often followed by an aside.
            leads = [line for line in lines if _ANNOUNCES.search(line.text)] or (lines[:1] if depth else lines)
            self._open = [*(one for one in self._open if one[0] < depth), (depth, leads[-1])]
            self._after_gap = self._after_gap and depth > 0
            self._header, self._announced = None, not block.depth and (listed or ending == ":")
        return lines


def _pieces(text: str) -> list[str]:
    words = text.split()
    size = ceil(len(words) / ceil(len(words) / _LONGEST_LINE)) if words else 1
    return [
        "… " * (start > 0) + " ".join(words[start : start + size]) + " …" * (start + size < len(words))
        for start in range(0, len(words), size)
    ]
