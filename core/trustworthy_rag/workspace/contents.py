"""A knowledge base's documents and chunks in the store.

Each version of a document has one row, which the knowledge base and its baseline share. Their order is a list of the
rows' ids, so adding or moving a document changes no other row.
"""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.workspace import serialization


@dataclass(frozen=True)
class Contents:
    """Of one revision. A document that is as in the baseline is the same object in both."""

    revision: int
    documents: tuple[Document, ...]
    chunks: tuple[list[Chunk], ...]  # of each document
    baseline: tuple[Document, ...] | None
    loaded: Mapping[bytes, Document]  # by their hashes, for the next revision
    cuts: Mapping[tuple[bytes, bytes], list[Chunk]]


def hash_of(document: Document) -> bytes:
    return hashlib.sha256(serialization.dump_bytes(document)).digest()


def listed(db: sqlite3.Connection, base: int, *, approved: bool) -> list[int]:
    found = db.execute("SELECT ids FROM contents WHERE base = ? AND approved = ?", (base, approved)).fetchone()
    return json.loads(found[0]) if found else []


def read_document(db: sqlite3.Connection, id: int) -> Document:
    return serialization.load(Document, db.execute("SELECT body FROM documents WHERE id = ?", (id,)).fetchone()[0])


def read_chunks(db: sqlite3.Connection, document: int) -> list[Chunk]:
    rows = db.execute("SELECT body FROM chunks WHERE document = ? ORDER BY id", (document,))
    return [serialization.load(Chunk, body) for (body,) in rows]


def with_identities(db: sqlite3.Connection, ids: Iterable[int]) -> Iterator[tuple[Chunk, str]]:
    """The chunks of those documents, each with its document's scope."""
    for id in ids:
        (identity,) = db.execute("SELECT identity FROM documents WHERE id = ?", (id,)).fetchone()
        yield from ((chunk, identity) for chunk in read_chunks(db, id))


def holding(db: sqlite3.Connection, base: int, digests: Collection[str], names: Collection[str]) -> list[int]:
    """The documents that have a chunk with one of the digests, or one of the names."""
    query = "SELECT document FROM chunks WHERE digest = ?"
    found = {id for one in digests for (id,) in db.execute(query, (one,))}
    if names:
        found |= {
            id for id, name in db.execute("SELECT id, name FROM documents WHERE base = ?", (base,)) if name in names
        }
    return [id for id in listed(db, base, approved=False) if id in found]


def read_contents(db: sqlite3.Connection, base: int, revision: int, earlier: Contents | None) -> Contents:
    """Reads only what `earlier` lacks."""
    known, known_cuts = (earlier.loaded, earlier.cuts) if earlier else ({}, {})
    rows = {row[0]: row[1:] for row in db.execute("SELECT id, hash, cut FROM documents WHERE base = ?", (base,))}
    loaded = {hash: known.get(hash) or read_document(db, id) for id, (hash, _) in rows.items()}
    now, approved = listed(db, base, approved=False), listed(db, base, approved=True)
    cuts = {rows[id]: known_cuts.get(rows[id]) or read_chunks(db, id) for id in now}
    documents, baseline = (tuple(loaded[rows[id][0]] for id in ids) for ids in (now, approved))
    return Contents(revision, documents, tuple(cuts[rows[id]] for id in now), baseline or None, loaded, cuts)


def cut_by(db: sqlite3.Connection, base: int, chunker: str | None) -> set[bytes]:
    """The hashes of the documents that have this chunker's chunks. An unknown one has cut none."""
    return {
        hash for (hash,) in db.execute("SELECT hash FROM documents WHERE base = ? AND chunker = ?", (base, chunker))
    }


def put_documents(db: sqlite3.Connection, base: int, documents: Iterable[tuple[bytes, Document]]) -> list[int]:
    """Each comes with its hash. Returns their ids, which those that are already there keep."""
    ids: dict[bytes, int] = dict(db.execute("SELECT hash, id FROM documents WHERE base = ?", (base,)))
    statement, order = "INSERT INTO documents (base, hash, name, identity, body) VALUES (?, ?, ?, ?, ?)", []
    for hash, one in documents:
        if hash not in ids:
            ids[hash] = db.execute(statement, (base, hash, one.id, one.scope, serialization.dump(one))).lastrowid or 0
        order.append(ids[hash])
    return order


def put_chunks(db: sqlite3.Connection, document: int, chunks: Sequence[Chunk], chunker: str | None) -> bool:
    """Returns whether they differ from those that it had."""
    bodies = list(map(serialization.dump, chunks))
    cut = hashlib.sha256("".join(bodies).encode()).digest()
    same = db.execute("SELECT cut = ? FROM documents WHERE id = ?", (cut, document)).fetchone()[0]
    if not same:
        db.execute("DELETE FROM chunks WHERE document = ?", (document,))
        rows = ((document, digest(chunk.text), body) for chunk, body in zip(chunks, bodies, strict=True))
        db.executemany("INSERT INTO chunks (document, digest, body) VALUES (?, ?, ?)", rows)
    values = (chunker, cut, len(chunks), document)
    db.execute("UPDATE documents SET chunker = ?, cut = ?, chunks = ? WHERE id = ?", values)
    return not same


def put_order(db: sqlite3.Connection, base: int, ids: Sequence[int], *, approved: bool) -> bool:
    """Returns whether it differs. A document that neither list has is deleted, and only today's keep their chunks."""
    if (before := listed(db, base, approved=approved)) == ids:
        return False
    db.execute("REPLACE INTO contents VALUES (?, ?, ?)", (base, approved, json.dumps(ids, separators=(",", ":"))))
    others = set(listed(db, base, approved=not approved))
    for id in set(before).difference(ids):
        if id not in others:
            db.execute("DELETE FROM documents WHERE id = ?", (id,))
        elif not approved:
            put_chunks(db, id, (), None)
    return True


def count(db: sqlite3.Connection, base: int, documents: int) -> None:
    chunks = "(SELECT coalesce(sum(documents.chunks), 0) FROM documents WHERE base = :base)"
    statement = f"UPDATE knowledge_bases SET documents = :documents, chunks = {chunks} WHERE id = :base"
    db.execute(statement, {"base": base, "documents": documents})
