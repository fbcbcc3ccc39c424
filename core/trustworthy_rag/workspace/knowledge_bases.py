"""Stored knowledge bases: their documents, chunks, baselines and decisions."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from trustworthy_rag.audit.decisions.log import Decision, Decisions, merged
from trustworthy_rag.audit.decisions.served import served
from trustworthy_rag.audit.evidence import FoundChange, digest
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.reading import Columns, Reading, Table, Unread
from trustworthy_rag.ingest.sources.source import StoredSource
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.database import Database, now
from trustworthy_rag.workspace.decision_log import anchor_log, read_log, write_log

LONGEST_NAME = 80


@dataclass(frozen=True)
class Origin:
    """How a knowledge base was last read."""

    source: StoredSource = field(default_factory=StoredSource)
    columns: Mapping[str, Columns] = field(default_factory=dict)  # those that the user chose
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    with_metadata: bool = False  # format 1 kept neither labels nor the targets of links
    exclude: tuple[str, ...] = ()  # patterns of the files that an update leaves out too


@dataclass(frozen=True)
class KnowledgeBase:
    id: int
    name: str
    revision: int
    updated: str
    approved: str | None  # when its baseline was
    origin: Origin
    documents: int
    chunks: int


class KnowledgeBases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[KnowledgeBase]:
        rows = self._database.rows(
            "SELECT id, name, revision, updated, approved, origin,"
            " (SELECT count(*) FROM documents d WHERE d.base = b.id AND d.approved = 0),"
            " (SELECT count(*) FROM chunks WHERE base = b.id) FROM knowledge_bases b ORDER BY name"
        )
        return [KnowledgeBase(*row[:5], serialization.load(Origin, row[5]), *row[6:]) for row in rows]  # type: ignore[call-arg]

    def named(self, name: str) -> KnowledgeBase | None:
        return next((base for base in self.all() if base.name.casefold() == _tidy(name).casefold()), None)

    def get(self, id: int) -> KnowledgeBase:
        if found := next((base for base in self.all() if base.id == id), None):
            return found
        raise InputError("The knowledge base was deleted in the meantime: create it again.")

    def open(self, name: str) -> KnowledgeBase:
        """The one of that name, made empty if there is none."""
        name = _tidy(name)
        if not name or len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(f"A knowledge base needs a name of 1 to {LONGEST_NAME} visible characters.")
        if not (base := self.named(name)):
            self._database.change("INSERT OR IGNORE INTO knowledge_bases (name, updated) VALUES (?, ?)", name, now())
        return base or self.open(name)

    def delete(self, id: int) -> None:
        self._database.change("DELETE FROM knowledge_bases WHERE id = ?", id)

    def fill(self, id: int, reading: Reading, chunks: Sequence[Chunk], origin: Origin) -> None:
        """Replaces its contents in one transaction."""
        identities = {document.id: document.scope for document in reading.documents}
        rows = [
            (id, position, identities[chunk.document], digest(chunk.text), serialization.dump(chunk))
            for position, chunk in enumerate(chunks)
        ]
        origin = replace(origin, unread=reading.unread, notes=reading.notes, tables=reading.tables)
        with self._database.writing() as db:
            anchor_log(db, id)  # a copy that came after its decision is held by nothing but these chunks' borders
            _put_documents(db, id, reading.documents, approved=False)
            db.execute("DELETE FROM chunks WHERE base = ?", (id,))
            db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", rows)
            db.execute(
                "UPDATE knowledge_bases SET revision = revision + 1, updated = ?, origin = ? WHERE id = ?",
                (now(), serialization.dump(origin), id),
            )

    def reading(self, id: int) -> Reading:
        origin = self.get(id).origin
        return Reading(self._documents(id, approved=False), origin.unread, origin.notes, origin.tables)

    def chunks(
        self,
        id: int,
        under: Decisions | None = None,
        changes: Sequence[FoundChange] | None = None,
        labels: Sequence[Chunk] = (),
    ) -> list[Chunk]:
        """All of them, or what is `served` under decisions."""
        with self._database.reading() as db:
            rows = db.execute("SELECT identity, body FROM chunks WHERE base = ? ORDER BY position", (id,)).fetchall()
        chunks = [serialization.load(Chunk, body) for _, body in rows]
        return served(chunks, [identity for identity, _ in rows], under, changes, labels) if under else chunks

    def approve(self, id: int, documents: Sequence[Document], decisions: Sequence[Decision] = ()) -> None:
        with self._database.writing() as db:
            _put_documents(db, id, documents, approved=True)
            write_log(db, id, decisions, ())
            db.execute("UPDATE knowledge_bases SET revision = revision + 1, approved = ? WHERE id = ?", (now(), id))

    def baseline(self, id: int) -> tuple[Document, ...] | None:
        return self._documents(id, approved=True) or None

    def decisions(self, id: int) -> Decisions:
        with self._database.reading() as db:
            return Decisions(read_log(db, id))

    def decide(self, id: int, decisions: Sequence[Decision]) -> None:
        """Adds new decisions, or those of a file. One that is already there is not added twice."""
        with self._database.writing() as db:
            log = read_log(db, id)
            write_log(db, id, merged(log, decisions), log)
            if any(one.is_on_text and not one.quote for one in decisions):
                anchor_log(db, id)

    def undo(self, id: int, batch: str) -> None:
        self._database.change("UPDATE decisions SET undone = 1 WHERE base = ? AND batch = ?", id, batch)

    def _documents(self, id: int, *, approved: bool) -> tuple[Document, ...]:
        query = "SELECT body FROM documents WHERE base = ? AND approved = ? ORDER BY position"
        with self._database.reading() as db:
            return tuple(serialization.load(Document, body) for (body,) in db.execute(query, (id, approved)))


def _tidy(name: str) -> str:
    return " ".join(name.split())


def _put_documents(db: sqlite3.Connection, id: int, documents: Sequence[Document], *, approved: bool) -> None:
    db.execute("DELETE FROM documents WHERE base = ? AND approved = ?", (id, approved))
    rows = ((id, approved, position, serialization.dump(document)) for position, document in enumerate(documents))
    db.executemany("INSERT INTO documents VALUES (?, ?, ?, ?)", rows)
