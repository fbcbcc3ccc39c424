"""Long work on a knowledge base or a run: one job at a time on each, with progress, time left and cancel.

A running job holds a file lock, which the system releases however the process ends. So a job that is marked as
running while its lock is free was killed.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, TrustworthyRagError
from trustworthy_rag.models import priority
from trustworthy_rag.workspace.database import Database

logger = logging.getLogger(__name__)

JobState = Literal["running", "cancelling", "done", "cancelled", "failed", "interrupted"]
_STORE_EVERY_SECONDS = 0.5
_SECONDS_TO_ESTIMATE = 2.0


class Cancelled(TrustworthyRagError):
    pass


@dataclass(frozen=True)
class Job:
    state: JobState
    step: progress.Step
    seconds_left: float | None  # of this step
    message: str

    @property
    def active(self) -> bool:
        return self.state in ("running", "cancelling")


class Jobs:
    """Those on knowledge bases, on runs or on experiments. A job goes by the id of what it works on."""

    def __init__(self, database: Database, on: Literal["base", "run", "experiment"]) -> None:
        self._database = database
        self._on = on
        self._noun = {"base": "knowledge base", "run": "run", "experiment": "workspace's experiments"}[on]

    def get(self, id: int) -> Job | None:
        """Its running job, or its last."""
        job = self._stored(id)
        if job and job.active:
            with suppress(Timeout), self._lock(id).acquire(blocking=False):
                job = self._stored(id)  # it may have ended since it was read
                if job and job.active:
                    return Job("interrupted", job.step, None, "")
        return job

    def cancel(self, id: int) -> None:
        self._database.change(f"UPDATE jobs SET state = 'cancelling' WHERE {self._on} = ? AND state = 'running'", id)

    @contextmanager
    def running(self, id: int) -> Iterator[None]:
        """Work on this thread, as a job. It waits for the job before it to end."""
        lock = self._lock(id)
        while not self._acquired(lock):
            progress.report(f"Waiting for another job on this {self._noun}")
        self._begin(id, lock)
        with self._tracked(id, lock):
            yield

    def start(self, id: int, work: Callable[[], object]) -> None:
        """Work in the background, where it outlives the page that started it."""
        lock = self._lock(id)
        if not self._acquired(lock):
            raise InputError(f"A job is already running on this {self._noun}: wait for it, or cancel it.")
        self._begin(id, lock)

        def run() -> None:
            try:
                with self._tracked(id, lock), priority.background():
                    work()
            except TrustworthyRagError:
                pass  # stored with the job, for the page to show
            except Exception:
                logger.exception("A job failed")

        threading.Thread(target=run, name=f"job-{id}", daemon=True).start()

    def _begin(self, id: int, lock: BaseFileLock) -> None:
        statement = f"INSERT OR REPLACE INTO jobs ({self._on}, state, label) VALUES (?, 'running', 'Starting')"
        try:
            self._database.change(statement, id)
        except BaseException:
            lock.release()
            raise

    @contextmanager
    def _tracked(self, id: int, lock: BaseFileLock) -> Iterator[None]:
        state, message = "interrupted", ""
        try:
            with progress.also_listening(_Recorder(self._database, self._on, id)):
                yield
            state = "done"
        except Cancelled:
            state = "cancelled"
            raise
        except Exception as error:
            known = isinstance(error, TrustworthyRagError)
            state, message = "failed", str(error) if known else f"An unexpected {type(error).__name__} stopped the job."
            raise
        finally:
            try:
                self._database.change(
                    f"UPDATE jobs SET state = ?, message = ? WHERE {self._on} = ?", state, message, id
                )
            finally:
                lock.release()

    def _stored(self, id: int) -> Job | None:
        query = f"SELECT state, label, done, total, unit, seconds_left, message FROM jobs WHERE {self._on} = ?"
        return next((Job(row[0], progress.Step(*row[1:5]), *row[5:]) for row in self._database.rows(query, id)), None)

    def _lock(self, id: int) -> BaseFileLock:
        return FileLock(self._database.file.parent / "locks" / f"{self._on}-{id}.lock", thread_local=False)

    @staticmethod
    def _acquired(lock: BaseFileLock) -> bool:
        try:
            lock.acquire(timeout=1)  # `get` holds it for a moment
        except Timeout:
            return False
        return True


class _Recorder:
    """Stores a job's progress, and stops the job when it is cancelled or what it works on is deleted."""

    def __init__(self, database: Database, on: str, id: int) -> None:
        self._database = database
        self._on = on
        self._id = id
        self._first = (progress.Step(""), 0.0)  # the first report under the current label, and its time
        self._stored_at = 0.0

    def __call__(self, step: progress.Step) -> None:
        moment = time.monotonic()
        if step.label != self._first[0].label:
            self._first = (step, moment)
        elif moment - self._stored_at < _STORE_EVERY_SECONDS:
            return
        self._stored_at = moment
        done, seconds = step.done - self._first[0].done, moment - self._first[1]
        left = (step.total - step.done) * seconds / done if done > 0 and seconds > _SECONDS_TO_ESTIMATE else None
        columns = "label = ?, done = ?, total = ?, unit = ?, seconds_left = ?"
        statement = f"UPDATE jobs SET {columns} WHERE {self._on} = ? AND state = 'running'"
        if not self._database.change(statement, step.label, step.done, step.total, step.unit, left, self._id):
            raise Cancelled("The job was cancelled: run it again to go on from the finished work.")
