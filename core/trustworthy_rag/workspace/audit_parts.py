"""Writing an audit, so that it shares what it has in common with the others.

Its lists are cut into parts, each stored once under its hash. What shifts with an edit elsewhere (scores, the numbers
of other chunks, the map) is kept apart, in compressed columns.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pydantic_core import to_json

from trustworthy_rag.audit.evidence import INDEX_COLUMNS, AuditedChunk, Overview
from trustworthy_rag.workspace import serialization

T = TypeVar("T")
Transaction = Callable[[], AbstractContextManager[sqlite3.Connection]]

# The overview's long lists, and the fields of their items that hold the numbers of chunks.
LISTS = {
    "documents": (),
    "conflicts": ("conflict",),
    "near_conflicts": ("conflict",),
    "changes": ("chunks",),
    "links": ("chunks",),
    "copies": ("chunks",),
}
# What ranks and filters a chunk is also laid out so that any number of parts can be joined and read as one. A part's
# `texts` has these for each chunk, and its `integers` their lengths in bytes, then `readable` and `start`.
TEXTS = ("document", "identity", "file", "text", "digest", "unwritten")
_NUMBERS = pa.schema(
    [
        *((name, pa.float64()) for name in "xy"),
        *((name, pa.list_(pa.int64())) for name in ("neighbours", "groups")),
        *((name, pa.list_(pa.float64())) for name in ("cosines", "scores")),
    ]
)
_APART = {"neighbours": True, "point": True, "scored": {"signals": {"__all__": {"score", "group"}}}}
_USUAL_PART, _LONGEST_PART = 16, 128  # items; shorter parts share more, and longer ones open sooner
_PARTS_A_STEP = 512  # bounds the memory, and how long another writer waits


def put_chunks(writing: Transaction, audit: int, chunks: Iterable[AuditedChunk]) -> int:
    """Returns how many there were. No transaction is open while one is taken, since making it may write too."""
    parts, size = _cut((one, serialization.dump_bytes(one, without=_APART)) for one in chunks), 0
    while some := list(islice(parts, _PARTS_A_STEP)):
        numbers = _numbers([one for its, _ in some for one in its])
        with writing() as db:
            db.execute("INSERT INTO audit_numbers VALUES (?, ?, ?)", (audit, size, numbers))
            for its, body in some:
                _put(db, (audit, "chunks", size), body, its)
                size += len(its)
    return size


def put_overview(db: sqlite3.Connection, audit: int, overview: Overview) -> None:
    """In place of any that it has."""
    db.execute("DELETE FROM audit_parts WHERE audit = ? AND list != 'chunks'", (audit,))
    fields = serialization.fields(overview)
    for name, shifting in LISTS.items():
        if items := fields[name]:
            fields[name], first = [{key: one.pop(key) for key in shifting} for one in items], 0
            for its, body in _cut((one, to_json(one)) for one in items):
                _put(db, (audit, name, first), body)
                first += len(its)
    db.execute("UPDATE audits SET overview = ? WHERE id = ?", (zlib.compress(to_json(fields)), audit))


def _cut(items: Iterable[tuple[T, bytes]]) -> Iterator[tuple[list[T], bytes]]:
    """Each part's items, and their JSON. Where one ends depends on its last item alone, so an edit moves no other."""
    part: list[tuple[T, bytes]] = []

    def whole() -> tuple[list[T], bytes]:
        return [item for item, _ in part], b"[%b]" % b",".join(body for _, body in part)

    for item, body in items:
        part.append((item, body))
        if zlib.crc32(body) % _USUAL_PART == 0 or len(part) == _LONGEST_PART:
            yield whole()
            part = []
    if part:
        yield whole()


def _put(db: sqlite3.Connection, place: tuple[int, str, int], body: bytes, chunks: Sequence[AuditedChunk] = ()) -> None:
    digest = hashlib.sha256(body).digest()
    if found := db.execute("SELECT id FROM parts WHERE digest = ?", (digest,)).fetchone():
        part = found[0]
    else:
        values = (digest, *_facts(chunks), zlib.compress(body))
        part = db.execute("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
    db.execute("INSERT INTO audit_parts VALUES (?, ?, ?, ?)", (*place, part))


def _facts(chunks: Sequence[AuditedChunk]) -> tuple[bytes, bytes]:
    texts, integers = [], []
    for chunk in chunks:
        row: dict[str, Any] = dict(zip(INDEX_COLUMNS, chunk.row(), strict=True))
        texts += (own := [row[name].encode() for name in TEXTS])
        integers += [*map(len, own), row["readable"], row["start"]]
    return b"".join(texts), np.array(integers, "<i4").tobytes()


def _numbers(chunks: Sequence[AuditedChunk]) -> bytes:
    columns: dict[str, list[Any]] = {
        "x": [one.point[0] for one in chunks],
        "y": [one.point[1] for one in chunks],
        "neighbours": [[number for number, _ in one.neighbours] for one in chunks],
        "groups": [[signal.group for signal in one.scored.signals] for one in chunks],
        "cosines": [[cosine for _, cosine in one.neighbours] for one in chunks],
        "scores": [[signal.score for signal in one.scored.signals] for one in chunks],
    }
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, _NUMBERS, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(pa.table(columns, _NUMBERS))
    return bytes(stream.getvalue())
