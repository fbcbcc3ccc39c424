"""A document's text as a reader assembles it, with its marks and hidden spans kept in step."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import merge
from itertools import pairwise

from trustworthy_rag.text.addresses import blanked
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Document, Hidden, Hiding, Label, Link, Mark, Opening, Span, Start
from trustworthy_rag.text.labels import labels_in
from trustworthy_rag.text.prose import is_prose, without_prose

PARAGRAPH, LINE, CELL, SPACE = "\n\n", "\n", " | ", " "
_GAPS = ("", SPACE, CELL, LINE, PARAGRAPH)  # weakest first
_NO_WORD = re.compile(r"^[^\w\n]++$", re.MULTILINE)
_HEADING_CHARS = 200
_SEARCHES = 1_000  # each one scans the whole text


def as_heading(text: str) -> str:
    """A label for every chunk of a section. A long one is shortened; the section's text has it in full."""
    label = " ".join(text.split())
    return label if len(label) <= _HEADING_CHARS else label[: _HEADING_CHARS - 1] + "…"


def _menus(text: str, links: Sequence[Link]) -> Iterator[Start]:
    """A link that is never closed takes in all the lines after it, so only a link's first line counts."""
    spans = [
        one.span
        for last, one in zip([None, *links], links, strict=False)
        if not last or last.target != one.target or "\n" not in text[last.span.end : one.span.start]
    ]
    lines = _NO_WORD.finditer(blanked(text, spans)) if spans else ()
    return (Start(line.start(), "menu") for line in lines if line[0] != text[slice(*line.span())])


class DocumentBuilder:
    def __init__(self) -> None:
        self.page: int | None = None
        self.heading: str | None = None
        self.level = 0
        self.line: int | None = None  # holds until it is set again, whatever line breaks the text has
        self.opens: Opening | None = None  # what the next text starts
        self.target = ""  # of the link that the next text lies in
        self._links: list[Link] = []
        self._inner_links: list[Link] = []
        self._starts: list[Start] = []
        self._labels: list[Label] = []
        self._parts: list[str] = []
        self._size = 0
        self._gap = ""
        self._marks: list[Mark] = []
        self._hidden: list[Hidden] = []
        self._hiding: Hiding | None = None

    def gap(self, gap: str) -> None:
        """Separate what follows. Of several gaps in a row the widest stays, and none opens or ends the text."""
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def add(self, text: str, how: Hiding | None = None, wraps: Sequence[int] = ()) -> None:
        """`wraps` are where, in `text`, a line starts after a hyphen."""
        if not text:
            return
        gap, self._gap = self._gap if self._size else "", ""
        start = self._size + len(gap)
        self._parts += [gap, well_formed(text)]
        self._size = start + len(text)
        if self.opens and text.strip():
            self._starts.append(Start(self._size - len(text.lstrip()), self.opens))
            self.opens = None
        self._starts += [Start(start + at, "wrap") for at in wraps]
        last = self._marks[-1] if self._marks else Mark(0)
        moved = (last.page, last.heading, last.level, last.line) != (self.page, self.heading, self.level, self.line)
        if moved or (self.line and "\n" in gap):
            self._marks.append(Mark(start, self.page, self.heading, self.line, self.level))
        position = 0
        while self.line and (position := text.find("\n", position) + 1):
            self._marks.append(Mark(start + position, self.page, self.heading, self.line, self.level))
        if text.strip():
            first = self._hidden.pop().span.start if how and how == self._hiding else self._size - len(text.lstrip())
            if how:
                self._hidden.append(Hidden(Span(first, start + len(text.rstrip())), how))
            self._hiding = how
            self._link(Span(self._size - len(text.lstrip()), start + len(text.rstrip())))

    def _link(self, span: Span) -> None:
        """Formatting may cut a link's text into pieces."""
        if self.target.lower().startswith(("http", "//", "mailto:", "tel:")):
            target, last = well_formed(self.target), self._links[-1] if self._links else None
            if last and last.target == target and span.start - last.span.end <= 1:
                span = Span(self._links.pop().span.start, span.end)
            self._links.append(Link(span, target))
        elif self.target:
            self._inner_links.append(Link(span, self.target))

    def cell(self, text: str, how: Hiding | None) -> Span:
        """On a line of its own. Returns where it lies."""
        self.gap(LINE)
        self.add(text, how)
        return Span(self._size - len(text), self._size)

    def paragraph(self, text: str, how: Hiding | None = None) -> None:
        self.gap(PARAGRAPH)
        self.add(text.strip(), how)
        self.gap(PARAGRAPH)

    def include(self, part: Document, how: Hiding | None = None) -> None:
        """What another reader made of some of the file. Its lines are not the file's, so they are dropped."""
        headings = {mark.offset: mark for mark in part.marks if mark.heading}
        hidings = {one.span.end: None for one in part.hidden} | {one.span.start: one.how for one in part.hidden}
        self.gap(PARAGRAPH)
        own = None
        for start, end in pairwise(sorted({0, *headings, *hidings, len(part.text)})):
            if mark := headings.get(start):
                self.heading, self.level = mark.heading, mark.level
            own = hidings.get(start, own)
            self.add(part.text[start:end], how or own)
        self.gap(PARAGRAPH)
        shift = self._size - len(part.text)
        self._starts += [Start(one.offset + shift, one.of) for one in part.starts]
        self._links += [Link(one.span.shifted(shift), one.target) for one in part.links]
        self._labels += [replace(one, line=None, page=self.page) for one in part.labels]

    def label(self, value: object, how: Hiding | None = None) -> None:
        """The strings in `value` are checked, and do not become part of the text."""
        self._labels += [replace(one, line=self.line, page=self.page, how=how) for one in labels_in(value)]

    def properties(self, values: list[str]) -> None:
        """Loaders hand a file's title and description to models. A passage joins the text; the rest are labels."""
        self._labels[:0] = labels_in([value for value in values if not is_prose(value)])
        text = "".join(self._parts)
        self.page, self.heading, self.level = None, "Properties", 0
        parts = set(self._parts)
        for index, value in enumerate(filter(is_prose, dict.fromkeys(values))):
            if value.strip() not in (text if index < _SEARCHES else parts):
                self.paragraph(value)

    def document(self, file: str, metadata: Mapping[str, str] | None = None, page_id: str | None = None) -> Document:
        kept = {key: well_formed(value) for key, value in (metadata or {}).items() if value}
        text, labels, links = "".join(self._parts), tuple(self._labels), tuple(self._links)
        marks, hidden = tuple(self._marks), tuple(self._hidden)
        found = merge(_menus(text, self._inner_links), self._starts, key=lambda one: one.offset)
        starts = tuple(without_prose(text, list(found)))
        return Document(file, text, file, None, page_id, kept, marks, hidden, starts=starts, labels=labels, links=links)
