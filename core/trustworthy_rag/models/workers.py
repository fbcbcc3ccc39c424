"""Other machines that do the models' work for this thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.progress import bound

T = TypeVar("T")
U = TypeVar("U")


class Workers(Protocol):
    width: int  # how many batches they take at once

    def call(self, work: Callable[[str, str], bytes], requests: Iterable[str]) -> Iterator[bytes]:
        """In order. `work` is a function of this package, and is also given the worker's device."""

    def embed(
        self, model: str, onnx: bool, query: bool, batches: Sequence[Sequence[str]]
    ) -> Iterator[NDArray[np.float32]]:
        """Each batch's vectors, in order."""

    def infer(
        self, model: str, onnx: bool, batches: Sequence[Sequence[tuple[str, str]]]
    ) -> Iterator[NDArray[np.float64]]:
        """Each batch's entailments and contradictions, in order."""

    def judge(self, batches: Sequence[Sequence[object]]) -> Iterator[NDArray[np.float64]]:
        """As `infer`, for pairs of sentences in their scopes."""

    def tag(self, model: str, batches: Sequence[Sequence[tuple[str, str]]]) -> Iterator[list[NDArray[np.float64]]]:
        """For each text of each batch, a row for each token."""


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
current = _workers.get


def width() -> int:
    return workers.width if (workers := current()) else 1


def using(workers: Workers) -> AbstractContextManager[None]:
    return bound(_workers, workers)


def side_by_side(work: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
    """In order. One answer has too few batches to fill a cluster, so with workers several go at once."""
    if not (workers := current()):
        yield from map(work, items)
        return

    def on_a_thread(item: T) -> U:
        with using(workers):
            return work(item)

    with ThreadPoolExecutor(2 * workers.width) as pool:
        yield from pool.map(on_a_thread, items)
