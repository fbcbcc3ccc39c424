"""A grid of cells to rows: finding the header among titles, blank rows and margins."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.naming import some, unique
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.ingest.tables.column_choice import KNOWN_NAMES, plain_name
from trustworthy_rag.ingest.tables.rows import Aside, Row, Rows
from trustworthy_rag.text.document import Hiding
from trustworthy_rag.text.prose import is_prose

_TOP_ROWS = 30  # the header is looked for among these
_TITLE_ROWS = 5  # above a single column, where a title looks like any other row
_SHOWN_CHARS = 40
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_SURPLUS = "The row has more cells than the header. Put quotes around text that holds the separator."


@dataclass(frozen=True)
class GridRow:
    """A row that is not blank."""

    number: int
    cells: Mapping[int, object]  # by column from 0, the empty ones left out
    line: int | None = None
    hidden: Mapping[int, Hiding] = field(default_factory=dict)
    width: int | None = None  # in a delimited file, where a stray separator shifts the cells


def table_of(name: str, records: Sequence[GridRow], sheet: str | None = None) -> Rows:
    if not records:
        return Rows(())
    label = f"{name}#{sheet}" if sheet else name
    at = _header_index(records[:_TOP_ROWS])
    header = GridRow(0, {}) if at is None else records[at]
    above, body = ((), records) if at is None else (records[:at], records[at + 1 :])
    rows, unread, kept = [], [], []
    for record in body:
        if header.width and max(record.cells) >= header.width:
            unread.append(Unread(name, _SURPLUS, f"row {record.number}"))
        elif record.cells != header.cells:  # files joined end to end repeat their header
            kept.append(record)
    used = sorted({column for record in [header, *kept] for column in record.cells})
    written = [str(header.cells.get(column, f"column {column + 1}")).strip() for column in used]
    names = dict(zip(used, unique(written), strict=True))
    limits.check_rows(len(kept), len(kept) * len(names))
    for record in kept:
        fields = {title: record.cells.get(column, "") for column, title in names.items()}
        hidden = {names[column]: how for column, how in record.hidden.items()}
        rows.append(Row(record.number, fields, record.line, sheet, hidden))
    notes = []
    if at is None:
        notes.append(f"{label}: No header row was found, so the columns are numbered.")
    elif above:
        notes.append(f"{label}: Row {header.number} was taken as the header, and what is above it as a title.")
    elif not known_names(cells := list(header.cells.values())):  # nothing tells it from a short row of data
        shown = some([shorten(str(cell), _SHOWN_CHARS, placeholder="…") for cell in cells])
        notes.append(
            f"{label}: Row {header.number} ({shown}) was taken as the header. If it is data, put a header above it."
        )
    asides = [Aside(str(cell), top.line, top.hidden.get(column)) for top in above for column, cell in top.cells.items()]
    return Rows(tuple(rows), tuple(unread), tuple(notes), tuple(asides))


def known_names(cells: Sequence[object]) -> int:
    return len({plain_name(cell) for cell in cells if isinstance(cell, str) and len(cell) < 40} & KNOWN_NAMES)


def _header_index(top: Sequence[GridRow]) -> int | None:
    known = [known_names(list(record.cells.values())) for record in top]
    widths = Counter(len(record.cells) for record in top)
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    as_header = [0 if _is_data(record) else names for record, names in zip(top, known, strict=True)]
    for index, record in enumerate(top):
        width = len(record.cells)
        # pandas leaves the header of its index column empty.
        full = width + (0 not in record.cells and width > 1) >= usual
        below = zip(top[index + 1 :], as_header[index + 1 :], strict=True)
        bettered = any(names > 1 or (names and not full and len(other.cells) > width) for other, names in below)
        if known[index] == 1 and bettered and (width == 2 or not full):  # "Title, FAQ", or a label over merged cells
            continue
        if known[index] >= 2 or (known[index] and (full or width > 1 or index + 1 == len(top))):
            return index
        if full and max(as_header[index:]) < 2:
            named = [at for at in range(index + 1, len(top))[:_TITLE_ROWS] if known[at] and usual == 1]
            return named[0] if named else None if _is_data(record) or _is_keyed(top[index:]) else index
    return None


def _is_keyed(records: Sequence[GridRow]) -> bool:
    """Whether the first has a cell such as "FAQ-9", above cells that differ from it only in their numbers."""
    for column, cell in records[0].cells.items():
        shapes = {_DIGITS.sub("0", str(record.cells.get(column))) for record in records}
        if len(records) > 1 and len(shapes) == 1 and _DIGITS.search(str(cell)):
            return True
    return False


def _is_data(record: GridRow) -> bool:
    return any(is_prose(str(cell)) or _NUMBER.fullmatch(str(cell)) for cell in record.cells.values())
