"""Work on a second thread. One answer gives a model too few texts at a time to keep the cores busy."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from trustworthy_rag import progress
from trustworthy_rag.errors import TrustworthyRagError

T = TypeVar("T")


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator[Future[T]]:
    """It has the caller's listener, priority and workers. When the block ends, it stops at its next step."""
    ended = Event()

    def stop_if_ended(_: progress.Step) -> None:
        if ended.is_set():
            raise TrustworthyRagError("The result is no longer wanted.")

    with progress.also_listening(stop_if_ended):
        context = copy_context()
    with ThreadPoolExecutor(1, "meanwhile") as pool:
        try:
            yield pool.submit(context.run, work)
        finally:
            ended.set()
