"""Two ways to get an NLI model's logits: torch on any device, and 8-bit ONNX Runtime, twice as fast on a CPU."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.loading import quiet_transformers, using

if TYPE_CHECKING:
    from onnx import ModelProto

Batch = Mapping[str, NDArray[np.int64]]
Runtime = Callable[[Batch], NDArray[np.float32]]

_TOLERANCE = 0.15  # of a probability; rounding moves a doubtful pair by up to 0.07, and a wrong graph by far more


def torch_runtime(folder: Path, device: str) -> Runtime:
    return _run_in_torch(_load(folder).to(device))


def onnx_runtime(name: str, folder: Path, probes: Sequence[Batch]) -> Runtime:
    def export() -> tuple["ModelProto", sessions.Check]:
        from trustworthy_rag.models.graphs import deberta

        model, samples = _load(folder), [ids for probe in probes for ids in _unpadded(probe)]
        wanted = chances(np.concatenate([_run_in_torch(model)(probe) for probe in probes]))
        return deberta.build(model, samples), lambda run: np.allclose(chances(run(samples)), wanted, atol=_TOLERANCE)

    session = sessions.exported(name, folder, export)
    return lambda batch: session(_unpadded(batch))


def _load(folder: Path) -> Any:
    quiet_transformers()
    import torch
    from transformers import AutoModelForSequenceClassification

    # Some checkpoints are fp16, which is slow on a CPU and would give other scores on a GPU.
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
    return model.eval()


def _run_in_torch(model: Any) -> Runtime:
    import torch

    def run(batch: Batch) -> NDArray[np.float32]:
        with using(model.device), torch.inference_mode():
            logits = model(**{name: torch.from_numpy(ids).to(model.device) for name, ids in batch.items()}).logits
            return np.asarray(logits.cpu(), np.float32)

    return run


def chances(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    odds = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _unpadded(batch: Batch) -> Iterator[NDArray[np.int64]]:
    return (ids[mask > 0] for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True))
