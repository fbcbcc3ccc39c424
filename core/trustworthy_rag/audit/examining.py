"""The signals that depend on a chunk alone, run over a knowledge base's chunks and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from trustworthy_rag.evidence.chunks import ScoredChunk, SignalScore
from trustworthy_rag.lazy import lazy
from trustworthy_rag.memo import Task
from trustworthy_rag.pipeline.labels import worth_showing
from trustworthy_rag.pipeline.presets import Preset
from trustworthy_rag.pipeline.score_cache import Cache, chunk_content, chunk_scores
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.document import Chunk

Scores = tuple[SignalScore, ...]


@dataclass(frozen=True)
class Examiner:
    preset: Preset
    passages: Passages
    cache: Cache

    @lazy
    def signals(self) -> list[Signal]:
        return [one for one in self.preset.signals if one.depends_on == "chunk"]

    @lazy
    def version(self) -> object:
        return self.preset.name, self.passages.version, [one.name for one in self.preset.signals]

    def columns(self) -> dict[str, list[SignalScore]]:
        columns: dict[str, list[SignalScore]] = {one.name: [] for one in self.signals}
        shared = lru_cache(10_000)(lambda score: score)  # most scores are alike, and are held in memory once
        for scores in _CHUNKS(self.passages.chunks, self):
            for score in scores:
                columns[score.name].append(shared(score))
        return columns

    def labels_worth_showing(self, labels: Sequence[Chunk]) -> Iterator[ScoredChunk]:
        found = zip(labels, _LABELS(labels, self), strict=True)
        return (ScoredChunk(label, *shown) for label, shown in found if shown)

    def score(self, signal: Signal, some: Passages) -> list[SignalScore]:
        return chunk_scores(signal, some, self.preset.name, self.cache)


def _chunks(chunks: Sequence[Chunk], examiner: Examiner) -> list[Scores]:
    some = examiner.passages.only(chunks)
    return list(zip(*(examiner.score(signal, some) for signal in examiner.signals), strict=True))


def _labels(labels: Sequence[Chunk], examiner: Examiner) -> list[tuple[Scores, bool] | None]:
    shown = worth_showing(labels, examiner.preset.signals, examiner.passages, examiner.score)
    found = {id(one.chunk): (one.signals, one.readable) for one in shown}
    return [found.get(id(label)) for label in labels]


_CHUNKS = Task(_chunks, "Examining chunks", "chunks", 128, lambda chunk, _: chunk_content(chunk))
_LABELS = Task(_labels, "Examining metadata", "chunks", 256, lambda label, _: (label.text, label.hidden))
