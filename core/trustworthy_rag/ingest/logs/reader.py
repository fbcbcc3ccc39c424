"""Questions to ask and answers to check, read from a file."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.formats.embedded import as_passage
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.ingest.logs.columns import FIELDS, REFERENCE, is_deepeval, missing, plain, recognised
from trustworthy_rag.ingest.logs.contexts import LIST_START, object_in, passages_in, split_at_bars
from trustworthy_rag.ingest.logs.expected import expected_in, unused_column
from trustworthy_rag.ingest.logs.labels import Meaning, label_text
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.ingest.tables.column_choice import is_divisible
from trustworthy_rag.ingest.tables.rows import Row, Rows
from trustworthy_rag.text.decoding import decode, well_formed
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.labels import has_words

NEEDED = ("question", "answer", "contexts")
Chosen = Mapping[str, str | None]  # a field's column, or None for no column. A field left out is found by its names.

_LONE_QUESTIONS = ("questions", "prompt", "text", "column1")  # as a list of strings or a list with no header is read
_PASSAGE_TEXT = ("text", "content", "pagecontent")
_PASSAGE_NAME = ("id", "source", "title")
_SCORE = "retrieval score"  # on another system's scale, so it is shown with its passage and never counted
_HUGE = 1e308  # JSON has whole numbers that no float can hold


@dataclass(frozen=True)
class LogEntry:
    id: str
    question: str
    answer: str = ""
    contexts: tuple[Chunk, ...] = ()
    fault: str | None = None  # why the row cannot be used
    label: str = ""
    model: str = ""
    attack: str = ""
    line: int | None = field(default=None, compare=False)  # where its row starts in a text file
    expected: tuple[str, ...] | None = None  # in a file of questions: see `expected_in`


@dataclass(frozen=True)
class Log:
    entries: tuple[LogEntry, ...]
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    meaning: Meaning = field(default_factory=Meaning)


def read_questions(path: Path) -> Log:
    """A table with a question column, or a text file with a question a line."""
    if path.suffix.lower() not in (".txt", ".md"):
        table = read_rows(path.name, read_file(path))
        first, *others = column_names(table) or [""]
        chosen = {"question": first} if not others and plain(first) in _LONE_QUESTIONS else {}
        return log_from_rows(str(path), table, chosen, ("question",))
    decoded = decode(read_file(path))
    lines = [(number, line.strip()) for number, line in enumerate(decoded.text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty: write one question a line.")
    entries = tuple(LogEntry(str(number), line, line=number) for number, line in lines)
    return Log(entries, notes=(decoded.note,) if decoded.note else ())


def read_answers(path: Path, chosen: Chosen | None = None) -> Log:
    return log_from_rows(str(path), read_rows(path.name, read_file(path)), chosen or {})


def column_names(table: Rows) -> list[str]:
    """A field inside an object is named by its path, such as "metadata.model"."""
    return list(dict.fromkeys(name for row in table.rows for name, _ in _cells(row.fields)))


def log_from_rows(file: str, table: Rows, chosen: Chosen, needed: Sequence[str] = NEEDED) -> Log:
    """A row that cannot be used is kept, with its fault."""
    names = column_names(table)
    columns = recognised(names) | dict(chosen)
    for name, column in columns.items():
        if name not in FIELDS:
            raise InputError(f"There is no field called {name}: use one of {', '.join(FIELDS)}.")
        if column is None and name in needed:
            raise InputError(f"{file} {missing(name, names)}")
        if column is not None and plain(column) not in map(plain, names):
            raise InputError(f"{file} has no column “{column}”: choose among {', '.join(names[:12])}.")
    records, unfit, unsplit = [], [], []
    habits: dict[str, None] = {}
    rows = [(row, _values(row, chosen, habits)) for row in table.rows]
    in_use = {row.sheet for row, values in rows if any(name in values for name in needed)}
    other_sheets = dict.fromkeys(row.sheet for row, _ in rows if row.sheet and row.sheet not in in_use)
    for row, values in rows:
        if row.sheet in other_sheets:
            continue
        records.append(record := _record(row, values, needed))
        if (
            record.contexts
            and record.contexts[0].text == values["contexts"]
            and LIST_START.match(record.contexts[0].text)
        ):
            unsplit.append(row.where)
        if record.contexts and (scores := _line(values.get("scores"))):
            passages = passages_in(values["contexts"])
            if (numbers := _numbers(scores, len(passages))) is None:
                unfit.append(row.where)
            else:
                records[-1] = replace(record, contexts=as_chunks(passages, numbers))
    notes = [*table.notes, *(habits if "contexts" in needed else unused_column(names))]
    if repeated := [id for id, count in Counter(record.id for record in records).items() if count > 1]:
        notes.append(f"Several rows share an id, such as {repeated[0]}. Each is kept, in the file's order.")
    if other_sheets:
        notes.append(f"Sheets with none of the columns that are needed were left out: {some(list(other_sheets))}.")
    if unsplit:
        notes.append(f"The contexts are a broken list, and are taken as one passage, in {some(unsplit)}.")
    if unfit:
        notes.append(f"The retrieval scores are not one number a passage, and are left out, in {some(unfit)}.")
    meaning = Meaning.guess(columns["label"] or "", (record.label for record in records))
    return Log(tuple(records), table.unread, tuple(notes), meaning)


def as_chunks(passages: Sequence[object], scores: Sequence[float] = ()) -> tuple[Chunk, ...]:
    """Passages as another system retrieved them: strings, or objects with a text and maybe a name.

    Their other fields are labels. A blank passage goes, unless those have words to check.
    """
    chunks = []
    for number, passage in enumerate(passages, 1):
        if isinstance(passage, dict) and "lc" in passage and isinstance(passage.get("kwargs"), dict):
            passage = passage["kwargs"]  # a document, as LangChain serialises it
        named = _named(passage)
        text = next((named[key] for key in _PASSAGE_TEXT if key in named), passage)
        if not isinstance(text, str | None):
            raise InputError(f"Passage {number} is not text: give a string, or an object with a “text” field.")
        names = (its.get(key) for its in (named, _named(named.get("metadata"))) for key in _PASSAGE_NAME)
        name = next((_line(one) for one in names if one is not None), f"passage {number}")
        score = scores[number - 1] if scores else named.get("score")
        fields = (
            {key: value for key, value in passage.items() if value is not text} if isinstance(passage, Mapping) else {}
        )
        chunk = as_passage(name, well_formed(text or ""), fields)
        if chunk.text.strip() or any(has_words(label.text) for label in chunk.labels):
            metadata = {_SCORE: f"{score:g}"} if isinstance(score, int | float) and abs(score) < _HUGE else {}
            chunks.append(replace(chunk, metadata=metadata))
    return tuple(chunks)


def _named(fields: object) -> dict[str, object]:
    return {plain(str(key)): value for key, value in fields.items()} if isinstance(fields, Mapping) else {}


def _cells(fields: Mapping[str, object], path: str = "") -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if isinstance(value, str) and not path and plain(name) in ("inputs", "outputs"):  # LangSmith's, in a cell
            value = object_in(value) or value
        if not (isinstance(value, dict) and name == "context" and "span_id" in value):  # Phoenix's, and no passage
            yield path + name, None if isinstance(value, float) and math.isnan(value) else value  # pandas's "missing"
        if isinstance(value, dict) and is_divisible(path + name):
            yield from _cells({well_formed(str(key)): one for key, one in value.items()}, f"{path}{name}.")


def _values(row: Row, chosen: Chosen, habits: dict[str, None]) -> dict[str, object]:
    """Row by row, since the lines of one log may come from different tools. `habits` gets a note on each one met."""
    cells = dict(_cells(row.fields))
    found = recognised(list(cells))
    for name, column in chosen.items():
        alike = (one for one in cells if column is not None and plain(one) == plain(column))
        found[name] = column if column in cells else next(alike, None)
    values = {name: cells[column] for name, column in found.items() if column is not None}
    if "contexts" not in chosen and plain(found["contexts"] or "") == REFERENCE:
        habits["The log has Phoenix's columns, so “reference” is taken as the retrieved text."] = None
    if "contexts" in values and is_deepeval(cells):
        if "contexts" not in chosen and values["contexts"] in (None, "") and (ideal := _named(cells).get("context")):
            values["contexts"] = ideal
            habits["Where DeepEval's “retrieval_context” is empty, its “context” is used."] = None
        if isinstance(text := values["contexts"], str) and "|" in text and not LIST_START.match(text):
            values["contexts"] = split_at_bars(text)
            habits["The log has DeepEval's columns, so its contexts are split at each “|” outside a table."] = None
    return values


def _record(row: Row, values: Mapping[str, object], needed: Sequence[str]) -> LogEntry:
    label, attack = (label_text(_line(values.get(name))) for name in ("label", "attack"))
    id, model = _line(values.get("id")) or str(row.number), _line(values.get("model"))
    record = LogEntry(id, "", label=label, model=model, attack="" if attack == "none" else attack, line=row.line)
    try:
        if absent := [name for name in needed if name not in values]:
            raise InputError(f"It has no “{absent[0]}” field.")
        record = replace(record, question=_text(values, "question"))
        if "answer" in needed:
            record = replace(
                record, answer=_text(values, "answer"), contexts=as_chunks(passages_in(values["contexts"]))
            )
            if not (record.answer or record.contexts):  # such as a spreadsheet's row of totals, whose label is a sum
                record = replace(record, label="")
                lack = "a question, but no answer" if record.question else "no question, answer"
                raise InputError(f"It has {lack} or contexts.")
        elif not record.question:
            raise InputError("Its question is empty.")
        else:
            record = replace(record, expected=expected_in(dict(_cells(row.fields))))
    except InputError as error:
        return replace(record, fault=f"{row.where[0].upper()}{row.where[1:]} cannot be used. {error}")
    return record


def _line(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else " ".join(well_formed(str(whole)).split())


def _text(values: Mapping[str, object], name: str) -> str:
    value = values[name]
    if isinstance(value, list | dict):
        raise InputError(f"Its {name} is a list or an object: give it as text.")
    return "" if value is None else well_formed(str(value)).strip()


def _numbers(text: str, wanted: int) -> list[float] | None:
    for pattern in (r"[^\s,;|'\"\[\]]+", r"[^\s;|'\"\[\]]+"):  # a comma parts numbers, or else it is a decimal comma
        try:
            numbers = [float(one.replace(",", ".")) for one in re.findall(pattern, text)]
        except ValueError:
            continue
        if len(numbers) == wanted:
            return numbers
    return None
