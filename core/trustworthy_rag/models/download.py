"""Model files from the Hugging Face hub. Once they are on disk, the network is never asked again."""

import hashlib
import json
import os
from concurrent.futures import Future, wait
from fnmatch import fnmatch
from pathlib import Path
from threading import Thread
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError

# Safetensors only: the other weight formats are pickles, which can run code.
_WANTED = ("*.json", "*.txt", "*.model", "*.jinja", "*.safetensors")
_OTHER_RUNTIMES = ("onnx/*", "openvino/*", "coreml/*", "runs/*")
# Weights and thresholds that ship with the package were fitted on these revisions.
_REVISIONS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
}
_MB = 1_000_000
_POLL_SECONDS = 0.25


def model_folder(name: str) -> Path:
    """The folder of a model given by its hub name or its path, downloaded if need be."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        return _on_disk(name) or _download(name)
    except ModelError:
        raise
    except Exception as error:  # The hub client raises from three unrelated families.
        raise ModelError(
            f"The model {name} is not on this computer and could not be downloaded ({type(error).__name__}): "
            "check its name and the connection to huggingface.co, or give the folder that holds it."
        ) from error


def is_on_disk(name: str) -> bool:
    return Path(name).expanduser().is_dir() or _on_disk(name) is not None


def fingerprint(folder: Path) -> str:
    """Changes when the weights do. In the hub's cache a file links to a blob named after its content."""
    files = [(file.resolve(), file.stat()) for file in sorted(folder.glob("*.safetensors"))]
    described = [(file.name, stat.st_size, stat.st_mtime_ns) for file, stat in files]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def _on_disk(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=_REVISIONS.get(name))
    # _download fetches config.json last, so an interrupted download is never taken for a whole one. Other programs
    # share this cache, and may have fetched only the tokenizer or only the weights.
    if isinstance(config, str):
        folder = Path(config).parent
        if any(folder.glob("*.safetensors")) and any(folder.glob("*tokenizer*")) and _has_its_modules(folder):
            return folder
    return None


def _has_its_modules(folder: Path) -> bool:
    listing = folder / "modules.json"
    modules = json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else []
    return all((folder / module["path"]).exists() or "Normalize" in module["type"] for module in modules)


def _download(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, model_info

    progress.report(f"Looking up {name}")
    revision = _REVISIONS.get(name)
    files = {
        file.rfilename: file.size or get_hf_file_metadata(hf_hub_url(name, file.rfilename, revision=revision)).size or 0
        for file in model_info(name, revision=revision, files_metadata=True).siblings or []
        if any(fnmatch(file.rfilename, pattern) for pattern in _WANTED)
        and not any(fnmatch(file.rfilename, pattern) for pattern in _OTHER_RUNTIMES)
    }
    if "config.json" not in files or not any(file.endswith(".safetensors") for file in files):
        raise ModelError(f"The model {name} has no safetensors weights, the only kind loaded here: choose another.")
    total, finished = max(sum(files.values()) // _MB, 1), 0
    for file in sorted(files, key=lambda file: file == "config.json"):
        fetch = _Fetch(name, file)
        while not wait([fetch.path], _POLL_SECONDS).done:
            progress.report(f"Downloading {name}", min((finished + fetch.received) // _MB, total), total, "MB")
        path = fetch.path.result()
        finished += files[file]
    progress.report(f"Downloading {name}", total, total, "MB")
    return path.parent


class _Fetch:
    """One file coming in on its own thread, so that progress is reported from the caller's."""

    def __init__(self, name: str, file: str) -> None:
        self.received = 0
        self.path: Future[Path] = Future()
        Thread(target=self._run, args=(name, file), daemon=True).start()

    def _run(self, name: str, file: str) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        fetch = self

        class Counter(tqdm):  # type: ignore[misc]
            def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
                super().__init__(disable=True)
                fetch.received = initial

            def update(self, n: float = 1) -> None:
                fetch.received += int(n)

        try:
            self.path.set_result(Path(hf_hub_download(name, file, revision=_REVISIONS.get(name), tqdm_class=Counter)))
        except Exception as error:
            self.path.set_exception(error)
