"""Progress of long work, told to whoever listens on this thread.

A download or an export starts deep inside a first model call, so the listener travels in a context variable
instead of through every signature. A listener may raise to stop the work.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    label: str
    done: int = 0
    total: int = 0  # 0 when the amount of work is unknown
    unit: str = ""

    @property
    def fraction(self) -> float:
        return min(self.done / self.total, 1.0) if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.label}: {self.done:,} of {self.total:,} {self.unit}".rstrip() if self.total > 1 else self.label


_listener: ContextVar[Callable[[Step], None] | None] = ContextVar("progress", default=None)
_latest: ContextVar[Step | None] = ContextVar("latest_step", default=None)


def report(label: str, done: int = 0, total: int = 0, unit: str = "") -> None:
    _latest.set(Step(label, done, total, unit))
    repeat()


def repeat() -> None:
    """Tells the latest step again, so that the listener can stop a long wait."""
    if listener := _listener.get():
        listener(_latest.get() or Step("Waiting"))


@contextmanager
def bound(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def listening(listener: Callable[[Step], None]) -> AbstractContextManager[None]:
    return bound(_listener, listener)


@contextmanager
def also_listening(listener: Callable[[Step], None]) -> Iterator[None]:
    """As `listening`, and the listener before it still hears."""
    outer = _listener.get()

    def both(step: Step) -> None:
        listener(step)
        if outer:
            outer(step)

    with listening(both):
        yield


@contextmanager
def as_one(label: str, done: int, total: int, unit: str) -> Iterator[None]:
    """Steps inside are told as this one, so that a bar moves one way. Downloads still show as themselves."""
    outer, step = _listener.get(), Step(label, done, total, unit)
    report(label, done, total, unit)
    with listening(lambda inner: outer(inner if inner.unit == "MB" else step) if outer else None):
        yield
