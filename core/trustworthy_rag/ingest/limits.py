"""How much is read. Input past a limit is refused, never cut short."""

import stat
from pathlib import Path
from typing import NamedTuple

from trustworthy_rag.errors import InputError

MEGABYTE = 1024 * 1024

# One file. Passing these leaves that file unread.
MAX_FILE_BYTES = 200 * MEGABYTE  # also what an Office file or a tar.gz may unpack to
MAX_MARKUP_BYTES = 10 * MEGABYTE  # Markdown, reStructuredText and HTML, whose parsers are the slow ones
MAX_UNKNOWN_BYTES = 10 * MEGABYTE  # a file whose name gives no format; a larger one is rarely a document
MAX_PDF_PAGES = 5_000
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
MAX_NESTING = 200  # of JSON values and CSS rules
MAX_OPEN_TAGS = 2_000  # HTML elements that are nested or never closed
MAX_DOCX_TAGS = 4_000_000  # XML tags: some thousands of pages, in a PPTX or ODT too
MAX_XLSX_TAGS = 10_000_000  # about two million cells
MAX_ZIP_DEPTH = 3  # of any archives, and of messages attached to messages

# Parsing one file: a floor, and more for each megabyte. The costliest honest text measured, Markdown that is all short
# blocks, took 3.3 seconds and 115 MB for each, up to its limit of 10. Tables took 1.6 seconds and 40 MB.
SECONDS, SECONDS_A_MEGABYTE = 30.0, 5
MEMORY, MEMORY_A_BYTE = 2048 * MEGABYTE, 30
PACKED = (".docx", ".eml", ".odt", ".parquet", ".pdf", ".pptx", ".xlsm", ".xlsx")  # each counts as ten times its size

# Everything read together. Passing these stops the reading.
MAX_FILES = 50_000
MAX_TOTAL_BYTES = 1024 * MEGABYTE


class Allowance(NamedTuple):
    seconds: float  # of processor time
    memory: int


def allowance(suffix: str, size: int) -> Allowance:
    size = min(size * 10 if suffix in PACKED else size, MAX_FILE_BYTES)
    return Allowance(SECONDS + SECONDS_A_MEGABYTE * size / MEGABYTE, MEMORY + MEMORY_A_BYTE * size)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"The file holds {size / MEGABYTE:,.1f} MB, over the limit of {limit // MEGABYTE:,} MB. "
            "Split it into smaller files."
        )


def check_unknown(size: int) -> None:
    if size > MAX_UNKNOWN_BYTES:
        raise InputError(
            f"Files of no known format are read only up to {MAX_UNKNOWN_BYTES // MEGABYTE} MB. "
            "If it is text, add .txt to its name."
        )


def check_rows(rows: int, cells: int = 0) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(
            f"The table is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it into smaller files."
        )


def check_total(files: int, size: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"There are more than {MAX_FILES:,} files, the limit. Read them in several parts.")
    if size > MAX_TOTAL_BYTES:
        raise InputError(
            f"The files unpack to more than {MAX_TOTAL_BYTES // MEGABYTE:,} MB, the limit. Read them in several parts."
        )


def read_file(path: Path) -> bytes:
    """The file's bytes, or an InputError that names it."""
    try:
        return file_bytes(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def file_bytes(path: Path) -> bytes:
    """As `read_file`, for a caller that names the file itself."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError("This is a folder. Give a file.")
        check_size(status.st_size, MAX_FILE_BYTES)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            data = file.read() if stat.S_ISREG(status.st_mode) else file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError("The file does not exist. Check the path.") from error
    except OSError as error:
        raise InputError(f"The file cannot be opened ({error.strerror}). Check its path and permissions.") from error
    check_size(len(data), MAX_FILE_BYTES)
    return data
