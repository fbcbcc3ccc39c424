"""BERT and RoBERTa encoders, with the heads that embed a text, rank a pair, mark an answer, and tag tokens."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import onnx

from trustworthy_rag.models.graphs.graph import Graph, array
from trustworthy_rag.models.graphs.sessions import Tokens

# At these, the outputs stray from fp32 a third and a fifth less than at the usual share.
_SENTENCE_SMOOTHING, _READER_SMOOTHING = 0.45, 0.5


def build(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """Mean pooling, as in the MiniLM sentence models."""
    graph = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"}, _SENTENCE_SMOOTHING)
    states = _encoded(graph, model, graph.words(model.embeddings))
    return graph.finished(graph.each(lambda rows: graph.op("ReduceMean", rows, [0]), states))


def build_ranker(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """One logit for a pair. Its second text starts after the first separator."""
    graph, base = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"}), model.base_model
    op, types = graph.op, array(base.embeddings.token_type_embeddings.weight)

    def second(ids: str) -> str:
        separators = op("Cast", op("Equal", ids, int(samples[0][-1])), to=onnx.TensorProto.INT64)
        return op("Gather", types - types[0], op("CumSum", separators, 0, exclusive=1))

    def ranked(rows: str) -> str:
        return _dense(graph, op("Tanh", _dense(graph, op("Gather", rows, [0]), base.pooler.dense)), model.classifier)

    states = _encoded(graph, base, op("Add", graph.words(base.embeddings), graph.each(second, "ids")))
    return graph.finished(graph.each(ranked, states))


def build_reader(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logits that an answer starts and ends there."""
    graph = Graph(model, samples, {"model_type": "roberta", "hidden_act": "gelu"}, _READER_SMOOTHING)
    base = model.base_model
    states = _encoded(graph, base, graph.words(base.embeddings), first_place=model.config.pad_token_id + 1)
    return graph.finished(graph.each(lambda rows: _dense(graph, rows, model.qa_outputs), states))


def build_tagger(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    """For each token, the logit of each tag."""
    graph = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"})
    states = _encoded(graph, model, graph.words(model.embeddings))
    return graph.finished(graph.each(lambda rows: _dense(graph, rows, model.tagger), states))


def _encoded(graph: Graph, model: Any, words: str, first_place: int = 0) -> str:
    op, tables, width = graph.op, model.embeddings, model.config.hidden_size // model.config.num_attention_heads
    table = array(tables.position_embeddings.weight)[first_place:] + array(tables.token_type_embeddings.weight)[0]

    def attend(layer: Any, query: str, key: str, value: str) -> str:
        return graph.attended(layer, graph.matched(graph.by_head(query), graph.by_head(key)), value)

    places = graph.each(lambda ids: op("Slice", table, [0], op("Shape", ids), [0]), "ids")
    states = graph.norm(op("Add", words, places), tables)
    for layer in model.encoder.layer:
        part = layer.attention.self
        projected = graph.projected(layer, states, (part.query, part.key, part.value), width**-0.5)
        states = graph.rest_of_layer(layer, states, graph.each(partial(attend, layer), *projected))
    return states


def _dense(graph: Graph, rows: str, linear: Any) -> str:
    return graph.op("Add", graph.op("MatMul", rows, array(linear.weight).T), array(linear.bias))
