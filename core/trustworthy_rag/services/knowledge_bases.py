"""Importing documents into a knowledge base, and deleting them or it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Source, StoredSource
from trustworthy_rag.lazy import lazy
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import chunks_of, refuse_empty
from trustworthy_rag.services.memos import forget
from trustworthy_rag.services.updates import Choices, Update
from trustworthy_rag.text import chunking, document, sentences
from trustworthy_rag.text.document import Chunk, Document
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
    names = [one.name for one in workspace.bases.all() if one.id == base]
    workspace.bases.delete(base)
    for name in names:
        forget(workspace, name)


def store(base: int, incoming: Import, engine: Engine, workspace: Workspace) -> None:
    """The preset's embedder cuts the chunks, so that they, and the decisions on them, outlast a change of retriever."""
    refuse_empty(incoming.reading)
    bases = workspace.bases
    update = Update(bases.reading(base), incoming.reading, incoming.choices)
    origin = Origin(StoredSource.of(incoming.source), incoming.columns, with_metadata=True)
    if len(update.reading.documents) > len(incoming.reading.documents):  # some are from an earlier reading
        earlier = bases.get(base).origin
        origin = replace(origin, columns={**earlier.columns, **incoming.columns}, with_metadata=earlier.with_metadata)
    embedder = engine.evaluator.embedder

    def split(documents: Sequence[Document]) -> Sequence[Chunk]:
        chunks = chunks_of(documents, embedder)
        progress.report("Storing the documents")  # a cancelled update stops here at the latest
        if carried := update.carried(bases.decisions(base).log):
            bases.decide(base, carried)
        return chunks

    bases.update(base, update.reading, replace(origin, exclude=incoming.exclude.patterns), split, _chunker(embedder))


def _chunker(embedder: Embedder) -> str | None:
    """It differs once the tokenizer does, or the code that cuts. None if the tokenizer is not known."""
    code = b"".join(Path(str(module.__file__)).read_bytes() for module in (chunking, sentences, document))
    tools = f"{embedder.version} {embedder.max_tokens} {version('sentencex')}"
    return embedder.version and hashlib.sha256(tools.encode() + code).hexdigest()[:16]


def remove(base: int, document: str, workspace: Workspace) -> None:
    """Its decisions stay, in case it comes back, and so does its approved version."""
    workspace.bases.remove(base, document)
