"""Reading an audit: what ranks and filters its chunks loads at once, and each chunk only when it is shown."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic_core import from_json, to_json

from trustworthy_rag.audit.evidence import INDEX_COLUMNS, Audit, AuditedChunk, Overview
from trustworthy_rag.errors import InputError
from trustworthy_rag.spool import LazySequence
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.audit_parts import LISTS, TEXTS
from trustworthy_rag.workspace.database import Database

PRUNED = (
    "Only the summary of this audit is kept, for the trend: its findings were removed as later audits came. "
    "The setting keep_audits says how many stay whole."
)
_PARTS = "FROM audit_parts JOIN parts ON part = parts.id WHERE audit = ? AND list = ?"
_PARTS_A_READ = 256


def load_overview(db: sqlite3.Connection, run: int) -> Overview:
    audit = _audit_of(db, run)
    fields = from_json(zlib.decompress(db.execute("SELECT overview FROM audits WHERE id = ?", (audit,)).fetchone()[0]))
    for name in LISTS:
        bodies = db.execute(f"SELECT body {_PARTS} ORDER BY first", (audit, name))
        shared = (one for (body,) in bodies for one in from_json(zlib.decompress(body)))
        for item, rest in zip(fields[name] or (), shared, strict=True):
            item.update(rest)
    return serialization.load(Overview, to_json(fields))


def load_audit(database: Database, run: int) -> Audit:
    with database.reading() as db:
        audit, overview = _audit_of(db, run), load_overview(db, run)
        parts = db.execute(f"SELECT texts, integers {_PARTS} ORDER BY first", (audit, "chunks"))
        facts = pa.concat_tables(map(_facts, iter(lambda: parts.fetchmany(_PARTS_A_READ), [])))
        steps = db.execute("SELECT body FROM audit_numbers WHERE audit = ? ORDER BY first", (audit,))
        numbers = pa.concat_tables(pa.ipc.open_stream(body).read_all() for (body,) in steps)
    index = pa.table({name: (numbers if name in ("x", "y") else facts)[name] for name in INDEX_COLUMNS}).to_pandas()
    scores = np.concatenate([step.flatten().fill_null(0) for step in numbers["scores"].chunks]).reshape(len(index), -1)
    chunks = _StoredChunks(database, run, numbers)
    return Audit(overview, chunks, index, pd.DataFrame(scores, columns=list(overview.signals), copy=False))


def _facts(parts: Sequence[tuple[bytes, bytes]]) -> pa.Table:
    texts, integers = map(b"".join, zip(*parts, strict=True))
    *lengths, readable, start = np.frombuffer(integers, "<i4").reshape(-1, len(TEXTS) + 2).T
    ends = np.append(0, np.cumsum(np.transpose(lengths), dtype=np.int64))
    strings = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(texts))
    columns = {name: strings.take(np.arange(at, len(strings), len(TEXTS))) for at, name in enumerate(TEXTS)}
    return pa.table(columns | {"readable": readable.astype(bool), "start": start.astype(np.int64)})


def _audit_of(db: sqlite3.Connection, run: int) -> int:
    if found := db.execute("SELECT id FROM audits WHERE run = ?", (run,)).fetchone():
        return int(found[0])
    listed = db.execute("SELECT 1 FROM runs WHERE id = ?", (run,)).fetchone()
    raise InputError(PRUNED if listed else "The audit was deleted in the meantime: run it again.")


class _StoredChunks(LazySequence[AuditedChunk]):
    def __init__(self, database: Database, run: int, numbers: pa.Table) -> None:
        self._database = database
        self._run = run
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def _at(self, position: int) -> AuditedChunk:
        position = range(len(self))[position]
        ((first, body),) = self._parts("first <= ? ORDER BY first DESC LIMIT 1", position)
        return self._whole([from_json(zlib.decompress(body))[position - first]], position)[0]

    def __iter__(self) -> Iterator[AuditedChunk]:
        done = 0
        while done < len(self):
            for _, body in self._parts(f"first >= ? ORDER BY first LIMIT {_PARTS_A_READ}", done):
                yield from (chunks := self._whole(from_json(zlib.decompress(body)), done))
                done += len(chunks)

    def _parts(self, condition: str, position: int) -> list[tuple[int, bytes]]:
        with self._database.reading() as db:
            values = (_audit_of(db, self._run), "chunks", position)
            return db.execute(f"SELECT first, body {_PARTS} AND {condition}", values).fetchall()

    def _whole(self, shared: Sequence[dict[str, Any]], first: int) -> list[AuditedChunk]:
        for fields, own in zip(shared, self._numbers.slice(first, len(shared)).to_pylist(), strict=True):
            neighbours = list(zip(own["neighbours"], own["cosines"], strict=True))
            fields.update(neighbours=neighbours, point=(own["x"], own["y"]))
            for signal, score, group in zip(fields["scored"]["signals"], own["scores"], own["groups"], strict=True):
                signal.update(score=score, group=group)
        return serialization.load(list[AuditedChunk], to_json(shared))
