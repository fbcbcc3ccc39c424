"""Vectors and signal scores, kept by content and by the model that made them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from trustworthy_rag.errors import ModelError
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.models.embedding import Embedder, Vectors
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.database import Database


class ByteCache(ABC):
    @abstractmethod
    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]: ...

    @abstractmethod
    def put(self, values: Mapping[bytes, bytes]) -> None: ...

    def embedder(self, embedder: Embedder) -> Embedder:
        return _CachedEmbedder(embedder, self)

    def scores(self, keys: Sequence[bytes]) -> dict[bytes, SignalScore]:
        return {key: serialization.load(SignalScore, value) for key, value in self.get(keys).items()}

    def put_scores(self, scores: Mapping[bytes, SignalScore]) -> None:
        self.put({key: serialization.dump(score).encode() for key, score in scores.items()})


class SqliteCache(ByteCache):
    """What it stores for a knowledge base goes when that is deleted."""

    def __init__(self, database: Database, base: int | None = None, *, keeps: bool = True) -> None:
        self._database = database
        self._base = base
        self._keeps = keeps

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self._database.reading() as db:
            query = "SELECT key, value FROM remembered WHERE key = ?"
            return dict(row for key in keys for row in db.execute(query, (key,)))

    def put(self, values: Mapping[bytes, bytes]) -> None:
        if not self._keeps or not values:
            return
        with self._database.writing() as db:
            rows = [(key, self._base, value) for key, value in values.items()]
            db.executemany("INSERT OR IGNORE INTO remembered VALUES (?, ?, ?)", rows)

    def clear(self) -> None:
        self._database.change("DELETE FROM remembered")


class _CachedEmbedder:
    def __init__(self, embedder: Embedder, cache: ByteCache) -> None:
        self._embedder = embedder
        self._cache = cache
        self.name = embedder.name

    @property
    def version(self) -> str | None:
        return self._embedder.version

    @property
    def max_tokens(self) -> int:
        return self._embedder.max_tokens

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._embedder.count_tokens(texts)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        if query or not texts or self.version is None:
            return self._embedder.embed(texts, query=query)
        keys = [hashlib.sha256(f"{self.version}\0{text}".encode()).digest() for text in texts]
        found = self._cache.get(keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            vectors = self._embedder.embed(list(missing.values())).astype("<f4")
            fresh = {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
            self._cache.put(fresh)
            found |= fresh
        if len(set(map(len, found.values()))) > 1:
            raise ModelError(f"{self.name} now gives vectors of another size: clear the stored vectors in Settings.")
        return np.stack([np.frombuffer(found[key], "<f4") for key in keys])
