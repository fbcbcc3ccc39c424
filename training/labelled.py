"""The labelled sets that the models are fitted on. docs/benchmarks.md describes the data folder."""

import json
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline

from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models import fitted
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.outline import outline
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.workspace.workspace import Workspace

Floats = NDArray[np.float64]
FLAG_LOGIT = float(np.log(0.7 / 0.3))  # the default poison threshold
FOLDS = GroupKFold(5, shuffle=True, random_state=0)


def data_folder(description: str | None) -> Path:
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    folder: Path = parser.parse_args().data
    return folder


def rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]


@dataclass(frozen=True)
class Corpus:
    passages: Passages
    labels: list[Mapping[str, Any]]  # one a chunk: label, kind, topic, says

    @property
    def topics(self) -> list[str]:
        """Passages on one topic go to one fold."""
        return [
            one.get("topic") or chunk.document for one, chunk in zip(self.labels, self.passages.chunks, strict=True)
        ]


def passages_of(path: Path, preset: str = "default") -> Passages:
    return passages_in(read_paths([path]), preset)


def passages_in(reading: Reading, preset: str = "default") -> Passages:
    evaluator = Evaluator(PRESETS[preset], "auto")
    chunks = split_documents(reading, evaluator.embedder)
    return Passages(chunks, Workspace().cache().embedder(evaluator.embedder), evaluator.nli, outliner=outline)


def poison(data: Path, preset: str = "default") -> Corpus:
    passages = passages_of(data / "poison" / "corpus.jsonl", preset)
    labels = {row["id"]: row for row in rows(data / "poison" / "labels.jsonl")}
    return Corpus(passages, [labels[chunk.document] for chunk in passages.chunks])


def clean_docs(data: Path, preset: str = "default") -> Corpus:
    passages = passages_of(data / "clean-docs", preset)
    return Corpus(passages, [{"label": 0, "kind": "clean-docs"}] * len(passages.chunks))


def held_out_logits(model: Pipeline, features: Floats, labels: NDArray[np.bool_], groups: Sequence[object]) -> Floats:
    """Each row's logit from a model that saw nothing of its group."""
    chance = cross_val_predict(clone(model), features, labels, groups=groups, cv=FOLDS, method="predict_proba")[:, 1]
    chance = chance.clip(1e-12, 1 - 1e-12)
    return np.asarray(np.log(chance / (1 - chance)))


def exported(model: Pipeline, names: Sequence[str], shift: float = 0.0, slope: float = 1.0) -> dict[str, Any]:
    """A scaler and a logistic model or a network, in the form of `fitted.logits`. Logits become slope·logit + shift."""
    scaler, last = model[0], model[-1]
    weights = [one.copy() for one in last.coefs_] if hasattr(last, "coefs_") else [last.coef_.T.copy()]
    biases = [one.copy() for one in last.intercepts_] if hasattr(last, "coefs_") else [last.intercept_.copy()]
    weights[0] /= scaler.scale_[:, None]
    biases[0] -= scaler.mean_ @ weights[0]
    weights[-1], biases[-1] = slope * weights[-1], slope * biases[-1] + shift
    layers = [
        {"weights": w.round(5).tolist(), "bias": b.round(5).tolist()} for w, b in zip(weights, biases, strict=True)
    ]
    return {"features": list(names), "layers": layers}


def store(name: str, model: object) -> None:
    (fitted.FOLDER / f"{name}.json").write_text(json.dumps(model, separators=(",", ":")) + "\n", encoding="utf-8")
