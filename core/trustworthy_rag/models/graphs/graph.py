"""An encoder as an ONNX graph with 8-bit products, for one text at a time.

A traced export, quantised as a whole, loses eight points of NLI accuracy: a few tokens and channels hold values far
above the rest. Here each token has its own scale, and each channel's range is shared with the weights (SmoothQuant,
arXiv 2211.10438).
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from trustworthy_rag.models.graphs.kernel import quantised
from trustworthy_rag.models.graphs.sessions import Tokens

Floats = NDArray[np.float32]

_SMOOTHING = 0.35  # the part of a channel's range that moves into the weights; 0.5 strays three times as far
_SMALLEST_RANGE = 0.1  # a channel that the probes left quiet may not stay so


def array(tensor: Any) -> Floats:
    return np.asarray(tensor.detach().numpy(), np.float32)


class Graph:
    """Its input is called "ids". `model` is the torch one, and the samples show how far its channels range."""

    def __init__(self, model: Any, samples: Sequence[Tokens], layout: Mapping[str, object]) -> None:
        if unlike := [name for name, value in layout.items() if getattr(model.config, name, None) != value]:
            raise ValueError(f"the model's {unlike[0]} is not the expected one")
        self._ranges = channel_ranges(model, samples)
        self._heads, self._width = model.config.num_attention_heads, model.config.hidden_size
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def words(self, embeddings: Any) -> str:
        table = array(embeddings.word_embeddings.weight).astype(np.float16)
        return self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)

    def by_head(self, rows: str) -> str:
        return self.op(
            "Transpose", self.op("Reshape", rows, [-1, self._heads, self._width // self._heads]), perm=[1, 0, 2]
        )

    def rest_of_layer(self, layer: Any, states: str, scores: str, value: str) -> str:
        """From the attention scores on."""
        op, attention = self.op, layer.attention.output
        mixed = op(
            "Reshape", op("Transpose", op("MatMul", op("Softmax", scores), value), perm=[1, 0, 2]), [-1, self._width]
        )
        states = self.norm(op("Add", states, self.linear(mixed, attention.dense)), attention)
        inner = op("Gelu", self.linear(states, layer.intermediate.dense))
        return self.norm(op("Add", states, self.linear(inner, layer.output.dense)), layer.output)

    def finished(self, output: str) -> onnx.ModelProto:
        ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"])
        row = helper.make_tensor_value_info(output, TensorProto.FLOAT, ["rows", "values"])
        graph = helper.make_graph(self._nodes, "encoder", [ids], [row], self._constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=9)

    def linear(self, rows: str, linear: Any) -> str:
        op, weights = self.op, array(linear.weight).T
        shift = smoothing(self._ranges[linear], weights)
        weights = weights * shift[:, None]
        packed, steps = quantised(weights)
        zeros = np.zeros(len(steps), np.int8)
        smooth = op("Mul", rows, 1 / shift)
        peak = op("Max", op("ReduceMax", op("Abs", smooth), [1]), np.float32(1e-12))
        product = op("DynamicQuantizeMatMul", op("Div", smooth, peak), packed, steps, zeros, domain="com.microsoft")
        return op("Add", op("Mul", product, peak), array(linear.bias))

    def norm(self, rows: str, owner: Any) -> str:
        norm = owner.LayerNorm
        return self.op("LayerNormalization", rows, array(norm.weight), array(norm.bias), epsilon=norm.eps)

    def op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return f"n{len(self._nodes) - 1}"

    def _constant(self, value: object) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return f"c{len(self._constants) - 1}"


def smoothing(ranges: Floats, weights: Floats) -> Floats:
    """What each input channel is divided by, and its row of the weights multiplied by."""
    reach = np.maximum(ranges, _SMALLEST_RANGE * np.median(ranges))
    return np.asarray(reach**_SMOOTHING / np.abs(weights).max(axis=1).clip(1e-4) ** (1 - _SMOOTHING), np.float32)


def channel_ranges(model: Any, samples: Sequence[Tokens]) -> dict[Any, Floats]:
    """For each linear layer, the largest value of each input channel, against its token's usual value."""
    import torch

    ranges: dict[Any, Floats] = {}

    def note(layer: Any, inputs: Any) -> None:
        rows = array(inputs[0]).reshape(-1, layer.in_features)
        if len(rows) == len(ids):  # the same layers also project the position vectors
            relative = np.abs(rows) / np.sqrt((rows**2).mean(axis=1, keepdims=True))
            ranges[layer] = np.maximum(ranges.get(layer, 0), relative.max(axis=0))

    with ExitStack() as hooks, torch.inference_mode():
        for layer in model.base_model.encoder.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        for ids in samples:
            model(torch.from_numpy(ids)[None])
    return ranges
