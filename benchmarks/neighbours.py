"""Each vector's nearest others, among up to a million. The vectors are real embeddings, each perturbed by another."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.setting import peak_memory, seconds
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.embedding import Vectors, embed_whole
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.neighbour_index import EXACT_UP_TO, KEY, NeighbourIndex, Slots
from trustworthy_rag.retrieval.neighbours import NEAREST
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.workspace.workspace import Workspace

_SHIFT = 0.5  # leaves a cosine of about 0.9 with the real embedding
_CHECKED, _EDITED = 1_000, 1_000


def perturbed(real: Vectors, numbers: Slots) -> Vectors:
    rounds, own = np.divmod(numbers, len(real))
    vectors: Vectors = real[own] + _SHIFT * real[(own + 7919 * (rounds + 1) + own * own) % len(real)]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)  # type: ignore[no-any-return]


def measure(vectors: Callable[[Slots], Vectors], size: int, exact_up_to: int = EXACT_UP_TO) -> float:
    """The time to index them all, find all their neighbours and store both."""

    def update(first: int) -> NeighbourIndex:
        index = NeighbourIndex(Path(folder, "index"), NEAREST, exact_up_to)
        index.update(np.arange(first, first + size).astype(KEY), lambda new: vectors(new + first))
        return index

    with tempfile.TemporaryDirectory() as folder:
        taken = seconds(partial(update, 0))
        recall = _recall(update(0), vectors, size)
        again = seconds(partial(update, _EDITED))
    kind = "exact" if size <= exact_up_to else "HNSW"
    print(
        f"{size:>9,} {kind:5} {taken:6.1f} s, {recall:.1%} of the true neighbours; "
        f"{again:.1f} s after {_EDITED:,} were replaced; {peak_memory()} so far",
        flush=True,
    )
    return taken


def _recall(index: NeighbourIndex, vectors: Callable[[Slots], Vectors], size: int) -> float:
    asked = np.random.default_rng(0).choice(size, _CHECKED, replace=False)
    ours, best = vectors(asked), np.zeros((_CHECKED, 0), np.float32)
    for some in np.array_split(np.arange(size), size // 20_000 + 1):
        cosines = np.where(asked[:, None] == some, -1, ours @ vectors(some).T)
        best = np.partition(np.hstack([best, cosines]), -NEAREST, axis=1)[:, -NEAREST:]
    found = np.array([vectors(rows.astype(int)) @ own for own, rows in zip(ours, index.rows[asked], strict=True)])
    return float((found >= best.min(axis=1, keepdims=True) - 1e-6).mean())


def run(*folders: Path) -> None:
    texts = (span.of(one.text) for one in read_paths(folders).documents for span in split_sentences(one.text))
    embedder = Workspace().cache().embedder(Engine(Settings()).evaluator.embedder)
    real = embed_whole(embedder, list(dict.fromkeys(texts)))
    print(f"the embeddings of {len(real):,} real sentences:")
    for exact_up_to in (len(real), 0):
        measure(lambda numbers: real[numbers % len(real)], len(real), exact_up_to)
    print("perturbed:")
    for exact_up_to in (EXACT_UP_TO, 0):
        measure(partial(perturbed, real), EXACT_UP_TO, exact_up_to)
    small, large = (measure(partial(perturbed, real), size) for size in (100_000, 1_000_000))
    print(f"ten times the vectors take {large / small:.1f} times as long")
