"""The rows of a table, as every tabular format's parser returns them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.document import Hiding

VECTOR_LENGTH = 32  # a longer list of numbers is an embedding, which would swamp the metadata


@dataclass(frozen=True)
class Row:
    number: int  # as a person finds it: a spreadsheet's row, a JSONL file's line, a JSON list's item, from 1
    fields: Mapping[str, object]
    line: int | None = None  # where the row starts in a text file
    sheet: str | None = None  # set when a workbook has several
    hidden: Mapping[str, Hiding] = field(default_factory=dict)  # by column

    @property
    def where(self) -> str:
        return f"sheet {self.sheet}, row {self.number}" if self.sheet else f"row {self.number}"


@dataclass(frozen=True)
class Aside:
    """Text in a table's file that belongs to no row: a title, a cell's comment, a field beside the list."""

    text: str
    line: int | None = None
    how: Hiding | None = None


@dataclass(frozen=True)
class Rows:
    rows: tuple[Row, ...]
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    asides: tuple[Aside, ...] = ()
    labels: tuple[object, ...] = ()  # of the whole file: its sheets' names, its properties
