"""Importing documents into a knowledge base, and deleting them or it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Source, StoredSource
from trustworthy_rag.lazy import lazy
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import refuse_empty, split_documents
from trustworthy_rag.services.updates import Choices, Update
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace


@dataclass
class Import:
    """Documents on their way in. The source is read once, when they are first needed."""

    source: Source
    columns: Mapping[str, Columns] = field(default_factory=dict)
    exclude: Exclusions = NOTHING
    choices: Choices = field(default_factory=Choices)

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
    refuse_empty(incoming.reading)
    bases = workspace.bases
    update = Update(bases.reading(base), incoming.reading, incoming.choices)
    origin = Origin(StoredSource.of(incoming.source), incoming.columns, with_metadata=True)
    if len(update.reading.documents) > len(incoming.reading.documents):  # some are from an earlier reading
        earlier = bases.get(base).origin
        origin = replace(origin, columns={**earlier.columns, **incoming.columns}, with_metadata=earlier.with_metadata)
    chunks = split_documents(update.reading, engine.evaluator.embedder)
    progress.report("Storing the documents")  # a cancelled update stops here at the latest
    bases.decide(base, update.carried(bases.decisions(base).log))
    bases.fill(base, update.reading, chunks, replace(origin, exclude=incoming.exclude.patterns))


def remove(base: int, document: str, workspace: Workspace) -> None:
    """Its decisions stay, in case it comes back, and so does its approved version."""
    bases = workspace.bases
    reading = bases.reading(base)
    if not (kept := tuple(one for one in reading.documents if one.id != document)):
        raise InputError("That is its only document: delete the knowledge base instead.")
    chunks = [chunk for chunk in bases.chunks(base) if chunk.document != document]
    bases.fill(base, replace(reading, documents=kept), chunks, bases.get(base).origin)
