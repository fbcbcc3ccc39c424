"""Two ways to get an NLI model's logits: torch on any device, and 8-bit ONNX Runtime, twice as fast on a CPU."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.download import fingerprint

Batch = Mapping[str, NDArray[np.int64]]
Runtime = Callable[[Batch], NDArray[np.float32]]

GRAPH = "int8-1"  # raise it with any change to the graph, to outdate its files and its scores
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_TOLERANCE = 0.15  # of a probability; rounding moves a doubtful pair by up to 0.07, and a wrong graph by far more


def torch_runtime(folder: Path, device: str) -> Runtime:
    return _run_in_torch(_load(folder).to(device))


def onnx_runtime(folder: Path, probes: Sequence[Batch]) -> Runtime:
    """Exports the model at first use. The export is kept only if it gives torch's scores on every probe."""
    file = onnx_file(folder)
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            draft = file.with_suffix(".draft")
            try:
                _export(folder, draft, probes)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
    return _run_in_onnx(file)


def onnx_file(folder: Path) -> Path:
    return cache_folder() / "onnx" / f"{fingerprint(folder)}-{GRAPH}.onnx"


def _load(folder: Path) -> Any:
    import torch
    from transformers import AutoModelForSequenceClassification

    # Some checkpoints are fp16, which is slow on a CPU and would give other scores on a GPU.
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
    return model.eval()


def _run_in_torch(model: Any) -> Runtime:
    import torch

    def run(batch: Batch) -> NDArray[np.float32]:
        with torch.inference_mode():
            logits = model(**{name: torch.from_numpy(ids).to(model.device) for name, ids in batch.items()}).logits
        return np.asarray(logits.cpu(), np.float32)

    return run


def chances(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    odds = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _unpadded(batch: Batch) -> Iterator[NDArray[np.int64]]:
    return (ids[mask > 0] for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True))


def _run_in_onnx(file: Path) -> Runtime:
    """A pair to a core. Nothing is padded, and a pair's score does not depend on the others in its batch."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])

    def run(batch: Batch) -> NDArray[np.float32]:
        with ThreadPoolExecutor(CORES, "nli") as pool:
            return np.concatenate(list(pool.map(lambda ids: session.run(None, {"ids": ids})[0], _unpadded(batch))))

    return run


def _export(folder: Path, file: Path, probes: Sequence[Batch]) -> None:
    from trustworthy_rag.models import deberta_graph

    model = _load(folder)
    file.write_bytes(deberta_graph.build(model, [ids for one in probes for ids in _unpadded(one)]).SerializeToString())
    exported, original = _run_in_onnx(file), _run_in_torch(model)
    for probe in probes:
        if not np.allclose(chances(exported(probe)), chances(original(probe)), atol=_TOLERANCE):
            raise ValueError("the export's scores differ from torch's")
