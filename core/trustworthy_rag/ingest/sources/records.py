"""Records of a database or a vector store as documents, with LangChain's and LlamaIndex's wrapping taken off."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trustworthy_rag.ingest.naming import unique
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.tables.column_choice import guess_columns, strings_in
from trustworthy_rag.ingest.tables.rows import Row, Rows
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.prose import is_prose

Record = Mapping[str, Any]

_NODE = "_node_content"  # LlamaIndex's copy of the whole node, as JSON, among the metadata
_METADATA = ("cmetadata", "langchain_metadata", "metadata", "metadata_")  # their fields stand as columns of their own
# A column that only one library's table has, and where that library keeps the text.
_TEXT_BESIDE = {
    "cmetadata": "document",
    "langchain_id": "content",
    "langchain_metadata": "content",
    "metadata_": "text",
}
_USUAL_TEXTS = ("page_content", "document", "content", "text", "body")
# What LlamaIndex never shows a model.
_UNSERVED = (
    *("id_", "embedding", "relationships", "class_name", "mimetype", "start_char_idx", "end_char_idx"),
    *("excluded_embed_metadata_keys", "excluded_llm_metadata_keys", "image", "image_resource"),
)
_USUAL_TEMPLATES = ("{metadata_str}\n\n{content}", "{key}: {value}", "\n", "", None)
_PARENT_IDS = ("ref_doc_id", "doc_id", "document_id")
_GENERATED_ID = re.compile(r"None|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # another at each indexing


def read_records(
    name: str,
    records: Sequence[Record],
    choices: Mapping[str, Columns],
    key: str | None,
    text: tuple[str, ...] = (),
    notes: Sequence[str] = (),
) -> Reading:
    """`key` is the column of the store's own ids. `text` are those of the text, where the store fixes them."""
    own = list(dict.fromkeys(column for record in records for column in record))
    text = text or tuple({column: None for mark, column in _TEXT_BESIDE.items() if {mark, column} <= {*own}})[:1]
    blank = dict.fromkeys(text)  # so that no metadata takes the name of a text that a record lacks
    rows = [_opened({**blank, **record}, text) for record in records]
    names = [column for column in dict.fromkeys(column for row in rows for column in row) if column != key]
    guess = guess_columns([column for column in names if column in own], rows)
    if not text and not _holds_text(guess, rows):
        guess = guess_columns(names, rows)
    numbered = Rows(tuple(Row(number, row) for number, row in enumerate(rows, 1)), notes=tuple(notes))
    gather_rows(gathered := Gathered(), numbered, name, "", choices, Columns(text or guess.text, key or guess.id))
    return gathered.reading()


def without_wrapping(old: Document, new: Document) -> Document:
    """Earlier releases stored LlamaIndex's node in a row's text and cells. That `new` lacks it is no change."""
    if _NODE in new.metadata or not node_in(old.metadata):
        return old
    before, _, after = old.text.partition(f"\n\n{old.metadata[_NODE]}")
    gone = {_NODE, "_node_type", "node_id", *_PARENT_IDS} - new.metadata.keys()
    metadata = {name: value for name, value in old.metadata.items() if name not in gone}
    hidden = tuple(one for one in old.hidden if one.span.end <= len(before))
    return replace(old, text=before + after, metadata=metadata, hidden=hidden)


def _holds_text(guess: Columns, rows: Sequence[Record]) -> bool:
    texts = (text for row in rows for column in guess.text for text in strings_in(row.get(column)))
    return any(column in _USUAL_TEXTS for column in guess.text) or any(map(is_prose, texts))


def _opened(record: Record, text: Collection[str]) -> dict[str, Any]:
    """Metadata never takes the place of a column: a field with a column's name gets a longer one."""
    holders = [name for name in _METADATA if isinstance(record.get(name), dict)]
    fields = {name: value for name, value in record.items() if name not in holders}
    found: list[tuple[str, Any]] = []
    for holder in holders:
        metadata = record[holder]
        pairs = list(metadata.items())
        if node := node_in(metadata):
            pairs = list(_node_metadata(node, metadata))
            if fields.get("node_id") == node.get("id_"):
                fields.pop("node_id", None)
            for written in _node_texts(node):
                if "text" in text and not fields["text"]:
                    fields["text"] = written
                elif written not in fields.values():
                    pairs.append((f"{_NODE}.text", written))
        found += [(f"{holder}.{key}" if key in fields else key, value) for key, value in pairs]
    names = unique([*fields, *(name for name, _ in found)])
    return dict(zip(names, [*fields.values(), *(value for _, value in found)], strict=True))


def node_in(metadata: Record) -> dict[str, Any] | None:
    """LlamaIndex's, if there is one. Anything else under its name stays, and is checked as it is."""
    with suppress(TypeError, ValueError, RecursionError):
        node = json.loads(metadata.get(_NODE, ""))
        if isinstance(node, dict) and isinstance(node.get("metadata"), dict):
            return node
    return None


def _node_texts(node: Record) -> list[str]:
    resource = node.get("text_resource")
    texts = [node.get("text"), resource.get("text") if isinstance(resource, dict) else resource]
    return list(dict.fromkeys(filter(None, strings_in(texts))))


def _node_metadata(node: Record, outer: Record) -> Iterator[tuple[str, Any]]:
    """A model is shown the node's own metadata, through its templates. The copy beside it is for filters."""
    inner = node["metadata"]
    yield from inner.items()
    for key, value in outer.items():
        copied = key in (_NODE, "_node_type") or (key in inner and inner[key] == value)
        repeated = key in _PARENT_IDS[1:] and value == outer.get(_PARENT_IDS[0])
        if not (copied or repeated or (key in _PARENT_IDS and _GENERATED_ID.fullmatch(str(value)))):
            yield key, value
    for key, value in node.items():
        if key not in (*_UNSERVED, "metadata", "text", "text_resource") and value not in _USUAL_TEMPLATES:
            yield f"{_NODE}.{key}", value
