"""A few threads run the models, and a bounded number of requests wait for them. The event loop stays free."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from trustworthy_rag import progress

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

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """Work for a caller that has hung up stops at its next step, so that retries do not pile up."""
        if self.pending >= WORKERS + MOST_WAITING:
            raise HTTPException(429, f"{MOST_WAITING} requests are already waiting: try again shortly.", RETRY)
        self.pending += 1
        hung_up = asyncio.ensure_future(request.receive())  # after the body, nothing else can come

        def stop_if_hung_up(_: object = None) -> None:
            if hung_up.done():
                raise HTTPException(499, "The caller has hung up.")

        try:
            await asyncio.shield(asyncio.wrap_future(self._loaded))
            async with self._workers:
                stop_if_hung_up()
                with progress.listening(stop_if_hung_up):
                    return await run_in_threadpool(work)
        finally:
            hung_up.cancel()
            self.pending -= 1
