"""Questions go ahead of background jobs: between two batches, a job waits while any is being answered."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from trustworthy_rag.progress import bound

_LONGEST_WAIT = 10.0  # seconds; then a job runs one batch, so that a stream of questions cannot stop it

_background = ContextVar("background", default=False)
_changed = threading.Condition()
_urgent = 0


def background() -> AbstractContextManager[None]:
    return bound(_background, True)


@contextmanager
def foreground() -> Iterator[None]:
    """It changes nothing for work that is part of a job."""
    step = 0 if _background.get() else 1
    _count(step)
    try:
        yield
    finally:
        _count(-step)


def yield_to_foreground() -> None:
    """Call it with no lock held."""
    if _background.get():
        with _changed:
            _changed.wait_for(lambda: not _urgent, _LONGEST_WAIT)


def _count(step: int) -> None:
    global _urgent
    with _changed:
        _urgent += step
        _changed.notify_all()
