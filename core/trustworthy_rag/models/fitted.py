"""Small models, stored as JSON by the scripts in training/."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trustworthy_rag.memo import digest_of_weights
from trustworthy_rag.models.graphs.sessions import GRAPH

FOLDER = Path(__file__).parent / "weights"


@cache
def stored(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def fingerprint() -> str:
    """Of the weights, and of the graphs that run them."""
    return f"{digest_of_weights()} {GRAPH}"


def logits(model: Mapping[str, Any], features: Mapping[str, Any]) -> NDArray[np.float64]:
    """A logistic model, or a network of such layers with ReLU between them. Each feature is a column of values."""
    values = np.column_stack([features[name] for name in model["features"]]).astype(float)
    for depth, layer in enumerate(model["layers"]):
        values = (np.maximum(values, 0) if depth else values) @ np.array(layer["weights"]) + layer["bias"]
    return values[:, 0]


def chances(model: Mapping[str, Any], features: Mapping[str, Any]) -> NDArray[np.float64]:
    return logistic(logits(model, features))


def logistic(logit: ArrayLike) -> NDArray[np.float64]:
    """Importing scipy.special for this would add a quarter of a second to every start."""
    return np.asarray(1 / (1 + np.exp(-np.clip(logit, -30, 30))))


def columns(rows: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows] for name in rows[0]}
