"""A few threads run the models, and a bounded number of requests wait for them. The event loop stays free."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from trustworthy_rag import progress
from trustworthy_rag.services.stored import Cancelled

T = TypeVar("T")

WORKERS = 4  # each model serves one thread at a time, so more only let a short request pass a long one
MOST_WAITING = 32
RETRY = {"Retry-After": "1"}


class WorkQueue:
    def __init__(self, loaded: Future[None]) -> None:
        """No work begins until the models are `loaded`."""
        self.pending = 0  # only the event loop changes it
        self._loaded = loaded
        self._workers = asyncio.Semaphore(WORKERS)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before a request's body is read, so that the bodies in memory are bounded too."""
        if self.pending >= WORKERS + MOST_WAITING:
            raise HTTPException(429, f"{MOST_WAITING} requests are already waiting: try again shortly.", RETRY)
        self.pending += 1
        try:
            yield
        finally:
            self.pending -= 1

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """No work begins for a caller that has hung up.

        Work that has begun goes on, or an impatient caller would never see a knowledge base's index finished.
        """
        ended = threading.Event()  # before the work has, only when a shutdown runs out of time

        def stop_if_ended(_: progress.Step) -> None:
            if ended.is_set():
                raise Cancelled("The service has stopped.")

        try:
            await asyncio.shield(asyncio.wrap_future(self._loaded))
            async with self._workers:
                if await request.is_disconnected():
                    raise HTTPException(499, "The caller has hung up.")
                with progress.listening(stop_if_ended):
                    return await run_in_threadpool(work)
        finally:
            ended.set()
