"""Knowledge bases to search: a sample, a stored one, or files."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path

from cachetools import LRUCache

from trustworthy_rag.audit.changes.scoring import change_signal, find_changes
from trustworthy_rag.audit.decisions.served import among_served, labels_to_check
from trustworthy_rag.errors import InputError
from trustworthy_rag.fraud.survey import survey
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine, Searchable
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.services.provenance import of_now
from trustworthy_rag.signals.fraud import fraud_signal
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace

BaseId = str | int  # a sample's name, or a stored knowledge base's id

_indexes: LRUCache[object, Searchable] = LRUCache(4)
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
    def index() -> Searchable:
        chunks = split_documents(reading, engine.embedder)
        signals = () if engine.preset.published else (fraud_signal(survey(chunks)),)
        return Searchable(engine.index(chunks, workspace.cache()), signals)

    content = tuple(hash(serialization.dump(document)) for document in reading.documents)
    found, made = _kept(content, index, engine, workspace), of_now(name, workspace) if name else None
    return replace(found, unread=reading.unread, notes=reading.notes, provenance=made)


def of_stored(base: KnowledgeBase, engine: Engine, workspace: Workspace) -> Searchable:
    """Quarantined and rejected text is left out of the index, so that nothing can retrieve it."""
    made, bases, decisions = of_now(base.id, workspace), workspace.bases, workspace.bases.decisions(base.id)

    def index() -> Searchable:
        chunks, approved, embedder = bases.chunks(base.id), bases.baseline(base.id), engine.evaluator.embedder
        reading = bases.reading(base.id) if approved or decisions.on_text else Reading(())
        changes = None
        if approved:
            changes = find_changes(approved, reading.documents, chunks, engine.evaluator.judge)
        labels = labels_to_check(reading.documents, decisions, embedder)
        if not (kept := bases.chunks(base.id, decisions, changes, labels) if decisions.log else chunks):
            raise InputError(
                f"The knowledge base {base.name} is empty, or all of it is quarantined: add documents to it."
            )
        signals = [] if engine.preset.published else [fraud_signal(survey(kept, approved, decisions.usual))]
        if changes is not None:
            waiting = [one for one in changes if not decisions.accepts(one.key)]
            signals.append(change_signal(among_served(waiting, chunks, kept), kept))
        retriever = engine.index(kept, workspace.cache(base.id))
        return Searchable(retriever, tuple(signals), base.origin.unread)

    return replace(_kept((base.id, base.revision, tuple(decisions.log)), index, engine, workspace), provenance=made)


def _kept(state: Hashable, index: Callable[[], Searchable], engine: Engine, workspace: Workspace) -> Searchable:
    # A retriever keeps its embedder, and so its server's key: one made with other settings is never reused.
    settings = engine.settings
    embedder = engine.embedder.version or engine.embedder
    key = (state, settings.preset, embedder, settings.device, settings.embedding_server(), workspace.database.file)
    with _indexes_lock:
        found = _indexes.get(key)
    found = found or index()
    with _indexes_lock:
        _indexes[key] = found
    return found
