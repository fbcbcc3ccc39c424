"""What reading a source gives: its documents, and an account of everything that was not read."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag.text.document import Document


@dataclass(frozen=True)
class Unread:
    file: str
    reason: str
    where: str | None = None  # "row 7" or "page 3", when the rest of the file was read

    def __str__(self) -> str:
        return f"{self.file}, {self.where}: {self.reason}" if self.where else f"{self.file}: {self.reason}"


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]  # joined in this order into one document
    id: str | None = None


@dataclass(frozen=True)
class Table:
    key: str  # the file, then "#" and the sheet if there are several
    names: tuple[str, ...]
    columns: Columns


@dataclass(frozen=True)
class Reading:
    documents: Sequence[Document]
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
