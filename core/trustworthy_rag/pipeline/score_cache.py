"""The scores of signals that depend on the chunk alone, kept by content so that none is worked out twice."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Protocol

from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.ingest.file_kinds import is_code
from trustworthy_rag.models import fitted
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.retrieval.blocks import is_wrapped
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.document import Chunk


class Cache(Protocol):
    """Vectors and scores that were worked out before. The workspace has the one that stores them."""

    def embedder(self, embedder: Embedder) -> Embedder: ...

    def scores(self, keys: Sequence[bytes]) -> dict[bytes, SignalScore]: ...

    def put_scores(self, scores: Mapping[bytes, SignalScore]) -> None: ...


def cache_key(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()


def chunk_content(chunk: Chunk) -> tuple[object, ...]:
    """All of a chunk that those signals read."""
    kind = "code" if is_code(chunk.place.file) else is_wrapped(chunk)
    return chunk.before, chunk.text, chunk.place.heading, chunk.hidden, chunk.starts, kind


def chunk_scores(signal: Signal, passages: Passages, preset: str, cache: Cache) -> list[SignalScore]:
    made_by = (preset, passages.embedder.name, passages.nli.name, fitted.fingerprint(), signal.name, signal.version)
    keys = [cache_key(made_by, *chunk_content(one)) for one in passages.chunks]
    scores = cache.scores(keys)
    if missing := {key: at for at, key in enumerate(keys) if key not in scores}:
        some = passages if len(missing) == len(keys) else passages.at(tuple(missing.values()))
        scores |= dict(zip(missing, signal.score(some), strict=True))
        cache.put_scores({key: scores[key] for key in missing})
    return [scores[key] for key in keys]
