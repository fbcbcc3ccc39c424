"""The labels that an audit lists. They are not stored with a knowledge base's chunks, and are never retrieved."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from trustworthy_rag.audit.corpus import unwrapped
from trustworthy_rag.audit.evidence import AuditedChunk
from trustworthy_rag.audit.examining import Examiner
from trustworthy_rag.evidence.chunks import ScoredChunk
from trustworthy_rag.pipeline.labels import in_place, not_run
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.document import Chunk, Document, numbers_by_document
from trustworthy_rag.text.labels import of_documents, parts_of
from trustworthy_rag.verdict.result import WORTH_SHOWING


def with_labels(
    audited: Sequence[AuditedChunk], documents: Sequence[Document], examiner: Examiner
) -> Sequence[AuditedChunk]:
    """The chunks of the documents' text, then those of the labels that show something more."""

    @cache
    def marked_in(document: str, least: float) -> str:
        return " ".join(words for at in numbers[document] for words in _marked(audited[at].scored, least))

    preset, passages, size = examiner.preset, examiner.passages, len(audited)
    found: dict[int, AuditedChunk] = {}  # those that are altered, and those that are added
    chunks, numbers = passages.chunks, numbers_by_document(passages.chunks)
    partly_checked = {chunks[at].document for at, read in enumerate(passages.wholly_read) if not read}
    labels = Spool(Chunk, of_documents(documents, passages.embedder.count_tokens, passages.embedder.max_tokens))
    for label in examiner.labels_worth_showing(labels):
        own = numbers[document := label.chunk.document]
        if parts := parts_of(label.chunk):
            first = bisect_right(own, parts[0].start, key=lambda at: chunks[at].span.end)
            for at in own[first : bisect_left(own, parts[-1].end, key=lambda at: chunks[at].start)]:
                one = found.get(at) or audited[at]
                found[at] = replace(one, scored=in_place(one.scored, label))
            continue
        least = preset.profile.poison_threshold if _marked(label, preset.profile.poison_threshold) else WORTH_SHOWING
        told = all(words in marked_in(document, least) for words in _marked(label, least))
        if not told or not (label.readable or document in partly_checked):
            others = (not_run(signal.name) for signal in audited[0].scored.signals[len(label.signals) :])
            scored = replace(label, signals=(*label.signals, *others))
            # On the map it lies on its document's first chunk. A table's own labels have none.
            beside = audited[own[0]] if own else AuditedChunk(scored, document)
            found[size], size = replace(beside, scored=scored, neighbours=()), size + 1
    return Mapped(lambda at: found.get(at) or audited[at], range(size))


def _marked(chunk: ScoredChunk, least: float) -> list[str]:
    strong = (signal for signal in chunk.signals if signal.score and signal.score >= least)
    whole = [(0, len(chunk.chunk.text))]
    return [unwrapped(chunk.chunk.text[start:end]) for signal in strong for start, end in signal.spans or whole]
