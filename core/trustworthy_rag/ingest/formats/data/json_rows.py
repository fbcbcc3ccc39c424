"""JSONL, and JSON in the shapes that exports give it."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.naming import some, unique
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.ingest.tables.column_choice import KNOWN_NAMES, plain_name, strings_in
from trustworthy_rag.ingest.tables.rows import Aside, Row, Rows
from trustworthy_rag.text.decoding import decode, well_formed

_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"|([{}])', re.DOTALL)
_NEXT_OBJECT = re.compile(r"(?<=\n\})(?=\s++\{)")
_LISTS = ("documents", "docs", "texts", "passages", "chunks", "questions")
_TOO_DEEP = f"Values are nested more than {limits.MAX_NESTING} deep. Flatten them."
_NO_RECORD = "This is not a JSON object. Write each row as {…}."


def read_jsonl(name: str, data: bytes) -> Rows:
    return _read(name, data, by_line=True)


def read_json(name: str, data: bytes) -> Rows:
    return _read(name, data, by_line=False)


def _read(name: str, data: bytes, by_line: bool) -> Rows:
    """Each format is often saved under the other's suffix, so the suffix settles only what the content leaves open."""
    decoded = decode(data)
    text = decoded.text.rstrip("\x1a")
    first, _, rest = text.strip().partition("\n")
    one_a_line = first.startswith("{") and first.rstrip(", \t").endswith("}") and (by_line or rest)
    if one_a_line or not first:
        rows = _by_line(name, text)
    else:
        try:
            rows = _whole(name, _listed(text))
        except InputError:
            if not by_line:
                raise
            rows = _by_line(name, text)
    return replace(rows, notes=decoded.notes(name) + rows.notes)


def _listed(text: str) -> str:
    """Indented objects one after another, as jq prints them, become a list."""
    return f"[{_NEXT_OBJECT.sub(',', text)}]" if text.startswith("{") and _NEXT_OBJECT.search(text) else text


def _by_line(name: str, text: str) -> Rows:
    limits.check_rows(text.count("\n"))
    rows, unread = [], []
    for number, line in enumerate(text.split("\n"), 1):
        # Files joined end to end keep their byte-order marks.
        if content := line.lstrip("\ufeff").strip().removesuffix(","):
            try:
                rows.append(Row(number, _record(_parse(content, [], "column {0.colno}")), number))
            except InputError as error:
                unread.append(Unread(name, str(error), f"row {number}"))
    return Rows(tuple(rows), tuple(unread))


def _whole(name: str, text: str) -> Rows:
    objects: list[dict[str, Any]] = []
    items, beside = _items(_parse(text, objects, "line {0.lineno}, column {0.colno}"))
    limits.check_rows(len(items))
    lines = {id(found): line for found, line in zip(objects, _object_lines(text), strict=True)}
    rows, unread, line = [], [], 1
    for number, (key, item) in enumerate(items, 1):
        line = lines.get(id(item), line)
        try:
            fields = _record(item)
        except InputError as error:
            unread.append(Unread(name, str(error), f"row {number}"))
            continue
        if key is not None:
            fields = dict(zip(unique([*fields, "id"]), [*fields.values(), key], strict=True))
        if fields:
            rows.append(Row(number, fields, line))
    asides = tuple(Aside(value, 1) for value in [*beside, *strings_in(beside)])
    notes = (f"{name}: Fields beside the list of rows are not rows: {some(list(beside))}.",) if beside else ()
    return Rows(tuple(rows), tuple(unread), notes, asides, tuple(beside.values()))


def _parse(text: str, objects: list[dict[str, Any]], place: str) -> Any:
    """`objects` gets each object as it closes. A repeated key is renamed, where `json` would drop its first value."""

    def make(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = unique([well_formed(key) for key, _ in pairs])
        objects.append(dict(zip(keys, (value for _, value in pairs), strict=True)))
        return objects[-1]

    try:
        return _mended(json.loads(text, object_pairs_hook=make, strict=False), 0)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"This is not valid JSON ({cause} at {place.format(error)}). Mend it there.") from error
    except RecursionError as error:
        raise InputError(_TOO_DEEP) from error
    except ValueError as error:
        raise InputError("A number has too many digits. Put it in quotes.") from error


def _mended(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, list | dict):
        if depth >= limits.MAX_NESTING:
            raise InputError(_TOO_DEEP)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, float):
                value[key] = _mended(item, depth + 1)
    return value


def _record(value: object) -> Mapping[str, object]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise InputError(_NO_RECORD)
    return value


def _items(value: object) -> tuple[list[tuple[str | None, object]], dict[str, object]]:
    """The rows, each with the key it was filed under, and the fields beside them."""
    if isinstance(value, list):
        return [(None, item) for item in value], {}
    if not isinstance(value, dict):
        return [(None, value)], {}
    value = _unsplit(value)
    known = [item for key, item in value.items() if plain_name(key) in KNOWN_NAMES]
    if (known or _is_indexed(value)) and (columns := _by_column(value)):
        return [(None, row) for row in columns], {}
    lists, texts = _lists(value), _texts(value)
    if not lists and not texts:
        lists = [key for key, item in value.items() if isinstance(item, list) and plain_name(key) in _LISTS]
    if lists and all(plain_name(key) in ("id", "key", "title", "description", "label") for key in texts):
        items: list[tuple[str | None, object]] = [(None, item) for key in lists for item in value[key]]
        taken = set(lists)
        return items, {key: item for key, item in value.items() if key not in taken}
    wrappers = [key for key, item in value.items() if isinstance(item, dict)]
    if not known and len(wrappers) == 1 and _lists(inner := value[wrappers[0]]) and not _texts(inner):
        items, beside = _items(inner)
        return items, {key: item for key, item in (value | {wrappers[0]: beside}).items() if item != {}}
    if not known and any(all(isinstance(item, kind) for item in value.values()) for kind in (dict, str)):
        return list(value.items()), {}
    if not known and len(value) == 1:
        return _items(*value.values())
    return [(None, value)], {}


def _lists(value: dict[str, Any]) -> list[str]:
    return [key for key, item in value.items() if isinstance(item, list) and any(isinstance(x, dict) for x in item)]


def _texts(value: dict[str, Any]) -> list[str]:
    return [key for key, item in value.items() if isinstance(item, str) and plain_name(key) in KNOWN_NAMES]


def _unsplit(value: dict[str, Any]) -> dict[str, Any]:
    """pandas' {"columns": [names], "index": [labels], "data": [[values]]} as an object around a list of records."""
    names, rows = value.get("columns"), value.get("data")
    if not (isinstance(names, list) and isinstance(rows, list)):
        return value
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return value
    keys = unique([str(name) for name in names])
    rest = {key: item for key, item in value.items() if key != "columns"}
    return rest | {"data": [dict(zip(keys, row, strict=True)) for row in rows]}


def _is_indexed(value: dict[str, Any]) -> bool:
    first = next(iter(value.values()), None)
    return isinstance(first, dict) and all(map(str.isdecimal, first))


def _by_column(value: dict[str, Any]) -> list[dict[str, object]]:
    """Rows from {column: [values]} and from pandas' {column: {index: value}}."""
    columns = list(value.values())
    first = columns[0]
    if isinstance(first, dict) and all(isinstance(c, dict) and c.keys() == first.keys() for c in columns):
        columns = [[column[index] for index in first] for column in columns]
    elif len(columns) == 1 and isinstance(first, list) and any(isinstance(item, dict) for item in first):
        return []
    if all(isinstance(column, list) for column in columns):
        with suppress(ValueError):  # columns of different lengths are no table
            return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _object_lines(text: str) -> Iterator[int]:
    """The line on which each object of valid JSON opens, in the order in which they close."""
    opened: list[int] = []
    line, counted = 1, 0
    for match in _BRACE.finditer(text):
        if match[1] == "{":
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            opened.append(line)
        elif match[1]:
            yield opened.pop()
