"""The labels that an audit lists. They are not stored with a knowledge base's chunks, and are never retrieved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trustworthy_rag.audit.corpus import unwrapped
from trustworthy_rag.audit.evidence import AuditedChunk
from trustworthy_rag.evidence.chunks import ScoredChunk, SignalScore
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.labels import not_run, worth_showing
from trustworthy_rag.pipeline.score_cache import Cache, chunk_scores
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.labels import of_documents


def audit_labels(
    documents: Sequence[Document],
    audited: Sequence[AuditedChunk],
    passages: Passages,
    evaluator: Evaluator,
    cache: Cache,
) -> Iterator[AuditedChunk]:
    """`audited` are the chunks of the documents' text. On the map, a label lies on the first of its document."""

    def score(signal: Signal, some: Passages) -> list[SignalScore]:
        cached = signal.depends_on == "chunk"
        return chunk_scores(signal, some, evaluator.preset.name, cache) if cached else signal.score(some)

    signals, embedder = evaluator.preset.signals, evaluator.embedder
    chunks = list(of_documents(documents, embedder.count_tokens, embedder.max_tokens))
    of_document: defaultdict[str, list[AuditedChunk]] = defaultdict(list)
    for one in audited:
        of_document[one.scored.chunk.document].append(one)
    others = tuple(not_run(signal.name) for signal in audited[0].scored.signals[len(signals) :])
    for label in worth_showing(chunks, signals, passages, score):
        own = of_document[label.chunk.document]
        if not _is_told(label, [one.scored for one in own], evaluator.preset.profile.poison_threshold):
            scored = replace(label, signals=(*label.signals, *others))
            yield replace(own[0], scored=scored, neighbours=()) if own else AuditedChunk(scored, label.chunk.document)


def _is_told(label: ScoredChunk, own: Sequence[ScoredChunk], threshold: float) -> bool:
    """Whether its document's chunks already show all that it would: the same words, or an unread language."""
    if not label.readable and all(chunk.readable for chunk in own):
        return False
    score = max(signal.score or 0 for signal in label.signals)
    theirs = " ".join(words for chunk in own for words in _marked(chunk, min(score, threshold)))
    return all(words in theirs for words in _marked(label, min(score, threshold)))


def _marked(chunk: ScoredChunk, least: float) -> list[str]:
    strong = (signal for signal in chunk.signals if signal.score and signal.score >= least)
    return [unwrapped(span.of(chunk.chunk.text)) for signal in strong for span in signal.spans]
