"""What the models that run in this process share."""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.errors import ModelError, first_line
from trustworthy_rag.lazy import lazy
from trustworthy_rag.models.loading import choose_device


class LocalModel:
    def __init__(self, name: str, device: str, *, onnx: bool) -> None:
        self.name = name
        self.notice: str | None = None
        self._device = device
        self._onnx = onnx
        # A tokenizer of transformers, shared between threads, returns wrong lengths. So calling one takes the lock too.
        self._lock = threading.RLock()

    @lazy
    def _in_onnx(self) -> bool:
        return self._onnx and choose_device(self._device) == "cpu"

    def _checked(self, run: Callable[[], NDArray[np.float32]]) -> NDArray[np.float32]:
        try:
            logits = run()
        except Exception as error:
            raise ModelError(f"{self.name} failed ({first_line(error)}): try again with --device cpu.") from error
        if not np.isfinite(logits).all():
            raise ModelError(f"{self.name} gave scores that are not numbers: try again with --device cpu.")
        return logits
