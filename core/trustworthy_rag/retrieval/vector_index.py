"""Exact cosine search with FAISS."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag import progress
from trustworthy_rag.models.embedding import Vectors

_QUERIES_AT_ONCE = 2048


def load_faiss() -> Any:
    import faiss

    if sys.platform == "darwin":
        faiss.omp_set_num_threads(1)  # its OpenMP threads crash beside torch's
    return faiss


class VectorIndex:
    def __init__(self, vectors: Vectors) -> None:
        self._index = load_faiss().IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)
        self.width = vectors.shape[1]

    def cosines(self, query: Vectors, rows: Sequence[int]) -> Vectors:
        cosines: Vectors = self._index.reconstruct_batch(np.array(rows, np.int64)) @ query[0]
        return cosines

    def search(self, queries: Vectors, k: int) -> tuple[NDArray[np.int64], Vectors]:
        """For each query, up to k rows and their cosines, the nearest first."""
        steps = []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            if len(queries) > _QUERIES_AT_ONCE:
                progress.report("Finding neighbours", start, len(queries), "texts")
            # Asked for more than it holds, FAISS pads with row -1.
            steps.append(self._index.search(queries[start : start + _QUERIES_AT_ONCE], min(k, self._index.ntotal)))
        return np.concatenate([rows for _, rows in steps]), np.concatenate([cosines for cosines, _ in steps])


def nearest_others(vectors: Vectors, k: int) -> tuple[NDArray[np.int64], Vectors]:
    """As `search`, for each of the vectors among the rest."""
    rows, cosines = VectorIndex(vectors).search(vectors, k + 1)
    # Among copies, a vector need not come first in its own list, or be in it at all.
    order = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)
