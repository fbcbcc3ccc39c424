"""BERT and RoBERTa encoders, with the heads that embed a text, rank a pair, mark an answer, and tag tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from trustworthy_rag.models.graphs.graph import Graph, array
from trustworthy_rag.models.graphs.sessions import Tokens


def build(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """Mean pooling, as in the MiniLM sentence models."""
    graph = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"})
    return graph.finished(graph.op("ReduceMean", _encoded(graph, model, graph.words(model.embeddings)), [0]))


def build_ranker(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """One logit for a pair. Its second text starts after the first separator."""
    graph, base = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"}), model.base_model
    op, types = graph.op, array(base.embeddings.token_type_embeddings.weight)
    separators = op("Cast", op("Equal", "ids", int(samples[0][-1])), to=onnx.TensorProto.INT64)
    second = op("Gather", types - types[0], op("CumSum", separators, 0, exclusive=1))
    states = _encoded(graph, base, op("Add", graph.words(base.embeddings), second))
    pooled = op("Tanh", _dense(graph, op("Gather", states, [0]), base.pooler.dense))
    return graph.finished(_dense(graph, pooled, model.classifier))


def build_reader(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logits that an answer starts and ends there."""
    graph, base = Graph(model, samples, {"model_type": "roberta", "hidden_act": "gelu"}), model.base_model
    states = _encoded(graph, base, graph.words(base.embeddings), first_place=model.config.pad_token_id + 1)
    return graph.finished(_dense(graph, states, model.qa_outputs))


def build_tagger(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logit of each tag."""
    graph = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"})
    return graph.finished(_dense(graph, _encoded(graph, model, graph.words(model.embeddings)), model.tagger))


def _encoded(graph: Graph, model: Any, words: str, first_place: int = 0) -> str:
    op, tables, width = graph.op, model.embeddings, model.config.hidden_size // model.config.num_attention_heads
    places = array(tables.position_embeddings.weight)[first_place:] + array(tables.token_type_embeddings.weight)[0]
    states = graph.norm(op("Add", words, op("Slice", places, [0], op("Shape", "ids"), [0])), tables)
    for layer in model.encoder.layer:
        part = layer.attention.self
        query, key, value = (graph.by_head(graph.linear(states, one)) for one in (part.query, part.key, part.value))
        scores = op("MatMul", query, op("Transpose", key, perm=[0, 2, 1]))
        states = graph.rest_of_layer(layer, states, op("Mul", scores, np.float32(width**-0.5)), value)
    return states


def _dense(graph: Graph, rows: str, linear: Any) -> str:
    return graph.op("Add", graph.op("MatMul", rows, array(linear.weight).T), array(linear.bias))
