"""Vectors with each one's nearest others, kept in a file and brought up to date for what was added and removed."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.models.embedding import Vectors
from trustworthy_rag.retrieval.vector_index import load_faiss

Slots = NDArray[np.integer]
Keys = NDArray[np.bytes_]
Pairs = tuple[Slots, Slots, Vectors]  # two slots, and their cosine

KEY = np.dtype("S16")
EXACT_UP_TO = 50_000  # vectors; docs/benchmarks.md has the measurement
_LINKS, _BREADTH_TO_ADD, _BREADTH_TO_SEARCH = 16, 64, 64  # HNSW's M, efConstruction and efSearch
_MOST_REMOVED = 0.25  # of the slots; HNSW cannot delete, so the index is then built afresh
# Multiples of 1/2048 fit a 16-bit float, and their dot products are exact in 32 bits, in any order of summing. So a
# cosine is the same whichever batch it was worked out in. It moves by about 0.0002.
_GRID = 2048
_VECTORS_A_STEP, _SCORES_A_STEP = 16_384, 1 << 24
_REGIONS = 1024
_ARRAYS = ("keys", "alive", "rows", "cosines")


class NeighbourIndex:
    """Each vector keeps its slot. While the search is exact, any series of updates gives what one would give."""

    keys: Keys
    alive: NDArray[np.bool_]
    rows: Slots  # the nearest first, and of two as near, the one with the lower key; -1 where there are too few
    cosines: Vectors
    _index: Any

    def __init__(self, file: Path, k: int, exact_up_to: int = EXACT_UP_TO) -> None:
        self._file, self._k, self._exact_up_to = file, k, exact_up_to
        self._faiss = load_faiss()
        self.searched = 0  # vectors whose neighbours the last update looked for
        self._clear()
        try:
            self._load()
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            self._clear()  # it is missing or damaged

    def update(self, keys: Keys, embed: Callable[[Slots], Vectors]) -> Slots:
        """Makes it hold these distinct keys, and returns their slots. `embed` is given the positions of new ones."""
        exact, slots = len(keys) <= self._exact_up_to, self._slots(keys)
        unused = len(self.keys) - (slots >= 0).sum()
        if exact != self._is_exact or unused > _MOST_REMOVED * (len(keys) + unused):
            self._clear()
            slots = self._slots(keys)
        new = np.flatnonzero(slots < 0)
        slots[new] = len(self.keys) + np.arange(len(new))
        offers: list[Pairs] = []
        for some in _steps(new, _VECTORS_A_STEP):
            vectors = (np.round(embed(some) * _GRID) / _GRID).astype(np.float32)
            if not self._is_exact and len(self.keys):
                # Before they are added: many near copies would be each other's nearest, and meet no older vector.
                offers.append(self._search(vectors, slots[some]))
            self._add(vectors, exact=exact)
        self.keys = np.concatenate([self.keys, keys[new]])
        was, self.alive = np.pad(self.alive, (0, len(new))), np.zeros(len(self.keys), bool)
        self.alive[slots], self.searched = True, 0
        if (was != self.alive).any():
            self._find_neighbours(was, offers)
            self._save()
        return slots

    def vectors(self, slots: Slots) -> Vectors:
        return self.reader()(slots)

    def reader(self) -> Callable[[Slots], Vectors]:
        """As `vectors`, for one who would not keep the keys and the neighbours in memory."""
        index = self._index
        return lambda slots: index.reconstruct_batch(slots.astype(np.int64))

    def _clear(self) -> None:
        self._index, self._is_exact = None, True
        self.keys, self.alive = np.zeros(0, KEY), np.zeros(0, bool)
        self.rows, self.cosines = np.zeros((0, self._k), np.int32), np.zeros((0, self._k), np.float32)

    def _slots(self, keys: Keys) -> Slots:
        if not len(self.keys):
            return np.full(len(keys), -1)
        order = self.keys.argsort()
        slots = order[self.keys.searchsorted(keys, sorter=order).clip(max=len(order) - 1)]
        return np.where(self.keys[slots] == keys, slots, -1)

    def _add(self, vectors: Vectors, *, exact: bool) -> None:
        if self._index is None:
            faiss, name = self._faiss, "SQfp16" if exact else f"HNSW{_LINKS},SQfp16"
            self._index, self._is_exact = faiss.index_factory(vectors.shape[1], name, faiss.METRIC_INNER_PRODUCT), exact
            if not exact:
                self._index.hnsw.efConstruction = _BREADTH_TO_ADD
        self._index.add(vectors)

    def _find_neighbours(self, was_alive: NDArray[np.bool_], offers: Sequence[Pairs]) -> None:
        """Of the new vectors, and of those that lost one. Each is also offered to those that it lies near."""
        grown = ((0, len(self.keys) - len(self.rows)), (0, 0))
        self.rows, self.cosines = np.pad(self.rows, grown), np.pad(self.cosines, grown)
        settled = was_alive & self.alive & np.append(self.alive, True)[self.rows].all(axis=1)
        self.rows[~settled], self.cosines[~settled] = -1, -np.inf
        wanted, rank = np.flatnonzero(self.alive & ~settled), self.keys.argsort().argsort()
        self.searched = len(wanted)
        for new, old, cosines in offers:
            self._merge(old[settled[old]], new[settled[old]], cosines[settled[old]], rank)
        if not self._is_exact:
            for pairs in self._approximate(wanted):
                self._merge(*pairs, rank)
            wanted = wanted[self.rows[wanted, -1] < 0]  # the graph led to too few
        for pairs in self._exact(wanted, settled):
            self._merge(*pairs, rank)

    def _exact(self, wanted: Slots, settled: NDArray[np.bool_]) -> Iterator[Pairs]:
        for others in _steps(np.flatnonzero(self.alive) if len(wanted) else wanted, EXACT_UP_TO):
            theirs, k = self.vectors(others), min(self._k + 1, len(others))
            for own in _steps(wanted, _SCORES_A_STEP // len(others), "Finding neighbours"):
                scores = self.vectors(own) @ theirs.T
                ours, at = np.nonzero(scores >= np.partition(scores, -k, axis=1)[:, [-k]])
                yield own[ours], others[at], scores[ours, at]
                if settled.any():
                    ours, at = np.nonzero(scores >= np.where(settled[others], self.cosines[others, -1], np.inf))
                    yield others[at], own[ours], scores[ours, at]

    def _search(self, vectors: Vectors, slots: Slots) -> Pairs:
        """In the graph, among the vectors that `alive` marks."""
        faiss, bits = self._faiss, np.packbits(self.alive, bitorder="little")
        everything = len(self.alive) == self._index.ntotal and self.alive.all()
        alive = None if everything else faiss.IDSelectorBitmap(bits)
        parameters = faiss.SearchParametersHNSW(efSearch=_BREADTH_TO_SEARCH, sel=alive)
        cosines, rows = self._index.search(vectors, self._k + 1, params=parameters)
        ours, at = np.nonzero(rows >= 0)
        return slots[ours], rows[ours, at], cosines[ours, at]

    def _approximate(self, wanted: Slots) -> Iterator[Pairs]:
        for own in _steps(self._by_region(wanted), _VECTORS_A_STEP, "Finding neighbours"):
            yield self._search(self.vectors(own), own)
        for own in _steps(wanted, _VECTORS_A_STEP):
            rows, cosines = self.rows[own], self.cosines[own]
            ours, at = np.nonzero((rows >= 0) & (cosines > self.cosines[rows, -1]))
            yield rows[ours, at], own[ours], cosines[ours, at]

    def _by_region(self, slots: Slots) -> Slots:
        """Searches that follow each other then read the same vectors, which are still in the processor's cache."""
        if len(slots) <= _VECTORS_A_STEP:
            return slots
        centres = self.vectors(np.random.default_rng(0).choice(slots, _REGIONS))
        regions = [(self.vectors(some) @ centres.T).argmax(axis=1) for some in _steps(slots, _VECTORS_A_STEP)]
        return slots[np.concatenate(regions).argsort(kind="stable")]

    def _merge(self, own: Slots, other: Slots, cosines: Vectors, rank: Slots) -> None:
        """Each `other` joins the row of its `own`, if it is near enough."""
        apart = (own != other) & (self.rows[own] != other[:, None]).all(axis=1)
        touched = np.unique(own[apart])
        row, column = np.nonzero(self.rows[touched] >= 0)
        own = np.append(own[apart], touched[row])
        other = np.append(other[apart], self.rows[touched[row], column])
        cosines = np.append(cosines[apart], self.cosines[touched[row], column])
        order = np.lexsort((rank[other], -cosines, own))
        place = np.arange(len(own)) - own[order].searchsorted(own[order])
        order, place = order[place < self._k], place[place < self._k]
        self.rows[own[order], place], self.cosines[own[order], place] = other[order], cosines[order]

    def _load(self) -> None:
        with zipfile.ZipFile(self._file) as stored:
            if stored.testzip():  # before FAISS reads any of it
                raise ValueError
            with stored.open("faiss") as member:
                self._index = self._faiss.read_index(self._faiss.PyCallbackIOReader(member.read))
            self.keys, self.alive, self.rows, self.cosines = (np.load(stored.open(name)) for name in _ARRAYS)
        self._is_exact = not hasattr(self._index, "hnsw")
        if self.rows.shape != (self._index.ntotal, self._k):
            raise ValueError

    def _save(self) -> None:
        draft = self._file.with_suffix(".draft")
        try:
            with FileLock(self._file.with_suffix(".lock")):
                with zipfile.ZipFile(draft, "w") as stored:
                    with stored.open("faiss", "w", force_zip64=True) as member:
                        self._faiss.write_index(self._index, self._faiss.PyCallbackIOWriter(member.write))
                    for name in _ARRAYS:
                        with stored.open(name, "w", force_zip64=True) as member:
                            np.save(member, getattr(self, name))
                draft.replace(self._file)
        except OSError as error:
            raise InputError(f"{self._file} cannot be written ({error.strerror}): check the disk.") from error


def _steps(slots: Slots, size: int, label: str = "") -> Iterator[Slots]:
    for start in range(0, len(slots), size):
        if label and len(slots) > size:
            progress.report(label, start, len(slots), "texts")
        yield slots[start : start + size]
