"""CSV and TSV, with whichever separator they were saved."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.ingest.tables.header import GridRow, known_names, table_of
from trustworthy_rag.ingest.tables.rows import Rows
from trustworthy_rag.text.decoding import decode

_DECLARED = re.compile(r'"?sep=([,;|\t])"?[,;\t]*\n', re.IGNORECASE)
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 50
_REREADS = 10  # reading resumes after an unclosed quote, but over no more than this many times the file
_BAD_QUOTE = "A quote is opened and not closed. Close it, and double any quote inside the text."
_UNFOLDED = "Quoted lines from line {} were read as rows of their own, since each has a row's tabs."
_FOLDED = "Quoted lines from line {} were read as one row. If they are several, double the stray quotes."


def read_csv(name: str, data: bytes) -> Rows:
    return _read(name, data, ",;\t|")


def read_tsv(name: str, data: bytes) -> Rows:
    return _read(name, data, "\t,;|")


def _read(name: str, data: bytes, separators: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))
    decoded = decode(data)
    text = decoded.text.rstrip("\x1a")
    limits.check_rows(0, text.count("\n"))
    declared = _DECLARED.match(text)
    lines = [line + "\n" for line in text.split("\n")[bool(declared) :]]
    joined = "\ufeff" + lines[0]  # files joined end to end keep the byte-order mark before their header
    lines = [lines[0] if line == joined else line for line in lines]
    separator = declared[1] if declared else _separator(lines, separators)
    records, unread, count = [], [], 0
    doubts: dict[str, list[int]] = defaultdict(list)
    for number, (line, cells) in enumerate(_unfolded(lines, separator, doubts), 1):
        count += len(cells or ())
        limits.check_rows(number - 1, count)
        if cells is None:
            unread.append(Unread(name, _BAD_QUOTE, f"row {number}"))
        elif filled := {column: cell.strip(" \t\n\xa0") for column, cell in enumerate(cells) if cell.strip()}:
            records.append(GridRow(number, filled, line + bool(declared), width=len(cells)))
    table = table_of(name, records)
    notes = [f"{name}: {note.format(some([str(line + bool(declared)) for line in at]))}" for note, at in doubts.items()]
    return Rows(table.rows, (*unread, *table.unread), (*decoded.notes(name), *notes, *table.notes), table.asides)


def _separator(lines: Sequence[str], candidates: str) -> str:
    best = max(candidates, key=lambda candidate: _fit(lines, candidate))
    first, *rest = list(islice(filter(str.strip, lines), _SAMPLE_ROWS)) or [""]
    if best in first or any(known_names(line.split(best)) for line in rest if best in line):
        return best
    # A typed list has one column, and its commas are punctuation.
    punctuation = all(line.count(best) == line.count(best + " ") for line in rest)
    return _NO_SEPARATOR if punctuation or known_names([first]) else best


def _fit(lines: Sequence[str], separator: str) -> tuple[int, int]:
    """How well a separator explains the top of the file: by the header it yields, then by rows of one width."""
    try:
        sample = list(islice((cells for _, cells in _split(lines, separator) if cells), _SAMPLE_ROWS))
    except InputError:
        return 0, 0
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(map(known_names, sample), default=0), max(widths.values(), default=0)


def _split(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line. A record that cannot be split is None, and costs only that line."""
    start = reread = 0
    while start < len(lines):
        first = start
        reader = csv.reader(
            map(lines.__getitem__, range(first, len(lines))), delimiter=separator, strict=True, skipinitialspace=True
        )
        try:
            for cells in reader:
                yield start + 1, cells
                start = first + reader.line_num
        except csv.Error:
            reread += first + reader.line_num - start
            if reread > _REREADS * len(lines):
                raise InputError(
                    f"Quotes are left open from line {start + 1} on. Save the file again as CSV."
                ) from None
            yield start + 1, _loosely(lines[start], separator)
            start += 1


def _unfolded(
    lines: Sequence[str], separator: str, doubts: dict[str, list[int]]
) -> Iterator[tuple[int, list[str] | None]]:
    """As `_split`. Two stray quotes make one valid cell of the rows between them; `doubts` gets where they may have."""
    unspaced = re.compile(rf"{re.escape(separator)}(?! )")
    for first, cells in _split(lines, separator):
        if cells and any("\n" in cell and unspaced.search(cell) for cell in cells):
            own = lines[first - 1 : first + sum(cell.count("\n") for cell in cells)]
            widths = {line.count(separator) + 1 for line in own if line.strip()}
            # A quote inside was doubled, as only a program that quotes on purpose does.
            alike = len(widths) == 1 and min(widths) >= len(cells) and not any('"' in cell for cell in cells)
            if alike and separator == "\t":  # text holds commas, but seldom tabs
                doubts[_UNFOLDED].append(first)
                yield from enumerate((_loosely(line, separator) for line in own), first)
                continue
            if alike or separator == "\t":
                doubts[_FOLDED].append(first)
        yield first, cells


def _loosely(line: str, separator: str) -> list[str] | None:
    """A typed cell such as `"Zero trust" means…` breaks the rules, yet ends on its own line."""
    if separator == "\t":  # most programs write TSV without any quoting
        return line.rstrip("\n").split("\t")
    return None if line.count('"') % 2 else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
