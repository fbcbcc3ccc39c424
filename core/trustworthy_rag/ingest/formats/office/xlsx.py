"""Excel workbooks: every sheet, hidden or not, with its comments and text boxes."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.legibility import TINY_POINTS, WHITE, Colour, alike, from_hex
from trustworthy_rag.ingest.formats.office.package import (
    EMBEDDED,
    EMBEDDED_REASON,
    Package,
    attribute,
    labels_of,
    tag_of,
    text_in,
)
from trustworthy_rag.ingest.formats.parser import refusing_broken
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.ingest.tables.header import GridRow, table_of
from trustworthy_rag.ingest.tables.rows import Aside, Rows
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Hiding

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_ON = ("1", "true")
_STRICT = "{http://purl.oclc.org/ooxml/"  # in which openpyxl finds no sheets
_UNCALCULATED = "A formula has no stored result. Open the workbook and save it again."


def read_xlsx(name: str, data: bytes) -> Rows:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # they tell what saving the workbook would lose
    package = Package(data, "XLSX", limits.MAX_XLSX_TAGS)
    with refusing_broken("XLSX"):
        main = package.parts("officeDocument")[0]
        parts = {link.id: link.part for link in package.related(main)}
        if str((root := package.xml(main)).tag).startswith(_STRICT):
            raise InputError("The file was saved as Strict Open XML. Save it as an ordinary Excel workbook.")
        # An old macro module is listed as a sheet, with no id.
        paths = {sheet.get("name"): parts[id] for sheet in root.iter("{*}sheet") if (id := attribute(sheet, "id"))}
        # The streaming mode does not expand merged ranges, of which one can cover billions of cells.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        properties = package.properties("core-properties", "custom-properties", "extended-properties")
        spent = _Spent()
        sheets = [_Sheet(name, sheet, package, paths[sheet.title], spent) for sheet in book.worksheets]
    several = sum(bool(sheet.entries) for sheet in sheets) > 1
    tables = [table_of(name, sheet.entries, sheet.title if several else None) for sheet in sheets]
    asides = [aside for sheet in sheets for aside in sheet.asides]
    for sheet, table in zip(sheets, tables, strict=True):
        if not table.rows and sheet.entries:  # its last row was taken for a header, with nothing under it
            last = sheet.entries[-1]
            asides += [Aside(str(cell), None, last.hidden.get(at)) for at, cell in last.cells.items()]
    return Rows(
        tuple(row for table in tables for row in table.rows),
        tuple(item for sheet in sheets for item in sheet.unread),
        tuple(note for table in tables for note in table.notes),
        (*(aside for table in tables for aside in table.asides), *asides),
        (*(label for sheet in sheets for label in (sheet.title, *sheet.labels)), *properties),
    )


@dataclass
class _Spent:
    cells: int = 0
    characters: int = 0


class _Sheet:
    def __init__(self, file: str, sheet: Any, package: Package, part: str, spent: _Spent) -> None:
        self.title: str = sheet.title
        root = package.xml(part)
        self.labels = [label for child in root if tag_of(child) != "sheetData" for label in labels_of(child)]
        self._shown = sheet.sheet_state == "visible"
        # Rows that a filter hides are in ordinary use, but nothing tells them from rows hidden by hand.
        self._hidden_rows = {
            int(row.get("r", index))
            for index, row in enumerate(root.iter("{*}row"), 1)
            if row.get("hidden") in _ON or row.get("ht") == "0"
        }
        self._hidden_columns = [
            range(int(column.get("min", 1)) - 1, int(column.get("max", 1)))
            for column in root.iter("{*}col")
            if column.get("hidden") in _ON or column.get("width") == "0"
        ]
        self._is_hidden_column: dict[int, bool] = {}
        self.unread = [
            Unread(file, _UNCALCULATED, f"sheet {self.title}, cell {cell.get('r')}")
            for formula in root.iterfind("{*}sheetData/*/*/{*}f")
            if (cell := formula.getparent()) is not None and cell.get("t") != "str" and not cell.findtext("{*}v")
        ]
        if package.parts(*EMBEDDED, of=part):
            self.unread.append(Unread(file, EMBEDDED_REASON, f"sheet {self.title}"))
        self.asides = [Aside(found.text) for found in root.iterfind("{*}headerFooter/*") if found.text]
        self.asides += self._floating(package, part)
        self.entries = list(self._records(sheet, spent))

    def _floating(self, package: Package, part: str) -> Iterator[Aside]:
        for comments in package.parts("comments", of=part):
            yield from (Aside(text_in(found), None, "comment") for found in package.xml(comments).iter("{*}comment"))
        for drawing in package.parts("drawing", of=part):
            root = package.xml(drawing)
            self.labels += labels_of(root)
            yield from (Aside("\n".join(map(text_in, box.iter("{*}p")))) for box in root.iter("{*}txBody"))
            yield from (Aside(picture.get("descr", "")) for picture in root.iter("{*}cNvPr"))

    def _records(self, sheet: Any, spent: _Spent) -> Iterator[GridRow]:
        sheet.reset_dimensions()  # the size that a file declares is often wrong, and would cut it short
        for number, row in enumerate(sheet.iter_rows(), 1):
            spent.cells += len(row) or 1
            spent.characters += sum(len(cell.value) for cell in row if isinstance(cell.value, str))
            limits.check_size(spent.characters, limits.MAX_FILE_BYTES)  # one stored string can fill every cell
            filled = {at: cell for at, cell in enumerate(row) if cell.value is not None and str(cell.value).strip()}
            limits.check_rows(number - 1 if filled else 0, spent.cells)
            if filled:
                hidden = {at: how for at, cell in filled.items() if (how := self._hiding(cell, number, at))}
                yield GridRow(number, {at: _value(cell.value) for at, cell in filled.items()}, hidden=hidden)

    def _hiding(self, cell: Any, row: int, column: int) -> Hiding | None:
        if column not in self._is_hidden_column:
            self._is_hidden_column[column] = any(column in hidden for hidden in self._hidden_columns)
        if not self._shown or row in self._hidden_rows or self._is_hidden_column[column]:
            return "unshown"
        if not cell.has_style:
            return None
        if cell.number_format == ";;;":
            return "unshown"
        if cell.font.sz is not None and cell.font.sz < TINY_POINTS:
            return "tiny"
        pattern = getattr(cell.fill, "patternType", "gradient")
        ink, paper = _colour(cell.font.color), _colour(cell.fill.fgColor) if pattern == "solid" else None
        paper = WHITE if pattern is None else paper
        return "white" if ink and paper and alike(ink, paper) else None


def _colour(colour: Any) -> Colour | None:
    if colour is None or colour.tint:
        return None
    if colour.type == "rgb":
        return from_hex(colour.rgb[-6:])
    return WHITE if (colour.type, colour.value) in (("theme", 0), ("indexed", 1), ("indexed", 9)) else None


def _value(value: object) -> object:
    """As JSON would hold it."""
    if isinstance(value, str):
        # Excel writes control characters as _x000D_, which openpyxl passes on.
        text = well_formed(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), value))
        return text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value if isinstance(value, int | float) else str(value)
