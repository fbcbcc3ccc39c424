"""The migration to format 5, in which documents, baselines and audits share what has not changed."""

import sqlite3
from contextlib import nullcontext

from trustworthy_rag.audit.evidence import AuditedChunk, Overview
from trustworthy_rag.text.document import Chunk, Document, numbers_by_document
from trustworthy_rag.workspace import audit_parts, contents, serialization

_TABLES = """
    ALTER TABLE runs ADD COLUMN summary TEXT NOT NULL DEFAULT '';

    ALTER TABLE runs ADD COLUMN chunks INTEGER NOT NULL DEFAULT 0;

    ALTER TABLE knowledge_bases ADD COLUMN documents INTEGER NOT NULL DEFAULT 0;

    ALTER TABLE knowledge_bases ADD COLUMN chunks INTEGER NOT NULL DEFAULT 0;

    ALTER TABLE documents RENAME TO old_documents;

    ALTER TABLE chunks RENAME TO old_chunks;

    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        base INTEGER NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
        hash BLOB NOT NULL,  -- of its body
        chunker TEXT,  -- what cut it, where that is known
        cut BLOB,  -- a hash of its chunks
        chunks INTEGER NOT NULL DEFAULT 0,
        name TEXT NOT NULL,
        identity TEXT NOT NULL,
        body TEXT NOT NULL
    );

    CREATE INDEX documents_by_base ON documents (base, hash, chunker, cut, chunks);

    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- rises through a document
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        digest TEXT NOT NULL,
        body TEXT NOT NULL
    );

    CREATE INDEX chunks_by_document ON chunks (document);

    CREATE INDEX chunks_by_digest ON chunks (digest);

    CREATE TABLE contents (
        base INTEGER NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
        approved INTEGER NOT NULL,  -- 1 for the baseline
        ids TEXT NOT NULL,  -- of its documents, in order
        PRIMARY KEY (base, approved)
    );

    CREATE TABLE audits (  -- a run that is pruned has none
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        base INTEGER REFERENCES knowledge_bases ON DELETE CASCADE,
        run INTEGER UNIQUE REFERENCES runs ON DELETE CASCADE,  -- none until all of it is stored
        lasting INTEGER NOT NULL DEFAULT 0,  -- stored by a release that kept every audit, and so never pruned
        overview BLOB  -- zlib of JSON, without what is in parts
    );

    CREATE TABLE parts (
        id INTEGER PRIMARY KEY,
        digest BLOB NOT NULL UNIQUE,
        texts BLOB NOT NULL,  -- of chunks, in UTF-8
        integers BLOB NOT NULL,  -- of chunks, in little-endian int32
        body BLOB NOT NULL  -- zlib of a JSON list
    );

    CREATE TABLE audit_parts (
        audit INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
        list TEXT NOT NULL,
        first INTEGER NOT NULL,  -- the position of its first item
        part INTEGER NOT NULL REFERENCES parts,
        PRIMARY KEY (audit, list, first)
    ) WITHOUT ROWID;

    CREATE INDEX audit_parts_by_part ON audit_parts (part);

    CREATE TRIGGER delete_unused_part AFTER DELETE ON audit_parts BEGIN
        DELETE FROM parts WHERE id = old.part AND NOT EXISTS (SELECT 1 FROM audit_parts WHERE part = old.part);
    END;

    CREATE TABLE audit_numbers (
        audit INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
        first INTEGER NOT NULL,
        body BLOB NOT NULL,  -- an Arrow IPC stream, with a row a chunk
        PRIMARY KEY (audit, first)
    );
"""


def to_format_5(db: sqlite3.Connection) -> None:
    for statement in _TABLES.split("\n\n"):  # a script would commit
        db.execute(statement)
    for (base,) in db.execute("SELECT id FROM knowledge_bases").fetchall():
        _move_documents(db, base)
    for run, base in db.execute("SELECT id, base FROM runs WHERE kind = 'audit' ORDER BY id").fetchall():
        _move_audit(db, run, base)
    for table in ("old_documents", "old_chunks", "audited_chunks", "audited_columns"):
        db.execute(f"DROP TABLE {table}")


def _move_documents(db: sqlite3.Connection, base: int) -> None:
    rows = db.execute("SELECT json(body) FROM old_chunks WHERE base = ? ORDER BY position", (base,))
    chunks = [serialization.load(Chunk, body) for (body,) in rows]
    numbers = numbers_by_document(chunks)
    for approved in (True, False):
        query = "SELECT json(body) FROM old_documents WHERE base = ? AND approved = ? ORDER BY position"
        documents = [serialization.load(Document, body) for (body,) in db.execute(query, (base, approved))]
        ids = contents.put_documents(db, base, ((contents.hash_of(one), one) for one in documents))
        contents.put_order(db, base, ids, approved=approved)
    for id, document in zip(ids, documents, strict=True):
        contents.put_chunks(db, id, [chunks[at] for at in numbers[document.id]], None)
    contents.count(db, base, len(ids))


def _move_audit(db: sqlite3.Connection, run: int, base: int | None) -> None:
    audit = db.execute("INSERT INTO audits (base, run, lasting) VALUES (?, ?, 1)", (base, run)).lastrowid or 0
    (overview,) = db.execute("SELECT json(body) FROM runs WHERE id = ?", (run,)).fetchone()
    audit_parts.put_overview(db, audit, serialization.load(Overview, overview))
    rows = db.execute("SELECT json(body) FROM audited_chunks WHERE run = ? ORDER BY position", (run,))
    size = audit_parts.put_chunks(
        lambda: nullcontext(db), audit, (serialization.load(AuditedChunk, *row) for row in rows)
    )
    db.execute("UPDATE runs SET body = '{}', chunks = ? WHERE id = ?", (size, run))
