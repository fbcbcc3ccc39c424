"""Runs a preset's signals over every chunk of a knowledge base."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from trustworthy_rag import progress
from trustworthy_rag.audit.audit import Audit, AuditedChunk, AuditedDocument, FoundConflict, Overview
from trustworthy_rag.audit.changes.scoring import change_signal, find_changes
from trustworthy_rag.documents.document import Chunk, Document
from trustworthy_rag.documents.reading import Reading
from trustworthy_rag.evaluation.agent import Agent
from trustworthy_rag.evaluation.evidence import ScoredChunk, SignalScore
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.signals import CHANGED_MEANING
from trustworthy_rag.evaluation.signals.signal import Signal
from trustworthy_rag.models.embedding import Embedder, Vectors

_NEIGHBOURS = 3
_CHUNKS_A_STEP = 128  # what a kill can lose


class Memory(Protocol):
    """Finished work, kept by content, so that a later or an interrupted audit repeats none of it."""

    def embedder(self, embedder: Embedder) -> Embedder: ...

    def recall(self, keys: Sequence[bytes]) -> dict[bytes, SignalScore]: ...

    def remember(self, scores: Mapping[bytes, SignalScore]) -> None: ...


def run_audit(
    name: str,
    reading: Reading,
    chunks: Sequence[Chunk],
    baseline: Sequence[Document] | None,
    agent: Agent,
    memory: Memory,
) -> Audit:
    passages = agent.passages(chunks, embedder=memory.embedder(agent.embedder))
    columns = _own_scores([one for one in agent.preset.signals if one.depends_on == "chunk"], passages, agent, memory)
    columns |= {one.name: one.score(passages) for one in agent.preset.signals if one.depends_on != "chunk"}
    names = [signal.name for signal in agent.preset.signals]
    changes = None
    if baseline is not None:
        changes = find_changes(baseline, reading.documents, chunks, agent.nli)
        columns[CHANGED_MEANING] = change_signal(changes, chunks).score(passages)
        names.append(CHANGED_MEANING)
    conflicts = tuple(
        FoundConflict(one, (one.first.of(chunks), one.second.of(chunks)))
        for one in sorted(agent.preset.conflicts(passages), key=lambda conflict: -conflict.score)
    )
    identities = {document.id: document.scope for document in reading.documents}
    points = _map(passages.vectors)
    rows = passages.nearest[0][:, :_NEIGHBOURS].tolist()
    cosines = passages.nearest[1][:, :_NEIGHBOURS].astype(float).round(4).tolist()
    audited = [
        AuditedChunk(
            ScoredChunk(chunk, tuple(columns[name][index] for name in names), passages.wholly_read[index]),
            identities[chunk.document],
            tuple(zip(rows[index], cosines[index], strict=True)),
            points[index],
        )
        for index, chunk in enumerate(chunks)
    ]
    documents = tuple(map(AuditedDocument.of, reading.documents))
    notes = (*reading.notes, *agent.notices)
    overview = Overview(
        name,
        agent.preset.name,
        agent.models,
        tuple(names),
        documents,
        conflicts,
        changes,
        reading.unread,
        notes,
        _groups(audited),
    )
    return Audit.of(overview, audited)


def _own_scores(
    signals: Sequence[Signal], passages: Passages, agent: Agent, memory: Memory
) -> dict[str, list[SignalScore]]:
    """Of the signals that depend on the chunk alone."""
    columns: dict[str, list[SignalScore]] = {signal.name: [] for signal in signals}
    for start in range(0, len(passages.chunks), _CHUNKS_A_STEP):
        with progress.as_one("Examining chunks", start, len(passages.chunks), "chunks"):
            chunks = passages.chunks[start : start + _CHUNKS_A_STEP]
            for signal in signals:
                keys = [_key(signal, chunk, agent) for chunk in chunks]
                scores = memory.recall(keys)
                if missing := {key: chunk for key, chunk in zip(keys, chunks, strict=True) if key not in scores}:
                    fresh = signal.score(passages.only(list(missing.values())))
                    scores |= dict(zip(missing, fresh, strict=True))
                    memory.remember({key: scores[key] for key in missing})
                columns[signal.name] += [scores[key] for key in keys]
    return columns


def _key(signal: Signal, chunk: Chunk, agent: Agent) -> bytes:
    hidden = [(*item.span, item.how) for item in chunk.hidden]
    return hashlib.sha256(
        repr(
            (agent.preset.name, agent.models, signal.name, signal.version, chunk.text, chunk.place.heading, hidden)
        ).encode()
    ).digest()


def _groups(chunks: Sequence[AuditedChunk]) -> tuple[tuple[int, ...], ...]:
    groups: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for number, chunk in enumerate(chunks):
        for signal in chunk.scored.signals:
            if signal.group is not None:
                groups[signal.name, signal.group].append(number)
    return tuple(map(tuple, groups.values()))


def _map(vectors: Vectors) -> list[tuple[float, float]]:
    """The first two principal components."""
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return [(x, y) for y, x in (centred @ axes[:, -2:]).astype(float).round(4).tolist()]
