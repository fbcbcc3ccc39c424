"""An audit's chunks in the store: each one whole, and what ranks and filters them in columns, which load at once."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
import pandas as pd
import pyarrow as pa

from trustworthy_rag.audit.evidence import Audit, AuditedChunk, Overview, corpus_chunk
from trustworthy_rag.errors import InputError
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.database import Database

_DELETED = "The audit was deleted in the meantime: run it again."
_CHUNKS_A_PART = 20_000  # keeps a part far below SQLite's limit of 1 GB a value


def column_parts(audit: Audit) -> list[tuple[int, bytes, bytes]]:
    facts, scores = pa.Table.from_pandas(audit.index).replace_schema_metadata(), audit.scores.to_numpy("<f8")
    parts = []
    for first in range(0, len(facts), _CHUNKS_A_PART):
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, facts.schema) as writer:
            writer.write_table(facts.slice(first, _CHUNKS_A_PART))
        parts.append((first, stream.getvalue().to_pybytes(), scores[first : first + _CHUNKS_A_PART].tobytes()))
    return parts


def load_audit(database: Database, run: int) -> Audit:
    with database.reading() as db:
        found = db.execute("SELECT body FROM runs WHERE id = ?", (run,)).fetchone()
        parts = db.execute("SELECT facts, scores FROM audited_columns WHERE run = ? ORDER BY first", (run,)).fetchall()
    if not found:
        raise InputError(_DELETED)
    overview = serialization.load(Overview, found[0])
    index = pa.concat_tables(pa.ipc.open_stream(facts).read_all() for facts, _ in parts).to_pandas()
    if "start" not in index:  # stored in format 1
        query = "SELECT json_extract(body, '$.scored.chunk.start') FROM audited_chunks WHERE run = ? ORDER BY position"
        index["start"] = pd.Series([start for (start,) in database.rows(query, run)])
    if "unwritten" not in index:  # stored in format 1 or 2
        query = (
            "SELECT position, json_extract(body, '$.scored.chunk') FROM audited_chunks WHERE run = ? AND "
            "(json_array_length(body, '$.scored.chunk.links') OR json_array_length(body, '$.scored.chunk.hidden'))"
        )
        known = {at: corpus_chunk(serialization.load(Chunk, body), "") for at, body in database.rows(query, run)}
        index["unwritten"] = pd.Series([known[at].unwritten if at in known else "" for at in range(len(index))])
    scores = np.frombuffer(b"".join(scores for _, scores in parts), "<f8").reshape(len(index), -1)
    chunks = _StoredChunks(database, run, len(index))
    return Audit(overview, chunks, index, pd.DataFrame(scores, columns=list(overview.signals)))


class _StoredChunks(Sequence[AuditedChunk]):
    """Read one by one, as a page shows them."""

    def __init__(self, database: Database, run: int, size: int) -> None:
        self._database = database
        self._run = run
        self._size = size

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, position: int) -> AuditedChunk: ...
    @overload
    def __getitem__(self, position: slice) -> list[AuditedChunk]: ...
    def __getitem__(self, position: int | slice) -> AuditedChunk | list[AuditedChunk]:
        if isinstance(position, slice):
            return [self[one] for one in range(self._size)[position]]
        query = "SELECT body FROM audited_chunks WHERE run = ? AND position = ?"
        if not (rows := self._database.rows(query, self._run, range(self._size)[position])):
            raise InputError(_DELETED)
        return serialization.load(AuditedChunk, rows[0][0])

    def __iter__(self) -> Iterator[AuditedChunk]:
        rows = self._database.rows("SELECT body FROM audited_chunks WHERE run = ? ORDER BY position", self._run)
        if len(rows) != self._size:
            raise InputError(_DELETED)
        return (serialization.load(AuditedChunk, body) for (body,) in rows)
