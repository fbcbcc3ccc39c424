"""Documents, their chunks, and where each came from."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from trustworthy_rag.lazy import lazy
from trustworthy_rag.spool import Spool


class Span(NamedTuple):
    """Characters `start` up to, but not including, `end`."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def within(self, other: "Span") -> "Span":
        """The part of it that lies in `other`, counted from the start of that."""
        return Span(max(self.start, other.start), min(self.end, other.end)).shifted(-other.start)

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


# comment: an HTML, Markdown, reStructuredText or Word comment. unshown: display:none, a hidden run, row or sheet,
# an invisible render mode. white: the colour of its background.
Hiding = Literal["comment", "unshown", "white", "tiny", "off-page"]


@dataclass(frozen=True)
class Hidden:
    """Text that a model would read and a person would not see."""

    span: Span
    how: Hiding


@dataclass(frozen=True)
class Mark:
    """From `offset` on, the text lies on this page and under this heading. A chunk never crosses a change of either."""

    offset: int
    page: int | None = None
    heading: str | None = None
    line: int | None = None  # the file's line at `offset`, from 1; each line break in the text adds one
    level: int = 0  # of the heading, which lies under the latest one with a lower level


Opening = Literal["item", "header", "code", "wrap", "menu", "term"]
NAMING: tuple[Opening, ...] = ("menu", "term")  # such a line states nothing


@dataclass(frozen=True)
class Start:
    """Of a list item, a header cell, a line of code or the line after a hyphen, where Markdown would not show that.

    A "menu" line is nothing but links to the same site or document, as in a table of contents. A "term" is what a
    definition list defines.
    """

    offset: int
    of: Opening


@dataclass(frozen=True)
class Label:
    """Words that a loader may hand to a model, and that the text lacks: a title, a tag, a tooltip, a header cell."""

    text: str
    line: int | None = None
    page: int | None = None
    how: Hiding | None = None
    of_table: bool = False  # it belongs to no one row, and the first carries it
    parts: tuple[Span, ...] = ()  # where it lies in the text, if it is a sentence that markup or a page's end breaks up


@dataclass(frozen=True)
class Link:
    """In a format whose text does not show where it leads."""

    span: Span
    target: str


_PAGES = {"pptx": "slide", "ipynb": "cell"}  # what `page` counts in these formats


@dataclass(frozen=True)
class Place:
    file: str = ""
    page: int | None = None
    row: int | None = None
    line: int | None = None
    heading: str | None = None
    level: int = 0

    @property
    def within(self) -> str:
        """Without the file."""
        unit = _PAGES.get(self.file.rpartition(".")[2].lower(), "page")
        part = f"{unit} {self.page}" if self.page else f"row {self.row}" if self.row else None
        line = f"line {self.line}" if self.line else None
        return " · ".join(filter(None, [part or line, self.heading]))

    def __str__(self) -> str:
        return " · ".join(filter(None, [self.file, self.within]))


@dataclass(frozen=True)
class Document:
    id: str  # the row's own id, else the file's relative path or the row number; unique within one reading
    text: str
    file: str = ""
    row: int | None = None
    page_id: str | None = None  # a wiki's own id for the page, which outlives a renamed file
    metadata: Mapping[str, str] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()  # in order of offset
    hidden: tuple[Hidden, ...] = ()
    own_id: str | None = None  # a row's id as its table has it, before any was made unique
    starts: tuple[Start, ...] = ()  # in order of offset
    labels: tuple[Label, ...] = ()
    links: tuple[Link, ...] = ()  # in order of offset
    cells: Mapping[str, Span] = field(default_factory=dict)  # where each of a row's text columns lies in its text
    pictures: Mapping[str, str] = field(default_factory=dict)  # inlined ones, by what stands for each in its text

    @property
    def scope(self) -> str:
        """Where a decision on its text holds. Row numbers shift, so for a row with no id that is its file."""
        return self.file if self.row is not None and self.own_id is None else self.identity

    @lazy
    def _line_breaks(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    @property
    def identity(self) -> str:
        """What makes this the same document in a later version of the knowledge base."""
        return self.page_id or self.id

    def place_at(self, offset: int) -> Place:
        passed = bisect_right(self.marks, offset, key=lambda mark: mark.offset)
        mark = self.marks[passed - 1] if passed else Mark(0)
        lines = bisect_left(self._line_breaks, offset) - bisect_left(self._line_breaks, mark.offset)
        line = None if mark.line is None else mark.line + lines
        return Place(self.file, mark.page, self.row, line, mark.heading, mark.level)


EVERY_SIGNAL = "*"
OUTSIDE = -1  # the start of a chunk of labels, which lies nowhere in its document's text


@dataclass(frozen=True)
class Chunk:
    document: str
    text: str
    start: int = 0  # offset of `text` in its document
    place: Place = Place()
    hidden: tuple[Hidden, ...] = ()  # spans count from the chunk's start
    metadata: Mapping[str, str] = field(default_factory=dict)
    set_aside: tuple[str, ...] = ()  # signals that an analyst has ruled out for it, or EVERY_SIGNAL
    starts: tuple[Start, ...] = ()  # offsets count from the chunk's start
    after_quarantine: bool = False  # the text before it in its document was left out
    labels: tuple[Label, ...] = ()  # its broken-up sentences; another system's passage has its fields too
    links: tuple[Link, ...] = ()  # those that start in it; spans count from the chunk's start
    before: str = field(default="", compare=False)  # how the chunk before it in its document ends
    numbers: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # a passage's fields that are no labels

    @property
    def span(self) -> Span:
        """In its document."""
        return Span(self.start, self.start + len(self.text))

    @property
    def within(self) -> str:
        """Its place, without the file where that is the document's name."""
        return self.place.within if self.place.file == self.document else str(self.place)

    @property
    def source(self) -> str:
        """Where a person would look for this text."""
        return " · ".join(filter(None, [self.document, self.within]))


def spooled(documents: Iterable[Document] = ()) -> Spool[Document]:
    return Spool(Document, documents)


def numbers_by_document(chunks: Iterable[Chunk]) -> defaultdict[str, list[int]]:
    numbers = defaultdict(list)
    for number, chunk in enumerate(chunks):
        numbers[chunk.document].append(number)
    return numbers


def finder(documents: Sequence[Document]) -> Callable[[str], Document | None]:
    """By id."""
    places = {one.id: at for at, one in enumerate(documents)}
    return lru_cache(8)(lambda id: documents[places[id]] if id in places else None)
