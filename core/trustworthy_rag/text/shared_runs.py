"""Finds the runs of characters that a text shares with any of many others, from seeds that are then extended."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.text.document import Span
from trustworthy_rag.text.letters import code_points

_BETWEEN = "\n"  # lies between the texts, and in none
_BLOCK = 1 << 20  # characters hashed at a time
_MOST_SHORT = 100  # places of a text that is too short for the index


class Run(NamedTuple):
    text: int  # which of the indexed ones
    there: Span
    here: Span


class RunIndex:
    """It finds every run of 3 × `step` - 1 characters or more, and takes 8 bytes for each `step` characters."""

    def __init__(self, texts: Sequence[str], step: int) -> None:
        self._step, self._shortest = step, 3 * step - 1
        self._all = _BETWEEN.join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        size = _BLOCK * step
        blocks = (self._all[at : at + size + step] for at in range(0, len(self._all) + 1, size))
        hashes = np.concatenate([self._hashes(block, step) for block in blocks])
        self._order = hashes.argsort(kind="stable").astype(np.uint32)
        self._sorted = hashes[self._order]

    def places(self, text: str) -> Iterator[Run]:
        """Where all of it stands."""
        if len(text) < self._shortest:
            starts = list(islice(self._scanned(text), _MOST_SHORT))
        else:
            # Of any `step` seeds in a row, one is indexed at each place. The rarest such row is taken.
            first, last = self._seeds(text)
            row = int(np.convolve(last - first, np.ones(self._step, int), "valid").argmin())
            seeds = ((at, self._order[first[at] : last[at]].tolist()) for at in range(row, row + self._step))
            starts = sorted(seed * self._step - at for at, its in seeds for seed in its)
        whole = Span(0, len(text))
        return (self._run(start, whole) for start in starts if start >= 0 and self._all.startswith(text, start))

    def runs(self, text: str, most: int | None = None) -> list[Run]:
        """Each as long as it can be. Of a seed that stands in very many places, `most` are followed."""
        first, last = self._seeds(text)
        reached: dict[int, int] = {}  # by how far a run is shifted, where in `text` it ends
        found = []
        hits = np.flatnonzero(last > first)
        for at, low, high in zip(hits.tolist(), first[hits].tolist(), last[hits].tolist(), strict=True):
            for seed in self._order[low : min(high, low + most) if most else high].tolist():
                if reached.get(shift := seed * self._step - at, 0) <= at:
                    start, end = at, self._end(text, at, shift)
                    while start and start + shift and text[start - 1] == self._all[start + shift - 1]:
                        start -= 1
                    reached[shift] = end
                    if end - start >= self._shortest:
                        found.append(self._run(shift, Span(start, end)))
        return found

    def _end(self, text: str, at: int, shift: int) -> int:
        for size in (64, 8, 1):
            while at + size <= len(text) and self._all.startswith(text[at : at + size], at + shift):
                at += size
        return at

    def _run(self, shift: int, here: Span) -> Run:
        number = bisect_right(self._starts, here.start + shift) - 1
        return Run(number, here.shifted(shift - self._starts[number]), here)

    def _scanned(self, text: str) -> Iterator[int]:
        at = -1
        while text and (at := self._all.find(text, at + 1)) >= 0:
            yield at

    def _seeds(self, text: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        hashes = self._hashes(text, 1)
        return self._sorted.searchsorted(hashes, "left"), self._sorted.searchsorted(hashes, "right")

    def _hashes(self, text: str, every: int) -> NDArray[np.uint32]:
        codes, width = code_points(text), 2 * self._step
        count = max(len(codes) - width + 1, 0)
        hashes = np.zeros(-(-count // every), np.uint32)
        for at in range(width):
            hashes = hashes * np.uint32(0x01000193) + codes[at : at + count : every]
        return hashes
