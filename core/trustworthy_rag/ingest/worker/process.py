"""A worker as its parent sees it: started, measured and stopped.

It is a plain subprocess. multiprocessing would unpickle its replies, and run the user's script again to start it.
"""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from typing import IO, cast

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.worker import frames
from trustworthy_rag.ingest.worker.frames import Kind

DEBUG = "TRUSTWORTHY_RAG_DEBUG"
POLL_SECONDS = 0.05
_LONGEST_REPLY = 2 * limits.MAX_TOTAL_BYTES
_KEPT_BYTES = 300 * limits.MEGABYTE  # a worker that has grown past this is not kept for the next reading


class Worker:
    """Threads work its pipes, since Windows cannot wait on one with a timeout."""

    def __init__(self) -> None:
        # It imports from where this process does, which may have changed its own path.
        folders = [one for one in (*sys.path, str(Path(__file__).parents[3])) if Path(one).is_absolute()]
        self.ready, self.memory, self.seconds = False, 0, 0.0
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get(DEBUG) else subprocess.DEVNULL,
            cwd=Path(__file__).parent,  # Windows cannot delete a folder that a process is in
            env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests: Queue[Sequence[bytes]] = Queue()
        self._replies: Queue[tuple[Kind, bytes] | None] = Queue(64)
        for work in (self._write, self._read):
            threading.Thread(target=work, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, *bodies: bytes) -> None:
        self._requests.put(bodies)

    def receive(self, meanwhile: Callable[[], None]) -> tuple[Kind, bytes] | None:
        """None once it has ended, or has sent what is no message."""
        while True:
            with suppress(Empty):
                return self._replies.get(timeout=POLL_SECONDS)
            meanwhile()

    def measure(self) -> None:
        """Its memory and processor time. Only Linux would enforce a limit on memory that the worker set itself."""
        import psutil

        with suppress(psutil.Error):
            started = psutil.Process(self._process.pid)
            both = [started, *(started.children() if os.name == "nt" else ())]  # there a venv's Python is a launcher
            self.memory = sum(one.memory_info().rss for one in both)
            self.seconds = sum(sum(one.cpu_times()[:2]) for one in both)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.send()
        self._replies.maxsize = sys.maxsize  # so that the reading thread can end
        with suppress(Empty):
            self._replies.get_nowait()

    def _write(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            while bodies := self._requests.get():
                frames.write(pipe, Kind.DATA, *bodies)
                del bodies

    def _read(self) -> None:
        with suppress(OSError, EOFError, ValueError, MemoryError), cast(IO[bytes], self._process.stdout) as pipe:
            while True:
                self._replies.put(frames.read(pipe, _LONGEST_REPLY))
        self._replies.put(None)


# At most one waits. It is listed under this process's id, so that a fork starts its own.
_waiting: dict[int, Worker] = {}


def take() -> Worker:
    """A thread that finds none waiting starts its own, so a stalled file holds up no one else's."""
    if worker := _waiting.pop(os.getpid(), None):
        if worker.alive:
            return worker
        worker.stop()
    return Worker()


def give_back(worker: Worker) -> None:
    if worker.memory > _KEPT_BYTES or _waiting.setdefault(os.getpid(), worker) is not worker:
        worker.stop()


def start_early() -> None:
    """For a caller with slow imports ahead, which the worker's own then overlap. A fault shows at the first file."""
    with suppress(OSError):
        give_back(take())


@atexit.register
def stop_waiting() -> None:
    if worker := _waiting.pop(os.getpid(), None):
        worker.stop()
