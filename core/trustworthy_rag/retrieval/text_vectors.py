"""Exact cosine search for one question at a time, over texts of which only a few change."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole

_BLOCK = 8192  # vectors; a new index copies only the last block of the earlier one
_LABEL = "Embedding chunks"


class TextVectors:
    """It never changes, so other threads may go on searching the `earlier` one, whose vectors it shares."""

    def __init__(self, texts: Sequence[str], embedder: Embedder, earlier: "TextVectors | None" = None) -> None:
        self._name = embedder.name
        self._blocks: list[Vectors] = []
        distinct, known = dict.fromkeys(texts), earlier._slots if earlier else {}
        self._slots: dict[str, int] = {text: known[text] for text in distinct if text in known}
        if earlier and 2 * len(self._slots) >= earlier._size:
            self._blocks += earlier._blocks
        elif earlier:  # most of it is unused
            kept = list(self._slots)
            for start in range(0, len(kept), _BLOCK):
                some = kept[start : start + _BLOCK]
                self._add(some, earlier._at([known[text] for text in some]))
        new = [text for text in distinct if text not in known]
        for start in range(0, len(new), _BLOCK):
            with progress.as_one(_LABEL, start, len(new), "texts") if len(new) > _BLOCK else nullcontext():
                some = new[start : start + _BLOCK]
                self._add(some, embed_whole(embedder, some, label=_LABEL))
        self._rows = np.fromiter(map(self._slots.__getitem__, texts), np.int64, len(texts))

    def nearest(self, query: Vectors, k: int) -> list[int]:
        """Up to k rows, the nearest first. Of two as near, the earlier comes first."""
        cosines = np.concatenate([self._dot(block, query) for block in self._blocks])[self._rows]
        k = min(k, len(cosines))
        rows = np.flatnonzero(cosines >= np.partition(cosines, -k)[-k])
        return list(rows[np.argsort(-cosines[rows], kind="stable")[:k]].tolist())

    def cosines(self, query: Vectors, rows: Sequence[int]) -> Vectors:
        return self._dot(self._at(self._rows[list(rows)].tolist()), query)

    @property
    def _size(self) -> int:
        return sum(map(len, self._blocks))

    def _at(self, slots: Sequence[int]) -> Vectors:
        return np.stack([self._blocks[slot // _BLOCK][slot % _BLOCK] for slot in slots])

    def _add(self, texts: Sequence[str], vectors: Vectors) -> None:
        self._check(vectors)
        self._slots.update(zip(texts, range(self._size, self._size + len(texts)), strict=True))
        if self._size % _BLOCK:
            vectors = np.concatenate([self._blocks.pop(), vectors])
        self._blocks += (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK))

    def _dot(self, vectors: Vectors, query: Vectors) -> Vectors:
        """Not by BLAS, whose last digits depend on where in the block a vector lies."""
        self._check(query)
        cosines: Vectors = np.einsum("ij,j->i", vectors, query[0])
        return cosines

    def _check(self, vectors: Vectors) -> None:
        if self._blocks and vectors.shape[1] != self._blocks[0].shape[1]:
            raise ModelError(f"{self._name} now gives vectors of another size: clear the stored vectors in Settings.")
