"""An encoder as an ONNX graph with 8-bit products, for several texts laid end to end.

A traced export, quantised as a whole, loses eight points of NLI accuracy: a few tokens and channels hold values far
above the rest. Here each token has its own scale, and each channel's range is shared with the weights (SmoothQuant,
arXiv 2211.10438).

A short text alone spends most of its time waiting for the weights to come from memory, so texts share the large
products. Whatever mixes tokens runs text by text: nothing is padded, and no result depends on the other texts.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from trustworthy_rag.models.graphs.kernel import quantised
from trustworthy_rag.models.graphs.sessions import Tokens

Floats = NDArray[np.float32]

_SMOOTHING = 0.35  # the part of a channel's range that moves into the weights; at 0.5, NLI strays three times as far
_SMALLEST_RANGE = 0.1  # a channel that the probes left quiet may not stay so
_ZERO, _ZERO_AFTER_GELU = 128, 32  # the byte that stands for 0. GELU gives little below it, so that wins nearly a bit.


def array(tensor: Any) -> Floats:
    return np.asarray(tensor.detach().numpy(), np.float32)


class Graph:
    """Its inputs are "ids", and the "sizes" of the texts.

    `model` is the torch one, and the samples show how far its channels range.
    """

    def __init__(
        self, model: Any, samples: Sequence[Tokens], layout: Mapping[str, object], moved: float = _SMOOTHING
    ) -> None:
        if unlike := [name for name, value in layout.items() if getattr(model.config, name, None) != value]:
            raise ValueError(f"the model's {unlike[0]} is not the expected one")
        self._ranges, self._moved = channel_ranges(model, samples), moved
        self._heads, self._width = model.config.num_attention_heads, model.config.hidden_size
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"n{number}" for number in count())
        self._bounds = self.op("CumSum", "sizes", 0, exclusive=1), self.op("CumSum", "sizes", 0)

    def each(self, body: Callable[..., str], *rows: str) -> str:
        """What `body` makes of each text's part of the rows, text after text."""
        op, outer = self.op, (self._nodes, self._constants)
        self._nodes, self._constants = [], []
        number, goes_on, before = (next(self._names) for _ in range(3))
        bounds = [op("Gather", one, op("Reshape", number, [1])) for one in self._bounds]
        after = op("SequenceInsert", before, body(*(op("Slice", one, *bounds, [0]) for one in rows)))
        single, several = helper.make_tensor_value_info, helper.make_tensor_sequence_value_info
        floats, flag = TensorProto.FLOAT, TensorProto.BOOL
        inputs = [single(number, TensorProto.INT64, []), single(goes_on, flag, []), several(before, floats, None)]
        outputs = [single(op("Identity", goes_on), flag, []), several(after, floats, None)]
        step = helper.make_graph(self._nodes, "text", inputs, outputs, self._constants)
        self._nodes, self._constants = outer
        return op("ConcatFromSequence", op("Loop", op("Size", "sizes"), "", op("SequenceEmpty"), body=step), axis=0)

    def words(self, embeddings: Any) -> str:
        table = array(embeddings.word_embeddings.weight).astype(np.float16)
        return self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)

    def projected(self, layer: Any, states: str, projections: Sequence[Any], scale: float) -> list[str]:
        """The queries, times `scale`, the keys and the values."""
        shift = self._smoothing(layer.attention.output.dense)
        return self._linears(states, projections, (scale, 1, np.float32(1) / shift))

    def by_head(self, rows: str) -> str:
        return self.op(
            "Transpose", self.op("Reshape", rows, [-1, self._heads, self._width // self._heads]), perm=[1, 0, 2]
        )

    def matched(self, query: str, key: str) -> str:
        """Of one text, and by head."""
        return self.op("MatMul", query, self.op("Transpose", key, perm=[0, 2, 1]))

    def attended(self, layer: Any, scores: str, value: str) -> str:
        """Of one text: the attention's output, from its scores."""
        op, dense = self.op, layer.attention.output.dense
        by_head = op("MatMul", op("Softmax", scores), self.by_head(value))
        mixed = op("Reshape", op("Transpose", by_head, perm=[1, 0, 2]), [-1, self._width])
        # These rows are means of values that were smoothed already, so one scale serves them all.
        packed, steps = quantised(array(dense.weight).T * self._smoothing(dense)[:, None])
        zeros = np.zeros(len(steps), np.int8)
        return op("DynamicQuantizeMatMul", mixed, packed, steps, zeros, array(dense.bias), domain="com.microsoft")

    def rest_of_layer(self, layer: Any, states: str, attended: str) -> str:
        states = self.norm(self.op("Add", states, attended), layer.attention.output)
        inner = self.op("Gelu", *self._linears(states, [layer.intermediate.dense]))
        return self.norm(
            self.op("Add", states, *self._linears(inner, [layer.output.dense], zero=_ZERO_AFTER_GELU)), layer.output
        )

    def finished(self, output: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [None]) for name in ("ids", "sizes")]
        row = helper.make_tensor_value_info(output, TensorProto.FLOAT, ["rows", "values"])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [row], self._constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=9)

    def _linears(
        self, rows: str, linears: Sequence[Any], factors: Sequence[Floats | float] = (1,), zero: int = _ZERO
    ) -> list[str]:
        """The output of each, times its factor. The rows are rounded once for them all."""
        op, shift = self.op, self._smoothing(*linears)
        smooth = op("Mul", rows, 1 / shift)
        above = op("Div", op("ReduceMax", smooth, [1]), np.float32(255 - zero))
        step = op("Max", above, op("Div", op("ReduceMin", smooth, [1]), np.float32(-zero)))
        zeros = op("Expand", np.uint8(zero), op("Shape", step, end=1))
        rounded, outputs = op("QuantizeLinear", smooth, op("Reshape", step, [-1]), zeros, axis=0), []
        for linear, factor in zip(linears, factors, strict=True):
            packed, steps = quantised(array(linear.weight).T * shift[:, None])
            scales = np.float32(1), steps * factor
            product = op("MatMulIntegerToFloat", rounded, packed, *scales, np.uint8(zero), domain="com.microsoft")
            outputs.append(op("Add", op("Mul", product, step), array(linear.bias) * factor))
        return outputs

    def _smoothing(self, *linears: Any) -> Floats:
        """Of layers that read the same rows."""
        return smoothing(self._ranges[linears[0]], np.hstack([array(one.weight).T for one in linears]), self._moved)

    def norm(self, rows: str, owner: Any) -> str:
        norm = owner.LayerNorm
        return self.op("LayerNormalization", rows, array(norm.weight), array(norm.bias), epsilon=norm.eps)

    def op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [output := next(self._names)], **attributes))
        return output

    def _constant(self, value: object) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
        self._constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return name


def smoothing(ranges: Floats, weights: Floats, moved: float = _SMOOTHING) -> Floats:
    """What each input channel is divided by, and its row of the weights multiplied by."""
    reach = np.maximum(ranges, _SMALLEST_RANGE * np.median(ranges))
    return np.asarray(reach**moved / np.abs(weights).max(axis=1).clip(1e-4) ** (1 - moved), np.float32)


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
