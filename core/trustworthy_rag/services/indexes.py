"""Knowledge bases to search: a sample, a stored one, or files."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache

from trustworthy_rag.errors import InputError
from trustworthy_rag.fraud.survey import survey
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine, Searchable
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.services.provenance import of_now
from trustworthy_rag.services.stored_index import StoredIndex
from trustworthy_rag.signals.fraud import fraud_signal
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace

T = TypeVar("T")
BaseId = str | int  # a sample's name, or a stored knowledge base's id

_indexes: LRUCache[object, tuple[object, Any]] = LRUCache(4)
_indexes_lock = threading.Lock()


def find(name: str | os.PathLike[str], engine: Engine, workspace: Workspace) -> Searchable:
    """A stored knowledge base comes first, since its files lack its decisions: "./wiki" is always the folder."""
    if isinstance(name, str) and (base := workspace.bases.named(name)):
        return of_stored(base, engine, workspace)
    if (path := Path(name).expanduser()).exists() and str(name):
        return of_reading(read_paths([path]), engine, workspace, str(name))
    if str(name) in SAMPLES:
        return by_id(str(name), engine, workspace)
    names = ", ".join([*(base.name for base in workspace.bases.all()), *SAMPLES])
    raise InputError(f"There is no file, folder or knowledge base called {name}: give a path, or one of {names}.")


def by_id(base: BaseId, engine: Engine, workspace: Workspace) -> Searchable:
    if isinstance(base, str):
        return of_reading(SAMPLES[base].read(), engine, workspace, base)
    return of_stored(workspace.bases.get(base), engine, workspace)


def of_reading(reading: Reading, engine: Engine, workspace: Workspace, name: str = "") -> Searchable:
    def index(earlier: Searchable | None) -> Searchable:
        chunks = split_documents(reading, engine.embedder)
        signals = () if engine.preset.published else (fraud_signal(survey(chunks)),)
        return Searchable(engine.index(chunks, workspace.cache(), earlier.retriever if earlier else None), signals)

    content = tuple(hash(serialization.dump(document)) for document in reading.documents)
    found, made = _kept(name or content, content, index, engine, workspace), of_now(name, workspace) if name else None
    return replace(found, unread=reading.unread, notes=reading.notes, provenance=made)


def of_stored(base: KnowledgeBase, engine: Engine, workspace: Workspace) -> Searchable:
    made, decisions = of_now(base.id, workspace), workspace.bases.decisions(base.id)
    index = partial(StoredIndex, base, decisions, engine, workspace)
    found: StoredIndex = _kept(base.id, (base.revision, decisions.log), index, engine, workspace)
    return replace(found.searchable, provenance=made)


def clear() -> None:
    """Or a new index would take over vectors that are no longer stored."""
    with _indexes_lock:
        _indexes.clear()


def _kept(source: Hashable, state: object, index: Callable[[T | None], T], engine: Engine, workspace: Workspace) -> T:
    """The source's index for that state. A new one is made from the last."""
    # A retriever keeps its embedder, and so its server's key: one made with other settings is never reused.
    settings = engine.settings
    embedder = engine.embedder.version or engine.embedder
    key = (source, settings.preset, embedder, settings.device, settings.embedding_server(), workspace.database.file)
    with _indexes_lock:
        last_state, last = _indexes.get(key, (None, None))
    found: T = last if last and last_state == state else index(last)
    with _indexes_lock:
        _indexes[key] = (state, found)
    return found
