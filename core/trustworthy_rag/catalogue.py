"""Knowledge bases to search: a sample, a stored one, or files."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trustworthy_rag.documents.document import Chunk
from trustworthy_rag.documents.parsed import Unread
from trustworthy_rag.documents.reading import Reading, read_paths
from trustworthy_rag.engine import Engine
from trustworthy_rag.errors import InputError
from trustworthy_rag.retrieval.retriever import Retriever, split_documents
from trustworthy_rag.samples import SAMPLES
from trustworthy_rag.workspace import bodies
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace

_KEPT_INDEXES = 4
_indexes: OrderedDict[Hashable, Retriever] = OrderedDict()
_indexes_lock = threading.Lock()


@dataclass(frozen=True)
class Searchable:
    retriever: Retriever
    unread: tuple[Unread, ...]
    notes: tuple[str, ...]


def find(name: str | os.PathLike[str], engine: Engine, workspace: Workspace) -> Searchable:
    """A path that exists comes first, then a stored knowledge base, then a sample."""
    if (path := Path(name).expanduser()).exists() and str(name):
        return of_reading(read_paths([path]), engine, workspace)
    if base := workspace.bases.named(str(name)):
        return of_stored(base, engine, workspace)
    if sample := SAMPLES.get(str(name)):
        return of_reading(sample.read(), engine, workspace)
    names = ", ".join([*(base.name for base in workspace.bases.all()), *SAMPLES])
    raise InputError(f"There is no file, folder or knowledge base called {name}: give a path, or one of {names}.")


def of_reading(reading: Reading, engine: Engine, workspace: Workspace) -> Searchable:
    content = tuple(hash(bodies.dump(document)) for document in reading.documents)
    retriever = _index(content, lambda: split_documents(reading, engine.embedder), engine, workspace, None)
    return Searchable(retriever, reading.unread, reading.notes)


def of_stored(base: KnowledgeBase, engine: Engine, workspace: Workspace) -> Searchable:
    """Quarantined chunks are left out of the index, so that nothing can retrieve them."""
    decisions = workspace.bases.decisions(base.id)

    def chunks() -> list[Chunk]:
        if kept := workspace.bases.chunks(base.id, under=decisions):
            return kept
        raise InputError(f"The knowledge base {base.name} is empty, or all of it is quarantined: add documents to it.")

    state = (workspace.database.file, base.id, base.revision, tuple(decisions.log))
    return Searchable(_index(state, chunks, engine, workspace, base.id), base.origin.unread, ())


def _index(
    state: Hashable, chunks: Callable[[], Sequence[Chunk]], engine: Engine, workspace: Workspace, base: int | None
) -> Retriever:
    # A retriever keeps its embedder, and so its server's key: one made with other settings is never reused.
    key = (
        state,
        engine.embedder.name,
        engine.settings.device,
        engine.settings.embedding_server(),
        workspace.database.file,
    )
    with _indexes_lock:
        retriever = _indexes.get(key)
    retriever = retriever or Retriever(chunks(), workspace.memory(base).embedder(engine.embedder))
    with _indexes_lock:
        _indexes[key] = retriever
        _indexes.move_to_end(key)
        if len(_indexes) > _KEPT_INDEXES:
            _indexes.popitem(last=False)
    return retriever
