"""Sequences that take a bounded amount of memory, however large the knowledge base."""

import sqlite3
import threading
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar, overload

from trustworthy_rag.errors import InputError
from trustworthy_rag.lazy import adapter

T = TypeVar("T")

HELD = 3_000_000  # characters of the items' `text`; a knowledge base of about 5,000 chunks never reaches the disk
_AN_ITEM = 100  # characters that each counts for besides
_BYTES_A_READ = 1 << 18


class LazySequence(Sequence[T]):
    """Equal to a list or a tuple of the same items. Each look may give a new object."""

    @abstractmethod
    def _at(self, position: int) -> T: ...

    @overload
    def __getitem__(self, position: int) -> T: ...
    @overload
    def __getitem__(self, position: slice) -> list[T]: ...
    def __getitem__(self, position: int | slice) -> T | list[T]:
        if isinstance(position, slice):
            return list(map(self._at, range(len(self))[position]))
        return self._at(position)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LazySequence | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(ours == theirs for ours, theirs in zip(self, other, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain list, so that a result that holds one can be copied."""
        return list, (list(self),)


class Mapped(LazySequence[T]):
    """As `map`, for one who reads it more than once. Nothing is kept."""

    def __init__(self, make: Callable[[Any], T], sources: Sequence[Any]) -> None:
        self._make, self._sources = make, sources

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._sources)

    def _at(self, position: int) -> T:
        return self._make(self._sources[position])


class Spool(LazySequence[T]):
    """The first items stay in memory. The rest lie as JSON in a temporary file, which goes when the spool does."""

    def __init__(self, kind: type[T], items: Iterable[T] = ()) -> None:
        self._kind, self._room = kind, HELD
        self._held: list[T] = []
        self._written, self._longest = 0, 1
        self._file: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        for one in items:
            self._room -= _AN_ITEM + len(getattr(one, "text", ""))
            if self._room >= 0:
                self._held.append(one)
            else:
                self._run("INSERT INTO items VALUES (?, ?)", len(self), body := adapter(self._kind).dump_json(one))
                self._written, self._longest = self._written + 1, max(self._longest, len(body))

    def __len__(self) -> int:
        return len(self._held) + self._written

    def __iter__(self) -> Iterator[T]:
        step = _BYTES_A_READ // self._longest + 1
        steps = (self._read(first, step) for first in range(len(self._held), len(self), step))
        return chain(self._held, chain.from_iterable(steps))

    def _at(self, position: int) -> T:
        if self._written and (position := range(len(self))[position]) >= len(self._held):
            return self._read(position, 1)[0]
        return self._held[position]

    def _read(self, first: int, most: int) -> list[T]:
        rows = self._run("SELECT body FROM items WHERE id >= ? ORDER BY id LIMIT ?", first, most)
        return [adapter(self._kind).validate_json(body) for (body,) in rows]

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                if not self._file:
                    self._file = sqlite3.connect("", check_same_thread=False)  # with no name, SQLite deletes it
                    weakref.finalize(self, self._file.close)
                    self._file.executescript(
                        "PRAGMA journal_mode = OFF; CREATE TABLE items (id INTEGER PRIMARY KEY, body BLOB)"
                    )
                return self._file.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"A temporary file failed ({error}): free some disk space, or set TMPDIR.") from error
