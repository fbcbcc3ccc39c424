"""What the benchmarks run in: empty caches, a dashboard, a browser."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from trustworthy_rag.folders import cache_folder
from trustworthy_rag.ingest.logs.reader import as_chunks
from trustworthy_rag.models.cross_encoders import ranker
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.settings import Settings

_PATIENCE_MS = 300_000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_memory() -> str:
    import resource  # not on Windows

    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.1f} GB"


def load_models(preset: str = "default") -> None:
    evaluator = Engine(Settings(preset=preset)).evaluator
    evaluator.nli.score([("The gate opens at six.", "It opens.")])
    evaluator.warm_judges()
    evaluator.examine("When?", "It opens at six.", as_chunks(["The old gate opens at six. It shuts at ten."] * 3))


@contextmanager
def cold(home: Path | None = None) -> Iterator[Path]:
    """No stored result but those in `home`. The exported models stay."""
    exports, before = cache_folder() / "onnx", dict(os.environ)
    Engine(Settings()).evaluator.embedder.forget()
    ranker(Settings().device).forget()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "onnx").symlink_to(exports)
        os.environ |= {"TRUSTWORTHY_RAG_HOME": str(home or folder), "TRUSTWORTHY_RAG_CACHE": folder}
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def dashboard(port: int = 0) -> Iterator[str]:
    port = port or free_port()
    command = [sys.executable, "-m", "trustworthy_rag", "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@contextmanager
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        found = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


def open_tab(chromium: Browser, url: str) -> Page:
    page = chromium.new_page(viewport={"width": 1280, "height": 1000})
    page.goto(url)
    return page


def until_shown(page: Page, selector: str) -> None:
    """Looks at every frame. Playwright's own waits look ever more seldom, which adds up to a second."""
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector, timeout=_PATIENCE_MS)
