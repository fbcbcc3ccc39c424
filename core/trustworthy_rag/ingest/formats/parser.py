"""What a format's reader gives back: one document, or rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from trustworthy_rag.errors import InputError
from trustworthy_rag.text.document import Document, Hiding


@dataclass(frozen=True)
class Unread:
    file: str
    reason: str
    where: str | None = None  # "row 7" or "page 3", when the rest of the file was read

    def __str__(self) -> str:
        return f"{self.file}, {self.where}: {self.reason}" if self.where else f"{self.file}: {self.reason}"


@dataclass(frozen=True)
class Parsed:
    document: Document
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()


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


@contextmanager
def refusing_broken(kind: str) -> Iterator[None]:
    """Parsers raise all manner of errors on damaged files. Report no progress inside: a cancel would be caught."""
    try:
        yield
    except InputError:
        raise
    except RecursionError as error:
        raise InputError("Its brackets or elements are nested too deeply. Flatten them.") from error
    except Exception as error:
        raise InputError(f"The file is damaged, or is not {kind}. Open it and save it again.") from error
