"""A DeBERTa-v3 classifier as an ONNX graph with 8-bit products, for one pair at a time.

A traced export, quantised as a whole, loses eight points of accuracy: a few tokens and channels hold values a hundred
times the rest. Here each token has its own scale, and each channel's range is shared with the weights (SmoothQuant,
arXiv 2211.10438). Position terms are worked out once, and the last layer only for the token that is classified.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

_LAYOUT = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
}
_SMOOTHING = 0.35  # the part of a channel's range that moves into the weights; 0.5 strays three times as far
_SMALLEST_RANGE = 0.1  # a channel that the probes left quiet may not stay so


def build(model: Any, samples: Sequence[NDArray[np.int64]]) -> onnx.ModelProto:
    """`model` is the torch one. The samples, each a pair's tokens, show how far each channel ranges."""
    if unlike := [name for name, value in _LAYOUT.items() if getattr(model.config, name, None) != value]:
        raise ValueError(f"it is not laid out as DeBERTa-v3 in {unlike[0]}")
    return _Graph(model, _ranges(model, samples)).finished()


def _ranges(model: Any, samples: Sequence[NDArray[np.int64]]) -> dict[Any, Floats]:
    """For each linear layer, the largest value of each input channel, against its token's usual value."""
    import torch

    ranges: dict[Any, Floats] = {}

    def note(layer: Any, inputs: Any) -> None:
        rows = _array(inputs[0]).reshape(-1, layer.in_features)
        if len(rows) == len(ids):  # the same layers also project the position vectors
            relative = np.abs(rows) / np.sqrt((rows**2).mean(axis=1, keepdims=True))
            ranges[layer] = np.maximum(ranges.get(layer, 0), relative.max(axis=0))

    with ExitStack() as hooks, torch.inference_mode():
        for layer in model.deberta.encoder.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        for ids in samples:
            model(torch.from_numpy(ids)[None])
    return ranges


def _array(tensor: Any) -> Floats:
    return np.asarray(tensor.detach().numpy(), np.float32)


class _Graph:
    def __init__(self, model: Any, ranges: Mapping[Any, Floats]) -> None:
        self._model = model
        self._ranges = ranges
        self._heads = model.config.num_attention_heads
        self._longest = model.config.max_position_embeddings
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def finished(self) -> onnx.ModelProto:
        model, op = self._model, self._op
        table = _array(model.deberta.embeddings.word_embeddings.weight).astype(np.float16)  # as the checkpoint has it
        states = self._norm(op("Cast", op("Gather", table, "ids"), to=TensorProto.FLOAT), model.deberta.embeddings)
        size = op("Shape", "ids")
        window = op("Sub", [self._longest], size), op("Add", [self._longest - 1], size)
        places = op("Range", 0, op("Squeeze", size), 1)
        distances = op("Add", op("Sub", op("Unsqueeze", places, [1]), places), op("Sub", size, [1]))
        by_query = op("Expand", distances, [self._heads, 1, 1])
        by_key = op("Transpose", by_query, perm=[0, 2, 1])
        layers = model.deberta.encoder.layer
        for layer in layers:
            last = layer is layers[-1]
            attended = self._attention(states, layer.attention.self, window, by_query, by_key, first_only=last)
            states = op("Slice", states, [0], [1], [0]) if last else states
            states = self._norm(
                op("Add", states, self._linear(attended, layer.attention.output.dense)), layer.attention.output
            )
            inner = op("Gelu", self._linear(states, layer.intermediate.dense))
            states = self._norm(op("Add", states, self._linear(inner, layer.output.dense)), layer.output)
        pooled = op("Gelu", op("Gemm", states, *map(_array, model.pooler.dense.parameters()), transB=1))
        logits = op("Gemm", pooled, *map(_array, model.classifier.parameters()), transB=1)
        ends = (
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"])],
            [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, model.config.num_labels])],
        )
        graph = helper.make_graph(self._nodes, "deberta", *ends, self._constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=9)

    def _attention(
        self, states: str, part: Any, window: tuple[str, str], by_query: str, by_key: str, *, first_only: bool
    ) -> str:
        op, width = self._op, part.attention_head_size
        scale = np.float32((3 * width) ** -0.5)
        query, key, value = (
            op("Transpose", op("Reshape", self._linear(rows, linear), [-1, self._heads, width]), perm=[1, 0, 2])
            for rows, linear in (
                (op("Slice", states, [0], [1], [0]) if first_only else states, part.query_proj),
                (states, part.key_proj),
                (states, part.value_proj),
            )
        )
        of_keys, of_queries = (
            op("Slice", self._by_distance(one), *window, [2]) for one in (part.key_proj, part.query_proj)
        )
        if first_only:
            by_query, by_key = op("Slice", by_query, [0], [1], [1]), op("Slice", by_key, [0], [1], [2])
        scores = op(
            "Sum",
            op("MatMul", query, op("Transpose", key, perm=[0, 2, 1])),
            op("GatherElements", op("MatMul", query, of_keys), by_query, axis=2),
            op("Transpose", op("GatherElements", op("MatMul", key, of_queries), by_key, axis=2), perm=[0, 2, 1]),
        )
        mixed = op("MatMul", op("Softmax", op("Mul", scores, scale)), value)
        return op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [-1, self._heads * width])

    def _by_distance(self, projection: Any) -> Floats:
        """The projected position vectors: heads × width × each distance from the most negative up."""
        import torch
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        encoder = self._model.deberta.encoder
        span, distances = encoder.position_buckets, torch.arange(1 - self._longest, self._longest)
        buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long() + span
        vectors = _array(projection(encoder.get_rel_embedding())[buckets.clamp(0, 2 * span - 1)])
        return np.ascontiguousarray(vectors.reshape(len(vectors), self._heads, -1).transpose(1, 2, 0))

    def _linear(self, rows: str, linear: Any) -> str:
        op, weights = self._op, _array(linear.weight).T
        reach = np.maximum(self._ranges[linear], _SMALLEST_RANGE * np.median(self._ranges[linear]))
        shift = (reach**_SMOOTHING / np.abs(weights).max(axis=1).clip(1e-4) ** (1 - _SMOOTHING)).astype(np.float32)
        weights = weights * shift[:, None]
        steps = np.abs(weights).max(axis=0).clip(1e-8) / 127
        # Unsigned, since AVX2 saturates on unsigned by signed products.
        packed, zeros = (np.rint(weights / steps) + 128).astype(np.uint8), np.full(len(steps), 128, np.uint8)
        smooth = op("Mul", rows, 1 / shift)
        peak = op("Max", op("ReduceMax", op("Abs", smooth), [1]), np.float32(1e-12))
        product = op("DynamicQuantizeMatMul", op("Div", smooth, peak), packed, steps, zeros, domain="com.microsoft")
        return op("Add", op("Mul", product, peak), _array(linear.bias))

    def _norm(self, rows: str, owner: Any) -> str:
        norm = owner.LayerNorm
        return self._op("LayerNormalization", rows, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)

    def _op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return f"n{len(self._nodes) - 1}"

    def _constant(self, value: object) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return f"c{len(self._constants) - 1}"
