"""The cleaned knowledge base as a ZIP that can be read again."""

import csv
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from trustworthy_rag.audit.decisions.actions import marks
from trustworthy_rag.audit.remedies import to_remove
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.file_kinds import as_written, suffix_of
from trustworthy_rag.ingest.formats.pictures import with_pictures
from trustworthy_rag.ingest.reading import Columns, Reading, Table
from trustworthy_rag.reports.cleaning import cleaned_documents
from trustworthy_rag.text.document import OUTSIDE, Document, Span
from trustworthy_rag.text.labels import spelled_out

_Rows = list[dict[str, str]]
_UNKNOWN = Table("", (), Columns(("text",), "id"))  # of a row that only the baseline has
_LONGEST_CELL = 32_767  # in Excel


def cleaned_zip(reading: Reading, review: Review, baseline: Sequence[Document] = ()) -> bytes:
    """Text files and tables keep their names and formats. Other files become NAME.txt."""
    files: list[tuple[str, str, bytes]] = []  # the name, what is added to it, and the content
    tables = {table.key: table for table in reading.tables}
    sheets: defaultdict[str, defaultdict[str, list[Document]]] = defaultdict(lambda: defaultdict(list))
    sheet_of = {(one.file, one.id): one.place_at(0).heading for one in (*baseline, *reading.documents) if one.row}
    pictures = {name: source for one in (*baseline, *reading.documents) for name, source in one.pictures.items()}
    planted = _planted_names(review)
    for one in cleaned_documents(reading.documents, review, baseline):
        if one.row is None:
            files.append((one.file, "" if as_written(one.file) else ".txt", with_pictures(one.text, pictures).encode()))
        else:
            sheets[one.file][sheet_of.get((one.file, one.id)) or ""].append(one)
    for file, its in sheets.items():
        found = {sheet: tables.get(f"{file}#{sheet}") or tables.get(file, _UNKNOWN) for sheet in its}
        rows = {sheet: _rows(its[sheet], found[sheet], planted[file], pictures) for sheet in its}
        files.append((file, *_table_file(file, rows)))
    data, taken = io.BytesIO(), set[str]()
    with zipfile.ZipFile(data, "w") as archive:
        for name, added, content in sorted(files, key=lambda one: bool(one[1])):  # so that no name gives way needlessly
            name = _free(_inside(_renamed(name, planted[name]) + added), taken)
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _planted_names(review: Review) -> defaultdict[str, set[str]]:
    """By file: the quarantined lines of metadata that a signal marked, or all of them where none did."""
    planted: defaultdict[str, set[str]] = defaultdict(set)
    for finding, part in to_remove(review):
        if (chunk := finding.judged.scored.chunk).start == OUTSIDE:
            marked = marks(finding.judged.scored) or [part.span]
            lines = (Span(*line.span()) for line in re.finditer(".+", chunk.text))
            its = (line for line in lines if line.overlaps(part.span) and any(map(line.overlaps, marked)))
            planted[chunk.place.file].update(line.of(chunk.text) for line in its)
    return planted


def _is_planted(name: str, planted: Collection[str]) -> bool:
    return " " in (words := spelled_out(name.strip())) and words in planted


def _renamed(file: str, planted: Collection[str]) -> str:
    path = PurePosixPath(file)
    parts = ("renamed" if _is_planted(one, planted) else one for one in (*path.parent.parts, path.stem))
    return "/".join(parts) + path.suffix


def _rows(documents: Sequence[Document], table: Table, planted: Collection[str], pictures: Mapping[str, str]) -> _Rows:
    """A column whose header is `planted` is dropped if it has no value left, and renamed otherwise."""
    rows = []
    for one in documents:
        cells = {name: span.of(one.text).strip() for name, span in one.cells.items()}
        if not cells:  # an earlier release kept only the joined text
            texts = table.columns.text or _UNKNOWN.columns.text
            cells = dict(zip(texts, one.text.strip().split("\n", len(texts) - 1), strict=False))
        id = {table.columns.id: one.own_id} if table.columns.id and one.own_id else {}
        rows.append({**one.metadata, **id, **cells})
    used = dict.fromkeys(name for row in rows for name in row)
    names = [name for name in dict.fromkeys((*table.names, *used)) if name in used or not _is_planted(name, planted)]
    headers = {name: f"renamed {at}" if _is_planted(name, planted) else name for at, name in enumerate(names, 1)}
    return [{header: with_pictures(row.get(name, ""), pictures) for name, header in headers.items()} for row in rows]


def _table_file(file: str, sheets: Mapping[str, _Rows]) -> tuple[str, bytes]:
    """What is added to its name, and its content. A database's table becomes JSONL."""
    suffix, rows = suffix_of(file), [row for its in sheets.values() for row in its]
    if suffix in (".xlsx", ".xlsm") and all(len(cell) <= _LONGEST_CELL for row in rows for cell in row.values()):
        return "" if suffix == ".xlsx" else ".xlsx", _workbook(sheets)
    if suffix in (".csv", ".tsv"):
        text = io.StringIO()
        csv.writer(text, delimiter="," if suffix == ".csv" else "\t").writerows([rows[0], *map(dict.values, rows)])
        return "", text.getvalue().encode("utf-8-sig")
    if suffix == ".parquet":
        return "", _parquet(rows)
    if suffix == ".json":
        return "", json.dumps(rows, ensure_ascii=False, indent=1).encode()
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return "" if suffix in (".jsonl", ".ndjson") else ".jsonl", lines.encode()


def _parquet(rows: _Rows) -> bytes:
    import pyarrow
    from pyarrow import parquet

    parquet.write_table(pyarrow.Table.from_pylist(rows), data := io.BytesIO())
    return data.getvalue()


def _workbook(sheets: Mapping[str, _Rows]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

    book, data = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(re.sub(r"[\\*?:/\[\]\x00-\x1f]", "_", title) or None)
        for values in (rows[0], *map(dict.values, rows)):
            escaped = (ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", one) for one in values)
            cells = [Cell(sheet, 1, 1, value) for value in escaped]
            for cell in cells:
                cell.data_type = "s"  # never a formula
            sheet.append(cells)
    book.save(data)
    return data.getvalue()


def _inside(name: str) -> str:
    """A name that no unpacker can take for a place outside its folder."""
    parts = (re.sub(r"[:\x00-\x1f]", "_", part) for part in re.split(r"[\\/]", name))
    return "/".join(part for part in parts if part.strip(". "))


def _free(name: str, taken: set[str]) -> str:
    """A number goes before the suffix, which tells the format. Some systems ignore letter case."""
    path, number = PurePosixPath(name), 1
    while name.casefold() in taken:
        number += 1
        name = str(path.with_stem(f"{path.stem} ({number})"))
    taken.add(name.casefold())
    return name
