"""Stored knowledge bases: their documents, chunks, baselines and decisions."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from trustworthy_rag.audit.decisions.log import Decision, Decisions, merged
from trustworthy_rag.audit.decisions.served import served
from trustworthy_rag.audit.evidence import FoundChange
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.reading import Columns, Reading, Table, Unread
from trustworthy_rag.ingest.sources.source import StoredSource
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.document import Chunk, Document, numbers_by_document, spooled
from trustworthy_rag.workspace import contents, serialization
from trustworthy_rag.workspace.contents import Contents
from trustworthy_rag.workspace.database import Database, now
from trustworthy_rag.workspace.decision_log import anchor_log, read_log, write_log

LONGEST_NAME = 80
_DELETED = "The knowledge base was deleted in the meantime: create it again."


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

    @property
    def audited(self) -> tuple[object, ...]:
        """What of it an audit or an answer shows."""
        return self.unread, self.notes, self.tables, self.with_metadata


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
        return self._select("1 ORDER BY name")

    def named(self, name: str) -> KnowledgeBase | None:
        return next((base for base in self.all() if base.name.casefold() == _tidy(name).casefold()), None)

    def get(self, id: int) -> KnowledgeBase:
        if found := self._select("id = ?", id):
            return found[0]
        raise InputError(_DELETED)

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
        """As `update`, with the chunks of all its documents."""
        self.update(id, reading, origin, lambda _: chunks, None)

    def update(
        self,
        id: int,
        reading: Reading,
        origin: Origin,
        split: Callable[[Sequence[Document]], Sequence[Chunk]],
        chunker: str | None,
    ) -> None:
        """Replaces its contents in one transaction, and writes only what differs. If nothing does, the revision stays.

        `split` is given the documents that `chunker` has not cut yet.
        """
        origin = replace(origin, unread=reading.unread, notes=reading.notes, tables=reading.tables)
        documents = reading.documents
        hashes = list(map(contents.hash_of, documents))
        with self._database.reading() as db:
            ready = contents.cut_by(db, id, chunker)
        uncut = {hash: at for at, hash in enumerate(hashes) if hash not in ready}
        chunks = split(Mapped(documents.__getitem__, list(uncut.values())))
        numbers = numbers_by_document(chunks)
        cuts = {hash: Mapped(chunks.__getitem__, numbers[documents[at].id]) for hash, at in uncut.items()}
        with self._database.writing() as db:
            if contents.cut_by(db, id, chunker) >= ready:
                _replace(db, id, documents, hashes, cuts, chunker, origin)
                return
        self.update(id, reading, origin, split, chunker)  # another writer came between

    def remove(self, id: int, document: str) -> None:
        """All the others stay as they were cut."""
        with self._database.writing() as db:
            anchor_log(db, id)
            gone = contents.holding(db, id, (), {document})
            if not (kept := [one for one in contents.listed(db, id, approved=False) if one not in gone]):
                raise InputError("That is its only document: delete the knowledge base instead.")
            if contents.put_order(db, id, kept, approved=False):
                _revise(db, id, len(kept))

    def contents(self, id: int, earlier: Contents | None = None) -> Contents:
        """What has not changed since `earlier` is not read again, and is the same object."""
        with self._database.reading() as db:
            if not (found := db.execute("SELECT revision FROM knowledge_bases WHERE id = ?", (id,)).fetchone()):
                raise InputError(_DELETED)
            return contents.read_contents(db, id, found[0], earlier)

    def reading(self, id: int) -> Reading:
        origin = self.get(id).origin
        return Reading(self._documents(id, approved=False), origin.unread, origin.notes, origin.tables)

    def chunks(
        self,
        id: int,
        under: Decisions | None = None,
        changes: Sequence[FoundChange] | None = None,
        labels: Sequence[Chunk] = (),
    ) -> Sequence[Chunk]:
        """All of them, or what is `served` under decisions."""
        with self._database.reading() as db:
            chunks, identities = Spool(Chunk), list[str]()
            for chunk, identity in contents.with_identities(db, contents.listed(db, id, approved=False)):
                chunks.extend([chunk])
                identities.append(identity)
        return served(chunks, identities, under, changes, labels) if under else chunks

    def approve(self, id: int, documents: Sequence[Document], decisions: Sequence[Decision] = ()) -> None:
        hashed = zip(list(map(contents.hash_of, documents)), documents, strict=True)
        with self._database.writing() as db:
            contents.put_order(db, id, contents.put_documents(db, id, hashed), approved=True)
            write_log(db, id, decisions, ())
            db.execute("UPDATE knowledge_bases SET revision = revision + 1, approved = ? WHERE id = ?", (now(), id))

    def baseline(self, id: int) -> Sequence[Document] | None:
        return self._documents(id, approved=True) or None

    def decisions(self, id: int) -> Decisions:
        with self._database.reading() as db:
            return Decisions(read_log(db, id))

    def decisions_stamp(self, id: int) -> tuple[object, ...]:
        """It changes whenever they do, and is quick to read. No decision is ever deleted, or redone once undone."""
        query = "SELECT count(*), total(undone), total(quote = ''), max(made) FROM decisions WHERE base = ?"
        return tuple(self._database.rows(query, id)[0])

    def decide(self, id: int, decisions: Sequence[Decision]) -> None:
        """Adds new decisions, or those of a file. One that is already there is not added twice."""
        with self._database.writing() as db:
            log = read_log(db, id)
            write_log(db, id, merged(log, decisions), log)
            if any(one.is_on_text and not one.quote for one in decisions):
                anchor_log(db, id)

    def undo(self, id: int, batch: str) -> None:
        self._database.change("UPDATE decisions SET undone = 1 WHERE base = ? AND batch = ?", id, batch)

    def _documents(self, id: int, *, approved: bool) -> Sequence[Document]:
        with self._database.reading() as db:
            return spooled(contents.read_document(db, one) for one in contents.listed(db, id, approved=approved))

    def _select(self, condition: str, *values: object) -> list[KnowledgeBase]:
        columns = "id, name, revision, updated, approved, origin, documents, chunks"
        rows = self._database.rows(f"SELECT {columns} FROM knowledge_bases WHERE {condition}", *values)
        return [KnowledgeBase(*row[:5], serialization.load(Origin, row[5]), *row[6:]) for row in rows]  # type: ignore[call-arg]


def _tidy(name: str) -> str:
    return " ".join(name.split())


def _replace(
    db: sqlite3.Connection,
    id: int,
    documents: Sequence[Document],
    hashes: Sequence[bytes],
    chunks: Mapping[bytes, Sequence[Chunk]],
    chunker: str | None,
    origin: Origin,
) -> None:
    """`chunks` are those that were cut anew, by their document's hash."""
    if not (found := db.execute("SELECT origin FROM knowledge_bases WHERE id = ?", (id,)).fetchone()):
        raise InputError(_DELETED)
    anchor_log(db, id)  # a copy that came after its decision is held by nothing but the present chunks' borders
    earlier = serialization.load(Origin, found[0])
    ids = contents.put_documents(db, id, zip(hashes, documents, strict=True))
    rows = ((row, chunks[hash]) for row, hash in zip(ids, hashes, strict=True) if hash in chunks)
    recut = [contents.put_chunks(db, row, its, chunker) for row, its in rows]
    if origin != earlier:
        db.execute("UPDATE knowledge_bases SET origin = ? WHERE id = ?", (serialization.dump(origin), id))
    if contents.put_order(db, id, ids, approved=False) or any(recut) or origin.audited != earlier.audited:
        _revise(db, id, len(ids))


def _revise(db: sqlite3.Connection, id: int, documents: int) -> None:
    contents.count(db, id, documents)
    db.execute("UPDATE knowledge_bases SET revision = revision + 1, updated = ? WHERE id = ?", (now(), id))
