"""Two ways to get an NLI model's logits: torch on any device, and ONNX Runtime, which is faster on a CPU."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.download import fingerprint

Batch = Mapping[str, NDArray[np.int64]]
Runtime = Callable[[Batch], NDArray[np.float32]]

_LOGIT_TOLERANCE = 0.01


def torch_runtime(folder: Path, device: str) -> Runtime:
    return _run_in_torch(_load(folder).to(device))


def onnx_runtime(folder: Path, probes: Sequence[Batch]) -> Runtime:
    """Exports the model at first use. The export is kept only if it gives torch's logits on every probe."""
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
    return cache_folder() / "onnx" / f"{fingerprint(folder)}.onnx"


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


def _run_in_onnx(file: Path) -> Runtime:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Spinning threads would take the cores from the embedder between two batches.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    names = [wanted.name for wanted in session.get_inputs()]
    return lambda batch: np.asarray(session.run(None, {name: batch[name] for name in names})[0], np.float32)


def _export(folder: Path, file: Path, probes: Sequence[Batch]) -> None:
    import torch

    model, names = _load(folder), list(probes[0])

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: torch.Tensor) -> Any:
            return self.model(**dict(zip(names, inputs, strict=True))).logits

    with warnings.catch_warnings(action="ignore"):  # the tracer's; the comparison below is the real check
        torch.onnx.export(
            Logits().eval(),
            tuple(torch.from_numpy(probes[0][name]) for name in names),
            str(file),
            input_names=names,
            output_names=["logits"],
            dynamic_axes={name: {0: "pairs", 1: "tokens"} for name in names} | {"logits": {0: "pairs"}},
            dynamo=False,
        )
    exported, original = _run_in_onnx(file), _run_in_torch(model)
    for probe in probes:
        if not np.allclose(exported(probe), original(probe), atol=_LOGIT_TOLERANCE):
            raise ValueError("the export's scores differ from torch's")
