"""Questions to ask and answers to check, read from a file."""

import ast
import json
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from trustworthy_rag.documents.columns import plain_name
from trustworthy_rag.documents.decoding import decode
from trustworthy_rag.documents.document import Chunk
from trustworthy_rag.documents.limits import read_file
from trustworthy_rag.documents.parsed import Row, Unread
from trustworthy_rag.documents.rows import read_rows
from trustworthy_rag.errors import InputError

# Ours first, then those of Ragas, DeepEval, Phoenix and Cleanlab. Ragas's "reference" is the gold answer.
_FIELDS = {
    "id": ("id",),
    "question": ("question", "userinput", "input", "query"),
    "answer": ("answer", "response", "actualoutput", "output"),
    "contexts": ("contexts", "retrievedcontexts", "retrievalcontext", "context"),
}
_PASSAGE_TEXT = ("text", "content", "pagecontent")
_PASSAGE_NAME = ("id", "source", "title")


@dataclass(frozen=True)
class Record:
    id: str
    question: str
    answer: str = ""
    contexts: tuple[Chunk, ...] = ()
    fault: str | None = None  # why the row cannot be used


@dataclass(frozen=True)
class Records:
    records: tuple[Record, ...]
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()


def read_questions(path: Path) -> Records:
    """A table with a question column, or a text file with a question a line."""
    if path.suffix.lower() not in (".txt", ".md"):
        return _read(path, ("question",), lambda id, row: Record(id, _text(row, "question")))
    decoded = decode(read_file(path))
    lines = [(number, line.strip()) for number, line in enumerate(decoded.text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty: write one question a line.")
    return Records(
        tuple(Record(str(number), line) for number, line in lines), notes=(decoded.note,) if decoded.note else ()
    )


def read_answers(path: Path) -> Records:
    def record(id: str, row: Row) -> Record:
        return Record(id, _text(row, "question"), _text(row, "answer"), as_chunks(_passages(_field(row, "contexts"))))

    return _read(path, ("question", "answer", "contexts"), record)


def as_chunks(passages: Sequence[object]) -> tuple[Chunk, ...]:
    """Passages as another system retrieved them: strings, or objects with a text and maybe a name. Blank ones go."""
    chunks = []
    for number, passage in enumerate(passages, 1):
        named = {plain_name(str(key)): value for key, value in passage.items()} if isinstance(passage, Mapping) else {}
        text = next((named[key] for key in _PASSAGE_TEXT if key in named), passage)
        if not isinstance(text, str | None):
            raise InputError(f"Passage {number} is not text: give a string, or an object with a “text” field.")
        name = next((str(named[key]) for key in _PASSAGE_NAME if named.get(key) is not None), f"passage {number}")
        if text and text.strip():
            chunks.append(Chunk(name, text.encode(errors="replace").decode()))
    return tuple(chunks)


def _read(path: Path, needed: Sequence[str], record: Callable[[str, Row], Record]) -> Records:
    table = read_rows(path.name, read_file(path))
    for name in needed:
        if not any(_column(row, name) for row in table.rows):
            found = ", ".join(list(table.rows[0].fields)[:12])
            raise InputError(f"{path} has no “{name}” field, only {found}: add one, or rename the one that holds it.")
    records, notes = [], list(table.notes)
    seen: Counter[str] = Counter()
    for row in table.rows:
        own = _field(row, "id")
        id = str(row.number if own in (None, "") else own).strip()
        seen[id] += 1
        try:
            if missing := [name for name in needed if not _column(row, name)]:
                raise InputError(f"It has no “{missing[0]}” field.")
            records.append(record(id, row))
        except InputError as error:
            records.append(Record(id, "", fault=f"{row.where.capitalize()} cannot be used. {error}"))
    if repeated := [id for id, count in seen.items() if count > 1]:
        notes.append(f"Several rows share an id, such as {repeated[0]}. Each is kept, in the file's order.")
    return Records(tuple(records), table.unread, tuple(notes))


def _column(row: Row, name: str) -> str | None:
    columns = {plain_name(column): column for column in row.fields}
    return next((columns[alias] for alias in _FIELDS[name] if alias in columns), None)


def _field(row: Row, name: str) -> object:
    column = _column(row, name)
    return row.fields[column] if column else None


def _text(row: Row, name: str) -> str:
    value = _field(row, name)
    if isinstance(value, list | dict):
        raise InputError(f"Its {name} is a list or an object: give it as text.")
    return "" if value is None else str(value).strip()


def _passages(value: object) -> Sequence[object]:
    """In a CSV or XLSX cell, a list arrives as JSON, as Python's repr, or as plain text."""
    if isinstance(value, str) and value.strip().startswith("[") and value.strip().endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):
                    parsed = parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            if isinstance(parsed, list) and all(isinstance(item, str | dict) for item in parsed):
                return parsed
    return value if isinstance(value, list) else [value]
