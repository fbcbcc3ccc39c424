"""A DeBERTa-v3 classifier. Position terms are worked out once, and the last layer only for the tokens that are read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from trustworthy_rag.models.graphs.graph import Floats, Graph, array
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
    return graph.finished(_classified(graph, model, _encoded(graph, model, [0])))


def build_checker(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """The logits of the three heads, for the first token and for each one after the first separator."""
    graph = Graph(model, samples, _LAYOUT)
    op = graph.op
    separators = op("Cast", op("Equal", "ids", int(samples[0][-1])), to=onnx.TensorProto.INT64)
    second = op("Reshape", op("NonZero", op("CumSum", separators, 0, exclusive=1)), [-1])
    states = _encoded(graph, model, op("Concat", [0], second, axis=0))
    heads = [op("Gemm", states, *map(array, head.parameters()), transB=1) for head in (model.tagger, model.roles)]
    return graph.finished(op("Concat", _classified(graph, model, states), *heads, axis=1))


def build_tagger(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logit of each tag."""
    graph = Graph(model, samples, {name: value for name, value in _LAYOUT.items() if name != "pooler_hidden_act"})
    states = _encoded(graph, model, graph.op("Range", 0, graph.op("Size", "ids"), 1))
    return graph.finished(graph.op("Gemm", states, *map(array, model.tagger.parameters()), transB=1))


def _classified(graph: Graph, model: Any, states: str) -> str:
    pooled = graph.op("Gelu", graph.op("Gemm", states, *map(array, model.pooler.dense.parameters()), transB=1))
    return graph.op("Gemm", pooled, *map(array, model.classifier.parameters()), transB=1)


def _encoded(graph: Graph, model: Any, wanted: object) -> str:
    """The last layer's states of the tokens at the places `wanted`."""
    config, layers = model.config, model.base_model.encoder.layer
    op, longest, heads = graph.op, config.max_position_embeddings, config.num_attention_heads
    states, size = graph.norm(graph.words(model.base_model.embeddings), model.base_model.embeddings), op("Shape", "ids")
    window = op("Sub", [longest], size), op("Add", [longest - 1], size)  # the distances that the pair has
    places = op("Range", 0, op("Squeeze", size), 1)
    distances = op("Add", op("Sub", op("Unsqueeze", places, [1]), places), op("Sub", size, [1]))
    by_query = op("Expand", distances, [heads, 1, 1])
    by_key = op("Transpose", by_query, perm=[0, 2, 1])
    for layer in layers:
        part = layer.attention.self
        key, value = (graph.by_head(graph.linear(states, one)) for one in (part.key_proj, part.value_proj))
        if layer is layers[-1]:
            states, by_query, by_key = (
                op("Gather", one, wanted, axis=at) for at, one in enumerate((states, by_query, by_key))
            )
        query = graph.by_head(graph.linear(states, part.query_proj))
        of_keys, of_queries = (
            op("Slice", _by_distance(model, one), *window, [2]) for one in (part.key_proj, part.query_proj)
        )
        scores = op(
            "Sum",
            op("MatMul", query, op("Transpose", key, perm=[0, 2, 1])),
            op("GatherElements", op("MatMul", query, of_keys), by_query, axis=2),
            op("Transpose", op("GatherElements", op("MatMul", key, of_queries), by_key, axis=2), perm=[0, 2, 1]),
        )
        scale = np.float32((3 * part.attention_head_size) ** -0.5)
        states = graph.rest_of_layer(layer, states, op("Mul", scores, scale), value)
    return states


def _by_distance(model: Any, projection: Any) -> Floats:
    """The projected position vectors: heads × width × each distance from the most negative up."""
    import torch
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    encoder, longest = model.base_model.encoder, model.config.max_position_embeddings
    span, distances = encoder.position_buckets, torch.arange(1 - longest, longest)
    buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long() + span
    vectors = array(projection(encoder.get_rel_embedding())[buckets.clamp(0, 2 * span - 1)])
    return np.ascontiguousarray(vectors.reshape(len(vectors), model.config.num_attention_heads, -1).transpose(1, 2, 0))
