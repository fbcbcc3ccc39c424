"""Screening 20 retrieved passages over HTTP: one client, and then eight at once."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from benchmarks.setting import cold, free_port
from trustworthy_rag.services import indexes
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace

_COMMAND = [sys.executable, "-m", "trustworthy_rag"]
_BASE = "Benchmark"
_PASSAGES, _CLIENTS = 20, 8
_WITHOUT_BASE = 8  # requests


def _call(port: int, path: str, body: object = None) -> tuple[float, bytes]:
    """Its milliseconds, on a new connection, and the reply."""
    start = time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        content = json.dumps(body) if body else None
        connection.request("POST" if body else "GET", path, content, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        if reply.status != 200:
            raise ConnectionError(reply.read())
        data = reply.read()
    return 1000 * (time.perf_counter() - start), data


@contextmanager
def _service() -> Iterator[int]:
    with subprocess.Popen([*_COMMAND, "serve", "--port", str(port := free_port())]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    _call(port, "/readyz")
                    break
                time.sleep(0.2)
            yield port
        finally:
            server.kill()


def _requests(folder: Path) -> list[dict[str, object]]:
    """A question for each page, with the passages that are nearest to it."""
    workspace = Workspace()
    retriever = indexes.find(_BASE, new_engine(Settings(), workspace), workspace).retriever
    questions = dict.fromkeys(f"What should I do about {page.stem}?" for page in sorted(folder.rglob("*.md")))
    return [
        {"question": one, "passages": [hit.chunk.text for hit in retriever.search(one, _PASSAGES)], "kb": _BASE}
        for one in questions
    ]


def run(folder: Path) -> None:
    with cold() as home:
        subprocess.run([*_COMMAND, "audit", str(folder), "--name", _BASE], stdout=subprocess.DEVNULL)
        audited = _requests(folder)
        bodies = [*audited, *(one | {"kb": None} for one in audited[:_WITHOUT_BASE])]
        with _service() as port:
            times, alone = zip(*map(partial(_call, port, "/v1/screen"), bodies), strict=True)
        print(f"the first request for the knowledge base: {times[0]:.0f} ms")
        for what, its in (("with kb", times[1 : len(audited)]), ("without kb", times[len(audited) :])):
            median, high = np.percentile(its, (50, 95))
            print(f"{len(its)} requests {what}: median {median:.0f} ms, 95th percentile {high:.0f} ms", flush=True)
        with cold(home), _service() as port, ThreadPoolExecutor(_CLIENTS) as pool:  # no score is left from the first
            together = tuple(reply for _, reply in pool.map(partial(_call, port, "/v1/screen"), bodies))
        print(f"{_CLIENTS} clients at once get the same replies: {together == alone}")
