"""A BERT encoder with mean pooling, as the MiniLM sentence models are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from trustworthy_rag.models.graphs.graph import Graph, array
from trustworthy_rag.models.graphs.sessions import Tokens


def build(model: Any, samples: Sequence[Tokens]) -> onnx.ModelProto:
    graph, heads = Graph(model, samples, {"model_type": "bert", "hidden_act": "gelu"}), model.config.num_attention_heads
    op, tables, width = graph.op, model.embeddings, model.config.hidden_size // heads
    places = array(tables.position_embeddings.weight) + array(tables.token_type_embeddings.weight)[0]
    states = graph.norm(op("Add", graph.words(tables), op("Slice", places, [0], op("Shape", "ids"), [0])), tables)
    for layer in model.encoder.layer:
        part = layer.attention.self
        query, key, value = (graph.by_head(graph.linear(states, one)) for one in (part.query, part.key, part.value))
        scores = op("MatMul", query, op("Transpose", key, perm=[0, 2, 1]))
        states = graph.rest_of_layer(layer, states, op("Mul", scores, np.float32(width**-0.5)), value)
    return graph.finished(op("ReduceMean", states, [0]))
