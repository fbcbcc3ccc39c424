"""Texts with their vectors and their nearest others: worked out afresh for a few, and kept up to date for an audit."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trustworthy_rag import progress
from trustworthy_rag.models import workers
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole
from trustworthy_rag.retrieval.neighbour_index import KEY, Keys, NeighbourIndex, Slots
from trustworthy_rag.retrieval.vector_index import nearest_others

NEAREST = 24
_TEXTS_A_STEP = 256


class Neighbours(NamedTuple):
    vectors: Callable[[Slots], Vectors]  # of the texts at these positions
    rows: Slots  # for each text, the positions of the nearest others, the nearest first
    cosines: Vectors

    def cosine(self, one: int, other: int) -> float:
        return float(np.dot(*self.vectors(np.array([one, other]))))


def neighbours_among(vectors: Vectors) -> Neighbours:
    return Neighbours(vectors.__getitem__, *nearest_others(vectors, NEAREST))


def text_keys(texts: Sequence[str], embedder: Embedder) -> Keys:
    version = embedder.version
    return np.fromiter((hashlib.sha256(f"{version}\0{text}".encode()).digest() for text in texts), KEY, len(texts))


def stored_neighbours(file: Path, texts: Sequence[str], embedder: Embedder, label: str) -> Neighbours:
    """Only the texts that the file lacks are embedded. Copies of a text are indexed as one."""
    keys, firsts, which = np.unique(text_keys(texts, embedder), return_index=True, return_inverse=True)
    in_order, index, done = firsts.argsort(), NeighbourIndex(file, NEAREST), 0

    def embed(new: Slots) -> Vectors:
        nonlocal done
        steps, size = [], _TEXTS_A_STEP * workers.width()
        for start in range(0, len(new), size):
            some = [texts[at] for at in firsts[in_order[new[start : start + size]]].tolist()]
            with progress.as_one(label, done, len(keys), "texts"):
                steps.append(embed_whole(embedder, some))
            done += len(some)
        return np.concatenate(steps)

    slots = index.update(keys[in_order], embed)[in_order.argsort()][which]
    vectors = index.reader()
    return Neighbours(lambda at: vectors(slots[at]), *_with_copies(index, slots))


def _with_copies(index: NeighbourIndex, slots: Slots) -> tuple[Slots, Vectors]:
    """A text's own copies come first, and each neighbour stands for all of its copies."""
    width, members = min(NEAREST + 1, len(slots)), slots.argsort(kind="stable")
    counts = np.bincount(slots, minlength=len(index.keys) + 1)  # the last is for -1, which has none
    starts = counts.cumsum() - counts
    rows, cosines = np.empty((len(slots), width - 1), np.int32), np.empty((len(slots), width - 1), np.float32)
    for own in np.array_split(np.arange(len(slots)), len(slots) // 16_384 + 1):
        near = np.column_stack([slots[own], index.rows[slots[own]]])
        close = np.column_stack([np.ones(len(own)), index.cosines[slots[own]].clip(max=1)])
        taken = np.diff(counts[near].cumsum(axis=1).clip(max=width), axis=1, prepend=0).ravel()
        nth = np.arange(taken.sum()) - (taken.cumsum() - taken).repeat(taken)
        found = members[starts[near.ravel().repeat(taken)] + nth].reshape(-1, width)
        others = np.argsort(found == own[:, None], axis=1, kind="stable")[:, :-1]
        rows[own] = np.take_along_axis(found, others, 1)
        cosines[own] = np.take_along_axis(close.ravel().repeat(taken).reshape(-1, width), others, 1)
    return rows, cosines
