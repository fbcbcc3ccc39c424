"""What an audit worked out, kept by content, so that the next one works out only what is new.

A result is stored under a hash of all that it depends on, this package's code included. So a memo changes no result,
and may be deleted at any time. Like progress, it travels in a context variable. Without one, everything is computed.
"""

import hashlib
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, get_args, get_type_hints

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.lazy import adapter, lazy

Item = TypeVar("Item")
Tool = TypeVar("Tool")
Result = TypeVar("Result")

_BATCHES_AT_ONCE = 16  # for each worker; at their end, the slowest worker is waited for
_KEYS_A_QUERY = 512
_WAIT_SECONDS = 120  # for another audit's write


class Cluster(Protocol):
    @property
    def width(self) -> int:
        """How many batches it takes at once."""

    def run(self, task: "Task[Any, Any, Any]", batches: Sequence[Sequence[Any]], tool: Any) -> Iterator[list[bytes]]:
        """For each batch, what `task.encoded` gives."""


@dataclass(frozen=True)
class _Memo:
    db: sqlite3.Connection
    cluster: Cluster | None
    tasks: set[str] = field(default_factory=set)  # those that have run

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self.db:
            self.db.executemany("INSERT OR IGNORE INTO used VALUES (?)", zip(keys))
            found = "SELECT * FROM results WHERE key IN ({})"
            steps = (keys[at : at + _KEYS_A_QUERY] for at in range(0, len(keys), _KEYS_A_QUERY))
            rows = [row for some in steps for row in self.db.execute(found.format(",".join("?" * len(some))), some)]
        return {
            key: value for key, _, value, crc in rows if isinstance(value, bytes) and zlib.crc32(key + value) == crc
        }

    def put(self, task: str, values: Iterable[tuple[bytes, bytes]]) -> None:
        rows = ((key, task, value, zlib.crc32(key + value)) for key, value in values)
        with self.db:
            self.db.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", rows)

    def sweep(self) -> None:
        with self.db:
            self.db.executemany("DELETE FROM results WHERE task = ? AND key NOT IN used", zip(self.tasks))


_memo: ContextVar[_Memo | None] = ContextVar("memo", default=None)


def width() -> int:
    """How many batches are worked on at once. 0 with no memo."""
    memo = _memo.get()
    return (memo.cluster.width if memo.cluster else 1) if memo else 0


@contextmanager
def kept_in(folder: Path, cluster: Cluster | None = None) -> Iterator[None]:
    """If all goes well inside, the earlier results that its tasks did not need are deleted."""
    file = folder / "memo.sqlite"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_sound(file):
            file.unlink()
        with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as db:
            db.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA cache_size = -65536;"
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, task TEXT, value BLOB, crc INTEGER);"
                "CREATE INDEX IF NOT EXISTS results_by_task ON results (task, key);"
                "CREATE TEMP TABLE used (key BLOB PRIMARY KEY) WITHOUT ROWID"
            )
            with progress.bound(_memo, memo := _Memo(db, cluster)):
                yield
            memo.sweep()
    except sqlite3.Error as error:
        raise InputError(f"{file} cannot be used ({error}): check the disk, or delete the file.") from error


def _is_sound(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise
        return False


@dataclass(frozen=True)
class Task(Generic[Item, Tool, Result]):
    """A function from a batch of items and a tool to a result for each item. Its annotations give the stored JSON.

    A result may depend on its item, or its `key`, and on the tool's `version`, and on nothing else.
    """

    work: Callable[[Sequence[Item], Tool], list[Result]]
    label: str
    unit: str
    size: int  # of a batch, which is what a kill can lose
    key: Callable[[Item, Tool], object] | None = None
    remote: bool = True  # False where a worker could not make the tool
    lasting: Callable[[Result], bool] | None = None  # False for a result that may differ next time

    def __call__(self, items: Sequence[Item], tool: Tool) -> Iterator[Result]:
        """In order. With a memo, only a few batches are in memory at a time."""
        if not (memo := _memo.get()):
            return iter(self.work(items, tool))
        memo.tasks.add(self.name)
        step = self.size * _BATCHES_AT_ONCE * width()
        steps = (self._recalled(items[at : at + step], at, len(items), tool, memo) for at in range(0, len(items), step))
        return chain.from_iterable(steps)

    @lazy
    def name(self) -> str:
        return f"{self.work.__module__}:{self.work.__name__}"

    @lazy
    def types(self) -> tuple[Any, Any, Any]:
        items, tool, results = get_type_hints(self.work).values()
        return get_args(items)[0], tool, get_args(results)[0]

    def encoded(self, batch: Sequence[Item], tool: Tool) -> list[bytes]:
        with progress.bound(_memo, None):
            return list(map(adapter(self.types[2]).dump_json, self.work(batch, tool)))

    def _recalled(self, items: Sequence[Item], done: int, total: int, tool: Tool, memo: _Memo) -> Iterator[Result]:
        salt, load = ascii((_release(), self.name, getattr(tool, "version", ""))).encode(), adapter(self.types[2])
        dump = adapter(self.types[0]).dump_json
        contents = (ascii(self.key(one, tool)).encode() if self.key else dump(one) for one in items)
        found = memo.get(keys := [hashlib.sha256(salt + content).digest() for content in contents])
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
        waiting = iter(missing)
        batches = list(iter(lambda: list(islice(waiting, self.size)), []))
        work = [[missing[key] for key in batch] for batch in batches]
        if memo.cluster and self.remote:
            results = memo.cluster.run(self, work, tool)
        else:
            results = (self.encoded(batch, tool) for batch in work)
        for number, batch in enumerate(batches):
            with progress.as_one(self.label, done + len(items) - len(missing) + number * self.size, total, self.unit):
                fresh = list(zip(batch, next(results), strict=True))
            memo.put(self.name, (one for one in fresh if not self.lasting or self.lasting(load.validate_json(one[1]))))
            found.update(fresh)
        return (load.validate_json(found[key]) for key in keys)


def _digest_of_code() -> str:
    package = Path(__file__).parent
    files = (one for one in package.rglob("*.py") if one.relative_to(package).parts[0] != "app")  # a wheel's dashboard
    return hashlib.sha256(b"".join(sorted(one.read_bytes().replace(b"\r", b"") for one in files))).hexdigest()[:16]


CODE = _digest_of_code()  # now, since the files may be updated under a running dashboard


@cache
def digest_of_weights() -> str:
    files = sorted(Path(__file__).parent.glob("models/weights/*.*"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _release() -> str:
    """Changes with any of the package's code or weights, and with any library that it names."""
    digest = hashlib.sha256(CODE.encode())
    digest.update(digest_of_weights().encode())
    with suppress(PackageNotFoundError):
        for line in requires("trustworthy-rag") or ():
            digest.update(b"" if ";" in line else version(re.split(r"[^\w.-]", line)[0]).encode())
    return digest.hexdigest()
