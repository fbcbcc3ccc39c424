"""Long work on a knowledge base: one job at a time on each, with progress, time left and cancel.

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
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, base: int) -> Job | None:
        """Its running job, or its last."""
        job = self._stored(base)
        if job and job.active:
            with suppress(Timeout), self._lock(base).acquire(blocking=False):
                job = self._stored(base)  # it may have ended since it was read
                if job and job.active:
                    return Job("interrupted", job.step, None, "")
        return job

    def cancel(self, base: int) -> None:
        with self._database.writing() as db:
            db.execute("UPDATE jobs SET state = 'cancelling' WHERE base = ? AND state = 'running'", (base,))

    @contextmanager
    def running(self, base: int) -> Iterator[None]:
        """Work on this thread, as a job. It waits for the knowledge base's other job to end."""
        lock = self._lock(base)
        while not self._acquired(lock):
            progress.report("Waiting for another job on this knowledge base")
        self._begin(base, lock)
        with self._tracked(base, lock):
            yield

    def start(self, base: int, work: Callable[[], object]) -> None:
        """Work in the background, where it outlives the page that started it."""
        lock = self._lock(base)
        if not self._acquired(lock):
            raise InputError("A job is already running on this knowledge base: wait for it, or cancel it.")
        self._begin(base, lock)

        def run() -> None:
            try:
                with self._tracked(base, lock):
                    work()
            except TrustworthyRagError:
                pass  # stored with the job, for the page to show
            except Exception:
                logger.exception("A job failed")

        threading.Thread(target=run, name=f"job-{base}", daemon=True).start()

    def _begin(self, base: int, lock: BaseFileLock) -> None:
        try:
            with self._database.writing() as db:
                db.execute(
                    "INSERT OR REPLACE INTO jobs (base, state, label) VALUES (?, 'running', 'Starting')", (base,)
                )
        except BaseException:
            lock.release()
            raise

    @contextmanager
    def _tracked(self, base: int, lock: BaseFileLock) -> Iterator[None]:
        state, message = "interrupted", ""
        try:
            with progress.also_listening(_Recorder(self._database, base)):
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
                with self._database.writing() as db:
                    db.execute("UPDATE jobs SET state = ?, message = ? WHERE base = ?", (state, message, base))
            finally:
                lock.release()

    def _stored(self, base: int) -> Job | None:
        with self._database.reading() as db:
            query = "SELECT state, label, done, total, unit, seconds_left, message FROM jobs WHERE base = ?"
            row = db.execute(query, (base,)).fetchone()
        return Job(row[0], progress.Step(*row[1:5]), *row[5:]) if row else None

    def _lock(self, base: int) -> BaseFileLock:
        return FileLock(self._database.file.parent / "locks" / f"{base}.lock", thread_local=False)

    @staticmethod
    def _acquired(lock: BaseFileLock) -> bool:
        try:
            lock.acquire(timeout=1)  # `get` holds it for a moment
        except Timeout:
            return False
        return True


class _Recorder:
    """Stores a job's progress, and stops the job when it is cancelled or its knowledge base is deleted."""

    def __init__(self, database: Database, base: int) -> None:
        self._database = database
        self._base = base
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
        with self._database.writing() as db:
            wanted = db.execute(
                "UPDATE jobs SET label = ?, done = ?, total = ?, unit = ?, seconds_left = ? WHERE base = ? AND "
                "state = 'running'",
                (step.label, step.done, step.total, step.unit, left, self._base),
            ).rowcount
        if not wanted:
            raise Cancelled("The job was cancelled: run it again to go on from the finished work.")
