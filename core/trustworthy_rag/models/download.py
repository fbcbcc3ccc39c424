"""Model files from the Hugging Face hub. Once they are on disk, the network is never asked again."""

import hashlib
import os
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError

# Safetensors only: the other weight formats are pickles, which can run code.
_WANTED = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*", "runs/*"]
# Weights and thresholds that ship with the package were fitted on these revisions.
_REVISIONS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "facebook/bart-large-mnli": "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_MB = 1_000_000
_POLL_SECONDS = 0.25


def model_folder(name: str) -> Path:
    """The folder of a model given by its hub name or its path, downloaded if need be."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    folder = _on_disk(name) or _download(name)
    if not any(folder.glob("*.safetensors")):
        raise ModelError(f"The model {name} has no safetensors weights, the only kind loaded here: choose another.")
    return folder


def is_on_disk(name: str) -> bool:
    return Path(name).expanduser().is_dir() or _on_disk(name) is not None


def fingerprint(folder: Path) -> str:
    """Changes when the weights do. In the hub's cache a file links to a blob named after its content."""
    files = [(file.resolve(), file.stat()) for file in sorted(folder.glob("*.safetensors"))]
    described = [(file.name, stat.st_size, stat.st_mtime_ns) for file, stat in files]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def _snapshot(name: str, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    revision = _REVISIONS.get(name)
    try:
        path = snapshot_download(
            name, revision=revision, allow_patterns=_WANTED, ignore_patterns=_OTHER_RUNTIMES, **options
        )
    except Exception as error:  # The hub client raises from three unrelated families.
        raise ModelError(
            f"The model {name} is not on this computer and could not be downloaded ({type(error).__name__}): "
            "check its name and the connection to huggingface.co, or give the folder that holds it."
        ) from error
    return Path(path)


def _on_disk(name: str) -> Path | None:
    try:
        folder = _snapshot(name, local_files_only=True)
    except ModelError:
        return None
    # The client knows only whether its own snapshots are whole. Other programs fetch single files into this cache.
    whole = all(any(folder.glob(pattern)) for pattern in ("config.json", "*.safetensors", "*tokenizer*"))
    return folder if whole else None


def _download(name: str) -> Path:
    """On another thread, so that progress is reported from the caller's, whose listener may stop it."""
    from tqdm import tqdm

    bars: dict[str, Any] = {}
    stopped = Event()

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})
            bars[options.get("unit", "files")] = self  # of the two that count bytes, the later counts those on disk

        def update(self, n: float = 1) -> None:
            if stopped.is_set():
                raise CancelledError
            self.n += n or 0

    progress.report(f"Looking up {name}")
    pool = ThreadPoolExecutor(1)
    folder, done = pool.submit(_snapshot, name, tqdm_class=Bar), False
    try:
        while not done:
            done = bool(wait([folder], _POLL_SECONDS).done)
            if (bar := bars.get("B")) is not None and bar.total:
                progress.report(f"Downloading {name}", int(bar.n // _MB), int(bar.total // _MB), "MB")
    finally:
        stopped.set()
        pool.shutdown(wait=False)
    return folder.result()
