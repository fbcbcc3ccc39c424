"""Exact cosine search with FAISS."""

import sys

from trustworthy_rag import progress
from trustworthy_rag.models.embedding import Vectors

_QUERIES_AT_ONCE = 2048


class VectorIndex:
    def __init__(self, vectors: Vectors) -> None:
        import faiss

        if sys.platform == "darwin":
            faiss.omp_set_num_threads(1)  # its OpenMP threads crash beside torch's
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def search(self, queries: Vectors, k: int) -> list[list[tuple[int, float]]]:
        """For each query, up to k rows with their cosines, the nearest first."""
        found = []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            if len(queries) > _QUERIES_AT_ONCE:
                progress.report("Finding neighbours", start, len(queries), "texts")
            # Asked for more than it holds, FAISS pads with row -1.
            cosines, rows = self._index.search(queries[start : start + _QUERIES_AT_ONCE], min(k, self._index.ntotal))
            found += [list(zip(*one, strict=True)) for one in zip(rows.tolist(), cosines.tolist(), strict=True)]
        return found
