"""Sending files to a worker, holding it to each file's limits, and checking what it sends back."""

import json
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, TrustworthyRagError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.worker import frames, process
from trustworthy_rag.ingest.worker.frames import Kind
from trustworthy_rag.ingest.worker.process import DEBUG, Worker
from trustworthy_rag.lazy import adapter

T = TypeVar("T")

_PATIENCE = 10  # time is the processor's, so a busy computer refuses no file; the clock may run this many times as long
_BATCH_FILES, _BATCH_BYTES = 256, limits.MEGABYTE  # on a busy computer, a round trip takes longer than a small file
_SIMPLIFY = "Split it, or save it in another format."
_CRASHED = f"The reader crashed on this file. Open it and save it again, or set {DEBUG}=1 to see why."


@dataclass(frozen=True)
class Job(Generic[T]):
    name: str
    suffix: str
    load: Callable[[], bytes]
    arguments: Mapping[str, object] | None = None  # the rest of `gather_file`'s; with none, the file's rows are wanted
    stylesheet: Callable[[str], bytes | None] = lambda href: None
    is_sound: Callable[[T], bool] = lambda result: True


class _BrokenError(InputError):
    """The file is not read, and its worker is of no more use."""


def parse_each(into: type[T], jobs: Iterable[Job[T]]) -> Generator[T | InputError, None, None]:
    """Each file's result, or why there is none: it was refused, passed a limit or crashed its parser."""
    jobs, worker = iter(jobs), None
    try:
        while batch := _batch(jobs):
            while batch:
                job, data = batch[0]
                if isinstance(data, InputError):
                    result: T | InputError = data
                else:
                    worker = worker or _sent(batch, into)
                    try:
                        result = _result(worker, into, job, limits.allowance(job.suffix, len(data)))
                    except _BrokenError as error:
                        worker.stop()
                        worker, result = None, error
                batch.popleft()
                if worker and not batch:
                    process.give_back(worker)
                    worker = None
                yield result
    finally:
        if worker:
            worker.stop()


def _batch(jobs: Iterator[Job[T]]) -> deque[tuple[Job[T], bytes | InputError]]:
    batch: deque[tuple[Job[T], bytes | InputError]] = deque()
    size = 0
    while size < _BATCH_BYTES and len(batch) < _BATCH_FILES and (job := next(jobs, None)):
        try:
            batch.append((job, data := job.load()))
            size += len(data)
        except InputError as error:
            batch.append((job, error))
    return batch


def _sent(batch: Iterable[tuple[Job[T], bytes | InputError]], into: Any) -> Worker:
    files = [(job, data) for job, data in batch if not isinstance(data, InputError)]
    longest = 2 * _PATIENCE * max(limits.allowance(job.suffix, len(data)).seconds for job, data in files)
    requests = longest, [(job.name, job.suffix, job.arguments) for job, _ in files]
    worker = None
    try:
        worker = process.take()
        worker.send(frames.as_json(requests), *(data for _, data in files))
        adapter(into)  # while it starts
        if not worker.ready and not worker.receive(_Watch(worker, limits.allowance("", 0))):
            raise _BrokenError
    except BaseException as error:
        if worker:
            worker.stop()
        if isinstance(error, OSError | _BrokenError):  # no file is to blame
            message = f"Files are read by a second process, which {sys.executable} could not start"
            raise TrustworthyRagError(f"{message}: set {DEBUG}=1 to see why.") from error
        raise
    worker.ready = True
    return worker


def _result(worker: Worker, into: Any, job: Job[T], allowed: limits.Allowance) -> T | InputError:
    watch = _Watch(worker, allowed)
    while True:
        match worker.receive(watch):
            case Kind.RESULT, reply if job.is_sound(result := _checked(into, reply)):
                return result  # type: ignore[no-any-return]
            case Kind.REFUSAL, reply:
                return InputError(_checked(str, reply))
            case Kind.PROGRESS, reply:
                done, total = _checked(tuple[int, int], reply)
                progress.report(f"Reading {job.name}", done, total, "pages")
            case Kind.WANTS_STYLESHEET, reply:
                sheet = job.stylesheet(_checked(str, reply))
                worker.send(b"" if sheet is None else b"+" + sheet)
            case _:
                raise _BrokenError(_CRASHED)
        watch()


class _Watch:
    """Holds a worker to the allowance of one file."""

    def __init__(self, worker: Worker, allowed: limits.Allowance) -> None:
        self._worker, self._allowed = worker, allowed
        self._started, self._next = time.monotonic(), time.monotonic() + process.POLL_SECONDS
        self._used_before: float | None = None

    def __call__(self) -> None:
        if (now := time.monotonic()) < self._next:
            return
        self._worker.measure()
        self._next, used = now + process.POLL_SECONDS / 2, self._worker.seconds
        self._used_before = used if self._used_before is None else self._used_before
        if max(used - self._used_before, (now - self._started) / _PATIENCE) > self._allowed.seconds:
            raise _BrokenError(f"Reading it takes over {self._allowed.seconds:,.0f} seconds, the limit. {_SIMPLIFY}")
        if self._worker.memory > self._allowed.memory:
            most = self._allowed.memory // limits.MEGABYTE
            raise _BrokenError(f"Reading it takes over {most:,} MB of memory, the limit. {_SIMPLIFY}")
        progress.repeat()


def _checked(kind: Any, reply: bytes) -> Any:
    """The worker has parsed hostile input, so its reply is JSON, and is held to a type."""
    try:
        return adapter(kind).validate_python(json.loads(reply))
    except (ValueError, RecursionError) as error:
        raise _BrokenError(_CRASHED) from error
