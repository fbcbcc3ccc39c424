"""Rows from any table format: knowledge bases, answer logs and question files alike."""

from collections.abc import Callable, Mapping

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.data.delimited import read_csv, read_tsv
from trustworthy_rag.ingest.formats.data.json_rows import read_json, read_jsonl
from trustworthy_rag.ingest.formats.office.xlsx import read_xlsx
from trustworthy_rag.ingest.listing import suffix_of
from trustworthy_rag.ingest.tables.rows import Rows

ROW_READERS: Mapping[str, Callable[[str, bytes], Rows]] = {
    ".csv": read_csv,
    ".json": read_json,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".tsv": read_tsv,
    ".xlsm": read_xlsx,
    ".xlsx": read_xlsx,
}


def read_rows(name: str, data: bytes) -> Rows:
    """The file's rows, by the format that its name gives. A bad row is listed in `unread` and the rest go on."""
    try:
        return parse_rows(name, suffix_of(name), data)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def parse_rows(name: str, suffix: str, data: bytes) -> Rows:
    """As `read_rows`, for a caller that names the file itself."""
    if suffix not in ROW_READERS:
        raise InputError("Rows cannot be read from this kind of file. Save it as JSONL, JSON, CSV, TSV or XLSX.")
    limits.check_size(len(data), limits.MAX_FILE_BYTES)
    rows = ROW_READERS[suffix](name, data) if data else Rows(())
    if rows.rows:
        return rows
    if rows.unread:
        raise InputError(f"No row can be read. In {rows.unread[0].where}: {rows.unread[0].reason}")
    raise InputError("The file holds no rows.")
