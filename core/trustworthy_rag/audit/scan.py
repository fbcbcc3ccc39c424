"""Runs a preset's signals over every chunk of a knowledge base."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.audit.changes.change import NOTABLE
from trustworthy_rag.audit.changes.scoring import change_signal, find_changes
from trustworthy_rag.audit.copies import find_copies
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.decisions.served import labels_to_check, quarantined_chunks
from trustworthy_rag.audit.evidence import (
    Audit,
    AuditedChunk,
    AuditedDocument,
    FoundChange,
    FoundConflict,
    Overview,
)
from trustworthy_rag.audit.examining import Examiner
from trustworthy_rag.audit.labels import with_labels
from trustworthy_rag.audit.links import graded_doubts, list_links
from trustworthy_rag.audit.stake import stakes
from trustworthy_rag.conflicts.detection import JudgedPair, judged_pairs
from trustworthy_rag.conflicts.judging import SHOWN
from trustworthy_rag.evidence.chunks import Conflict, ScoredChunk, SignalScore
from trustworthy_rag.evidence.opinions import is_uncertain
from trustworthy_rag.fraud.replaced import replaced_chunks
from trustworthy_rag.fraud.survey import survey
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.score_cache import Cache
from trustworthy_rag.retrieval.outline import outline
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.signals.fraud import SIGNAL as FRAUD
from trustworthy_rag.signals.fraud import fraud_signal
from trustworthy_rag.signals.tagged import LIKELY
from trustworthy_rag.spool import Mapped
from trustworthy_rag.text.document import Chunk, Document

_NEIGHBOURS = 3
_FOR_THE_AXES = 4096  # chunks


def run_audit(
    name: str,
    reading: Reading,
    chunks: Sequence[Chunk],
    baseline: Sequence[Document] | None,
    evaluator: Evaluator,
    cache: Cache,
    decisions: Decisions,
    index_folder: Path,
) -> Audit:
    identities = {document.id: document.scope for document in reading.documents}
    labels = labels_to_check(reading.documents, decisions, evaluator.embedder)
    quarantined = quarantined_chunks(chunks, Mapped(lambda one: identities[one.document], chunks), decisions, labels)
    surveyed = survey(chunks, baseline, decisions.usual, quarantined=quarantined)
    if not evaluator.preset.published:
        evaluator = evaluator.with_signals([fraud_signal(surveyed)])
    passages = evaluator.passages(chunks, embedder=cache.embedder(evaluator.embedder), outliner=outline)
    passages.index_folder = index_folder
    examiner = Examiner(evaluator.preset, passages, cache)
    columns = examiner.columns()
    columns |= {one.name: one.score(passages) for one in evaluator.preset.signals if one.depends_on != "chunk"}
    columns = {one.name: one.revise(passages, columns[one.name]) for one in evaluator.preset.signals}
    graded = graded_doubts(surveyed, columns.get(FRAUD.name))
    names = [signal.name for signal in evaluator.preset.signals]
    changes = None
    if baseline is not None:
        changes = _with_stakes(find_changes(baseline, reading.documents, chunks, evaluator.judge), passages.embedder)
        columns[CHANGED_MEANING] = change_signal(changes, chunks).score(passages)
        names.append(CHANGED_MEANING)
    opposed = sorted(evaluator.preset.conflicts(passages), key=lambda conflict: -conflict.score)
    judged = () if evaluator.preset.published else passages.once(judged_pairs)
    uncertain = [one for one in judged if is_uncertain(one.conflict.score, SHOWN)]
    conflicts = _found(opposed, uncertain, passages)
    scores = [columns[name] for name in names]
    audited = with_labels(_audited(passages, scores, identities), reading.documents, examiner)
    documents = tuple(map(AuditedDocument.of, reading.documents))
    notes = (*reading.notes, *evaluator.notices)
    overview = Overview(
        name,
        evaluator.preset.name,
        evaluator.models,
        tuple(names),
        documents,
        conflicts,
        changes,
        reading.unread,
        notes,
        _groups(scores),
        links=list_links(surveyed.directory, graded),
        marked_usual=decisions.usual,
        replaced=replaced_chunks([doubt for doubt, score in graded if score >= LIKELY], surveyed.directory),
        near_conflicts=_found([one for one, _ in uncertain if one.score < SHOWN], uncertain, passages),
        copies=tuple(find_copies(opposed, reading.documents, chunks)),
    )
    return Audit.of(overview, audited)


def _audited(
    passages: Passages, columns: Sequence[Sequence[SignalScore]], identities: Mapping[str, str]
) -> Sequence[AuditedChunk]:
    chunks, read, points = passages.chunks, passages.wholly_read, _map(passages)
    rows = passages.nearest[0][:, :_NEIGHBOURS].copy()
    cosines = passages.nearest[1][:, :_NEIGHBOURS].astype(float).round(4)

    def audited(at: int) -> AuditedChunk:
        scored = ScoredChunk(chunks[at], tuple(column[at] for column in columns), read[at])
        neighbours = tuple(zip(rows[at].tolist(), cosines[at].tolist(), strict=True))
        return AuditedChunk(scored, identities[scored.chunk.document], neighbours, tuple(points[at].tolist()))

    return Mapped(audited, range(len(chunks)))


def _found(
    conflicts: Sequence[Conflict], uncertain: Sequence[JudgedPair], passages: Passages
) -> tuple[FoundConflict, ...]:
    scoped = {(one.first, one.second): its for one, its in uncertain}
    sentences = [(one.first.of(passages.chunks), one.second.of(passages.chunks)) for one in conflicts]
    scopes = (scoped.get((one.first, one.second)) for one in conflicts)
    return tuple(map(FoundConflict, conflicts, sentences, stakes(sentences, passages.embedder), scopes))


def _with_stakes(changes: Sequence[FoundChange], embedder: Embedder) -> tuple[FoundChange, ...]:
    """Nothing is at stake in a rewording, and a whole new document has no one stake. A cell is read with its name."""
    grave = [one.change for one in changes if one.change.severity > NOTABLE]
    pairs = [(f"{one.field} {one.before}".strip(), f"{one.field} {one.after}".strip()) for one in grave]
    found = dict(zip(grave, stakes(pairs, embedder, edits=True), strict=True))
    return tuple(replace(one, stake=found.get(one.change, "")) for one in changes)


def _groups(columns: Sequence[Sequence[SignalScore]]) -> tuple[tuple[int, ...], ...]:
    groups: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for number, signals in enumerate(zip(*columns, strict=True)):
        for signal in signals:
            if signal.group is not None:
                groups[signal.name, signal.group].append(number)
    return tuple(map(tuple, groups.values()))


def _map(passages: Passages) -> NDArray[np.float64]:
    """The first two principal components of a sample. It is drawn by content, so an edit hardly moves the map."""
    vectors, size = passages.neighbours.vectors, len(passages.chunks)
    sample = vectors(np.sort(passages.keys.argsort()[:_FOR_THE_AXES]))
    centre = sample.mean(axis=0)
    axes = np.linalg.eigh((sample - centre).T @ (sample - centre))[1][:, -2:]
    steps = [vectors(some) @ axes for some in np.array_split(np.arange(size), size // _FOR_THE_AXES + 1)]
    return np.asarray(np.concatenate(steps) - centre @ axes, float).round(4)[:, ::-1]
