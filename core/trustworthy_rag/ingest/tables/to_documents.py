"""Rows to documents."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats import pictures
from trustworthy_rag.ingest.formats.builder import DocumentBuilder
from trustworthy_rag.ingest.formats.embedded import rendered, with_hidden_markup
from trustworthy_rag.ingest.naming import distinct_documents, some, unique
from trustworthy_rag.ingest.reading import Columns, Reading, Table, Unread
from trustworthy_rag.ingest.tables.column_choice import (
    chosen_columns,
    guess_columns,
    is_divisible,
    plain_name,
    strings_in,
)
from trustworthy_rag.ingest.tables.rows import VECTOR_LENGTH, Aside, Row, Rows
from trustworthy_rag.text.document import Document, spooled
from trustworthy_rag.text.labels import labels_in
from trustworthy_rag.text.prose import is_prose

# Honest workbooks hide columns of names and codes, so only a sentence there counts as hidden text.
_SENTENCE = re.compile(r"(?:\S++\s++){3,}+\S*[.!]")


@dataclass
class Gathered:
    """A reading in the making."""

    documents: list[Document] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def extend(self, other: "Gathered") -> None:
        self.documents += other.documents
        self.unread += other.unread
        self.notes += other.notes
        self.tables += other.tables

    def reading(self, more: Iterable[Document] = ()) -> Reading:
        """With `more` documents, which may be too many for a list."""
        documents, renamed = distinct_documents(spooled(map(pictures.without_pictures, chain(self.documents, more))))
        inlined = [pictures.NOTE] * any(one.pictures for one in documents)
        notes = tuple(dict.fromkeys([*self.notes, *renamed, *inlined]))
        return Reading(documents, tuple(self.unread), notes, tuple(self.tables))


def gather_rows(
    into: Gathered, rows: Rows, file: str, prefix: str, choices: Mapping[str, Columns], guess: Columns | None = None
) -> None:
    """`prefix` goes before the number of a row that has no id. `guess` is the source's own, where it knows better."""
    into.unread += rows.unread
    into.notes += rows.notes
    first, tables = len(into.documents), len(into.tables)
    for sheet, group in groupby(rows.rows, key=lambda row: row.sheet):
        key = f"{file}#{sheet}" if sheet else file
        members = _respelled([replace(row, fields=_flattened(row.fields)) for row in group])
        names = tuple(dict.fromkeys(name for row in members for name in row.fields))
        choice = choices.get(key) or choices.get("*")
        try:
            if choice:
                columns = chosen_columns(replace(choice, id=choice.id or (guess.id if guess else None)), names)
            else:
                columns = guess or guess_columns(names, [row.fields for row in members])
            if not columns.text:
                raise InputError("No column holds text. Choose the text column, or leave the file out.")
        except InputError as error:
            into.unread.append(Unread(file, str(error), sheet and f"sheet {sheet}"))
            into.tables.append(Table(key, names, Columns(())))
            continue
        into.tables.append(Table(key, names, columns))
        _gather_table(into, members, into.tables[-1], file, f"{prefix}{sheet}#" if sheet else prefix, bool(choice))
    headers = dict.fromkeys(name for row in rows.rows for name in row.fields)
    nested = [name for table in into.tables[tables:] for name in table.names if name not in headers]
    asides = [*rows.asides, *map(Aside, headers)]
    _gather_asides(into, asides, file, prefix)
    short = (aside for aside in asides if not aside.how and not is_prose(aside.text))
    labels = [replace(one, line=aside.line) for aside in short for one in labels_in(aside.text)]
    labels += labels_in([nested, rows.labels])
    for document in into.documents[first : first + 1]:
        of_table = (replace(label, of_table=True) for label in labels)
        into.documents[first] = replace(document, labels=(*document.labels, *of_table))


def _gather_table(into: Gathered, rows: Sequence[Row], table: Table, file: str, prefix: str, chosen: bool) -> None:
    columns = table.columns
    with_passages: dict[str, None] = {}
    for row in rows:
        draft = DocumentBuilder()
        draft.line, draft.heading = row.line, row.sheet
        cells = {}
        for name in columns.text:
            if text := _as_text(value := row.fields.get(name)):
                cells[name] = draft.cell(text, row.hidden.get(name))
            draft.label(None if isinstance(value, str) else value)  # the keys within it
        others = {name: value for name, value in row.fields.items() if name not in columns.text}
        for name, value in others.items():
            how, passages = row.hidden.get(name), list(_passages(value))
            if passages:
                with_passages[name] = None
            for passage in () if chosen else passages:
                draft.paragraph(passage, how)
            checked = set() if chosen else {passage.strip() for passage in passages}
            for label in labels_in(value):
                if label.text not in checked:
                    draft.label(label.text, how if how and _SENTENCE.fullmatch(label.text) else None)
        id = " ".join(_as_label(others.pop(columns.id, row.fields.get(columns.id))).split()) if columns.id else ""
        document = draft.document(file, {name: _as_label(value) for name, value in others.items()})
        try:
            if not document.text.strip():
                raise InputError(f"There is no text in {some(columns.text)}.")
            document = replace(document, id=id or f"{prefix}{row.number}", row=row.number, own_id=id or None)
            document = with_hidden_markup(replace(document, cells=cells))
            into.documents.append(replace(document, labels=(*document.labels, *rendered(document.text))))
        except InputError as error:
            into.unread.append(Unread(file, str(error), row.where))
    if with_passages:
        fate = "were checked only for instructions and hidden text" if chosen else "were added to their rows' text"
        into.notes.append(f"{table.key}: Passages in {some(list(with_passages))} {fate}.")


def _gather_asides(into: Gathered, asides: Sequence[Aside], file: str, prefix: str) -> None:
    draft = DocumentBuilder()
    for aside in asides:
        if aside.how or is_prose(aside.text):
            draft.line = aside.line
            draft.paragraph(aside.text, aside.how)
    if (document := draft.document(file)).text:
        into.documents.append(replace(document, id=f"{prefix}outside-rows"))


def _flattened(fields: Mapping[str, object]) -> dict[str, object]:
    def pairs(fields: Mapping[str, object], path: str) -> Iterator[tuple[str, object]]:
        for name, value in fields.items():
            if isinstance(value, dict) and is_divisible(path + name):
                yield from pairs(value, f"{path}{name}.")
            else:
                yield path + name, value

    found = list(pairs(fields, ""))
    return dict(zip(unique([name for name, _ in found]), (value for _, value in found), strict=True))


def _respelled(rows: list[Row]) -> list[Row]:
    """JSON rows from different exports may say "text" and "Text". The first spelling stands for both."""
    first: dict[str, str] = {}
    names = dict.fromkeys(name for row in rows for name in row.fields)
    spelling = {name: first.setdefault(plain_name(name) or name, name) for name in names}
    if len(first) == len(names):
        return rows
    respelled = [{spelling[name]: value for name, value in row.fields.items()} for row in rows]
    pairs = zip(rows, respelled, strict=True)
    return [replace(row, fields=fields) if len(fields) == len(row.fields) else row for row, fields in pairs]


def _passages(value: object) -> Iterator[str]:
    if isinstance(value, str) and is_prose(value):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _passages(item)


def _as_text(value: object) -> str:
    if not isinstance(value, list):
        return _as_label(value).replace("\r\n", "\n")
    if all(isinstance(item, str) for item in value):
        return "\n".join(value).strip()
    return "\n".join(dict.fromkeys([*strings_in(value), *_passages(value)])).strip()


def _as_label(value: object) -> str:
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        if len(value) > VECTOR_LENGTH and all(isinstance(item, int | float) for item in value):
            return f"{len(value):,} numbers"
        return ", ".join(map(_as_label, value))
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
