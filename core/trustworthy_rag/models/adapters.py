"""What fine-tuning changed in a model from the hub. Only that ships with the package."""

import hashlib
from pathlib import Path
from typing import Any


def applied(model: Any, adapter: Path | None) -> Any:
    """A linear layer's update is two low-rank factors, `up` and `down`. Any other tensor replaces its parameter."""
    from safetensors.torch import load_file

    tensors = {name: tensor.float() for name, tensor in (load_file(adapter) if adapter else {}).items()}
    for name, tensor in tensors.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            model.get_submodule(layer).weight.data += tensor @ tensors[f"{layer}.down"]
        elif part != "down":
            model.get_parameter(name).data = tensor
    return model


def variant(adapter: Path | None) -> str:
    """Tells the adapted model's exports from the base model's."""
    return f"-{hashlib.sha256(adapter.read_bytes()).hexdigest()[:12]}" if adapter else ""
