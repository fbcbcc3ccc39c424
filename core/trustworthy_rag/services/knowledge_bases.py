"""Importing documents into a knowledge base, and deleting one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Source, StoredSource
from trustworthy_rag.ingest.tables.to_documents import Gathered
from trustworthy_rag.lazy import lazy
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace


@dataclass
class Import:
    """Documents on their way in. The source is read once, when they are first needed."""

    source: Source
    columns: Mapping[str, Columns] = field(default_factory=dict)
    exclude: Exclusions = NOTHING
    merge: bool = False  # add them to the stored documents, which they otherwise replace

    @lazy
    def reading(self) -> Reading:
        return self.source.read(self.columns, self.exclude)


def create(name: str, workspace: Workspace, *, exist_ok: bool = False) -> int:
    if not exist_ok and workspace.bases.named(name):
        raise InputError(f"There is already a knowledge base called {name}: update it, or choose another name.")
    return workspace.bases.open(name).id


def delete(base: int, workspace: Workspace) -> None:
    workspace.bases.delete(base)


def store(base: int, incoming: Import, engine: Engine, workspace: Workspace) -> None:
    """The preset's embedder cuts the chunks, so that they, and the decisions on them, outlast a change of retriever."""
    bases, reading = workspace.bases, incoming.reading
    origin = Origin(StoredSource.of(incoming.source), incoming.columns, with_metadata=True)
    if incoming.merge:  # no one source then holds it all
        reading = _merged(bases.reading(base), reading)
        earlier = bases.get(base).origin
        whole = earlier.with_metadata or reading.documents == incoming.reading.documents
        origin = Origin(columns={**earlier.columns, **incoming.columns}, with_metadata=whole)
    origin = replace(origin, exclude=incoming.exclude.patterns)
    bases.fill(base, reading, split_documents(reading, engine.evaluator.embedder), origin)


def _merged(stored: Reading, added: Reading) -> Reading:
    """A file takes the place of one with its name. One that could not be read leaves the old one in place."""
    files = {document.file for document in added.documents}
    pages = {document.page_id for document in added.documents if document.page_id}
    kept = [one for one in stored.documents if one.file not in files and one.page_id not in pages]
    touched = files | {one.file for one in added.unread}
    unread = [*(one for one in stored.unread if one.file not in touched), *added.unread]
    tables = {table.key: table for table in (*stored.tables, *added.tables)}
    return Gathered([*kept, *added.documents], unread, [*stored.notes, *added.notes], [*tables.values()]).reading()
