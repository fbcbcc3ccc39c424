"""A DeBERTa-v3 classifier. Position terms are worked out once, and the last layer only for the tokens that are read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx

from trustworthy_rag.models.graphs.graph import Floats, Graph, array
from trustworthy_rag.models.graphs.kernel import quantised
from trustworthy_rag.models.graphs.sessions import Tokens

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


def build(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    graph = Graph(model, samples, _LAYOUT)
    return graph.finished(_read(graph, model, lambda _: [0], partial(_classified, graph, model)))


def build_checker(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """The logits of the three heads, for the first token and for each one after the first separator."""
    graph = Graph(model, samples, _LAYOUT)
    op = graph.op

    def wanted(ids: str) -> str:
        separators = op("Cast", op("Equal", ids, int(samples[0][-1])), to=onnx.TensorProto.INT64)
        return op("Concat", [0], op("Reshape", op("NonZero", op("CumSum", separators, 0, exclusive=1)), [-1]), axis=0)

    def heads(states: str) -> str:
        others = (_dense(graph, head, states) for head in (model.tagger, model.roles))
        return op("Concat", _classified(graph, model, states), *others, axis=1)

    return graph.finished(_read(graph, model, wanted, heads))


def build_tagger(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logit of each tag."""
    graph = Graph(model, samples, {name: value for name, value in _LAYOUT.items() if name != "pooler_hidden_act"})
    states = _encoded(graph, model, model.base_model.encoder.layer)
    return graph.finished(graph.each(partial(_dense, graph, model.tagger), states))


def _classified(graph: Graph, model: Any, states: str) -> str:
    return _dense(graph, model.classifier, graph.op("Gelu", _dense(graph, model.pooler.dense, states)))


def _dense(graph: Graph, linear: Any, rows: str) -> str:
    return graph.op("Gemm", rows, *map(array, linear.parameters()), transB=1)


def _read(graph: Graph, model: Any, wanted: Callable[[str], object], head: Callable[[str], str]) -> str:
    """`head` reads the last layer's states at the places that `wanted` finds in a text's ids."""
    *layers, last = model.base_model.encoder.layer

    def finish(ids: str, states: str, query: str, key: str, value: str) -> str:
        places = wanted(ids)
        scores = graph.op("Gather", _scores(graph, model, last, query, key), places, axis=1)
        return head(graph.rest_of_layer(last, graph.op("Gather", states, places), graph.attended(last, scores, value)))

    states = _encoded(graph, model, layers)
    return graph.each(finish, "ids", states, *_projected(graph, last, states))


def _encoded(graph: Graph, model: Any, layers: Sequence[Any]) -> str:
    def attend(layer: Any, query: str, key: str, value: str) -> str:
        return graph.attended(layer, _scores(graph, model, layer, query, key), value)

    states = graph.norm(graph.words(model.base_model.embeddings), model.base_model.embeddings)
    for layer in layers:
        attended = graph.each(partial(attend, layer), *_projected(graph, layer, states))
        states = graph.rest_of_layer(layer, states, attended)
    return states


def _scale(layer: Any) -> float:
    return float((3 * layer.attention.self.attention_head_size) ** -0.5)


def _projected(graph: Graph, layer: Any, states: str) -> list[str]:
    part = layer.attention.self
    return graph.projected(layer, states, (part.query_proj, part.key_proj, part.value_proj), _scale(layer))


def _scores(graph: Graph, model: Any, layer: Any, query: str, key: str) -> str:
    """Of one text: each query against each key, and each of the two against the distance between them."""
    op, part, longest = graph.op, layer.attention.self, model.config.max_position_embeddings
    heads, size = model.config.num_attention_heads, op("Shape", query, end=1)
    window = op("Sub", [longest], size), op("Add", [longest], size)  # the distances that the text has, and one more
    start, shorter = op("Sub", size, [1]), op("Concat", [heads], size, [-1], axis=0)

    def against(rows: str, table: Floats) -> str:
        """Row i of the product is wanted from column n - 1 - i on. Cut into rows one shorter, those places line up."""
        packed, steps = zip(*map(quantised, np.pad(table, [(0, 0), (0, 0), (0, 1)])), strict=True)
        needed = (op("Slice", one, *window, [2]) for one in (np.stack(packed), np.stack(steps)[:, None]))
        product = op("DynamicQuantizeMatMul", rows, *needed, domain="com.microsoft")
        flat = op("Slice", op("Reshape", product, [heads, -1]), start, [-1], [1])
        return op("Slice", op("Reshape", flat, shorter), [0], size, [2])

    query, key = graph.by_head(query), graph.by_head(key)
    return op(
        "Sum",
        graph.matched(query, key),
        against(query, _by_distance(model, part.key_proj)[..., ::-1]),
        op("Transpose", against(key, _by_distance(model, part.query_proj) * _scale(layer)), perm=[0, 2, 1]),
    )


def _by_distance(model: Any, projection: Any) -> Floats:
    """The projected position vectors: heads × width × each distance from the most negative up."""
    import torch
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    encoder, longest = model.base_model.encoder, model.config.max_position_embeddings
    span, distances = encoder.position_buckets, torch.arange(1 - longest, longest)
    buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long() + span
    vectors = array(projection(encoder.get_rel_embedding())[buckets.clamp(0, 2 * span - 1)])
    return np.ascontiguousarray(vectors.reshape(len(vectors), model.config.num_attention_heads, -1).transpose(1, 2, 0))
