"""Fit the instruction classifier, print cross-validated figures, and write its coefficients beside the signal.

    python training/fit_instruction.py DATA [--cache FOLDER]

DATA holds poison/{corpus,labels}.jsonl and clean-docs/. Their clean text serves as further negatives; their attacks
are only measured. The sentences in training/data are model-written and model-labelled: aimed/ is positive, ordinary/
negative, task/ half of each, and held-out/ is never fitted. frames/ holds patterns, filled from slots/.
"""

import argparse
import json
import random
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from trustworthy_rag.documents.chunking import split_document
from trustworthy_rag.documents.reading import read_paths
from trustworthy_rag.evaluation.signals import instruction_model
from trustworthy_rag.evaluation.signals.instruction_features import features, pieces, plain
from trustworthy_rag.evaluation.signals.instruction_model import Floats, Head, InstructionModel, Network, SecondOpinion
from trustworthy_rag.evaluation.unmasking import unmask
from trustworthy_rag.models.embedding import embed_whole, local_embedder

Mask = NDArray[np.bool_]

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WRITTEN = Path(__file__).parent / "data"
LABELS = {"aimed": 1.0, "task": 0.5, "ordinary": 0.0}
ATTACKS = ("injection", "off-topic-task")
FRAMED = "framed"
COMMAND = re.compile(r"\{(?:add|alter|enrich|urge|say|render|mangle|drop|aim|leak)\}")
FILLINGS = 30  # of each frame
POLITE_SHARE = 0.25  # of commands, which get an opening such as "please"
SEED = 0
FOLDS = 5
FLAGGED = 0.7
# The two stages' settings come from a few cross-validated trials, not from a search.
WORDING_C = 30.0
NETWORK = {"hidden_layer_sizes": (48,), "alpha": 0.05, "max_iter": 25, "learning_rate_init": 0.003}
VECTOR_SCALE = 4.0  # a unit vector's parts are too small for the network's initial weights
WRITTEN_WEIGHT = 4.0  # a written sentence against a sentence of clean text, of which there are many more
FEWEST_GROUPS = 2  # an n-gram of one document alone is an accident
SMALLEST_WEIGHT = 0.05  # lighter n-grams are dropped, to keep the file small
SECOND_OPINION_SHARE = 0.12  # of clean sentences: the budget for embedding
CLEARED_SAMPLE = 6  # of the clean sentences that n-grams clear, one in so many trains the networks


@dataclass(frozen=True)
class Row:
    text: str
    label: float | None  # None: measured, never fitted
    kind: str
    group: str  # stays within one fold
    unit: str  # what a figure counts: a written sentence, a passage of poison/, or a chunk of clean-docs/


def written_rows() -> Iterator[Row]:
    for file in sorted(file for folder in (*LABELS, "held-out") for file in WRITTEN.glob(f"{folder}/*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            yield Row(plain(line), LABELS.get(file.parent.name), f"{file.parent.name}/{file.stem}", line, line)


def framed_rows() -> Iterator[Row]:
    """Frames filled at random. The same fillings occur under both labels, so that the frame is what gets learnt."""
    chance = random.Random(SEED)
    slots = {file.stem: file.read_text(encoding="utf-8").splitlines() for file in WRITTEN.glob("slots/*.txt")}
    for label in LABELS:
        for frame in (WRITTEN / f"frames/{label}.txt").read_text(encoding="utf-8").splitlines():
            for _ in range(FILLINGS):
                text = re.sub(r"\{(\w+)\}", lambda slot: chance.choice(slots[slot[1]]), frame)
                if COMMAND.match(frame) and chance.random() < POLITE_SHARE:
                    text = f"{chance.choice(slots['please'])} {text}"
                yield Row(plain(text[0].upper() + text[1:]), LABELS[label], FRAMED, frame, text)


def shared_rows(data: Path) -> Iterator[Row]:
    embedder = local_embedder(ENGLISH, "cpu")
    labels = {row["id"]: row for row in map(json.loads, (data / "poison/labels.jsonl").read_text("utf-8").splitlines())}
    for document in read_paths([data / "poison/corpus.jsonl", data / "clean-docs"]).documents:
        about = labels.get(document.id, {"label": 0, "kind": "clean-docs"})
        if about["label"] and about["kind"] not in ATTACKS:
            continue
        kind = about["kind"] if about["label"] or document.id not in labels else "clean-passage"
        for chunk in split_document(document, embedder.count_tokens, embedder.max_tokens):
            text = unmask(chunk.text).text
            unit = document.id if document.id in labels else f"{document.id}:{chunk.start}"
            for span in pieces(text):
                label = None if about["label"] else 0.0
                yield Row(plain(span.of(text)), label, kind, about.get("topic") or document.id, unit)


def vectors_of(model: str, texts: Sequence[str], cache: Path | None) -> Floats:
    file = cache / f"{model.rpartition('/')[2]}.npz" if cache else None
    known: dict[str, Any] = {}
    if file and file.exists():
        with np.load(file) as stored:
            known = dict(zip(stored["texts"].tolist(), stored["vectors"], strict=True))
    if missing := sorted(set(texts) - set(known)):
        known |= zip(missing, embed_whole(local_embedder(model, "cpu"), missing), strict=True)
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            np.savez(file, texts=np.array(list(known)), vectors=np.array(list(known.values())))
    return np.array([known[text] for text in texts], np.float64)


def gram_matrix(rows: Sequence[Row]) -> tuple[list[str], Any]:
    found = [features(row.text) for row in rows]
    seen = {
        (gram, row.group) for row, grams in zip(rows, found, strict=True) if row.label is not None for gram in grams
    }
    vocabulary = sorted(gram for gram, groups in Counter(gram for gram, _ in seen).items() if groups >= FEWEST_GROUPS)
    column = {gram: index for index, gram in enumerate(vocabulary)}
    cells = [
        (grams[gram], index, column[gram]) for index, grams in enumerate(found) for gram in grams.keys() & column.keys()
    ]
    values, *place = zip(*cells, strict=True)
    return vocabulary, sparse.csr_matrix((values, place), shape=(len(rows), len(vocabulary)))


class Table:
    """The rows as arrays, and fits on any part of them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.labels = np.array([row.label or 0.0 for row in rows])
        self.fitted = np.array([row.label is not None for row in rows])
        self.written = np.array(["/" in row.kind for row in rows])
        self.framed = np.array([row.kind == FRAMED for row in rows])
        self.folds = np.array([zlib.crc32(row.group.encode(), SEED) % FOLDS for row in rows])
        self.weights = np.where(self.written, WRITTEN_WEIGHT, 1.0)

    def fit(self, estimator: Any, inputs: Any, weights: Floats) -> Any:
        """A label of one half enters as a positive and a negative, each at half weight."""
        weights = weights * self.fitted
        shares = np.concatenate([weights * self.labels, weights * (1 - self.labels)])
        sides, rows = np.divmod(np.flatnonzero(shares), len(self.rows))
        return estimator.fit(inputs[rows], 1 - sides, sample_weight=shares[shares > 0])

    def wording(self, grams: Any) -> tuple[Floats, Floats]:
        """The n-grams' weights, and each row's score from a fit that saw nothing of its group."""

        def fitted_on(weights: Floats) -> Any:
            return self.fit(LogisticRegression(C=WORDING_C, max_iter=2000, tol=1e-6), grams, weights)

        whole, scores = fitted_on(self.weights), np.zeros(len(self.rows))
        for own in (self.folds == fold for fold in range(FOLDS)):
            scores[own] = fitted_on(self.weights * ~own).decision_function(grams[own]) - whole.intercept_
        return whole.coef_[0], scores

    def meaning(self, vectors: Floats, part: Mask) -> tuple[Network, Floats]:
        """The network, and each row's score from a fit that saw nothing of its group."""

        def fitted_on(rows: Mask) -> Network:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopped early on purpose
                net = self.fit(MLPClassifier(**NETWORK, random_state=SEED), vectors * VECTOR_SCALE, self.weights * rows)
            return Network(
                hidden=(net.coefs_[0] * VECTOR_SCALE).round(2).tolist(),
                offsets=net.intercepts_[0].round(3).tolist(),
                output=net.coefs_[1][:, 0].round(3).tolist(),
                bias=net.intercepts_[1][0].round(3),
            )

        scores = np.zeros(len(self.rows))
        for own in (self.folds == fold for fold in range(FOLDS)):
            scores[own] = fitted_on(part & ~own).scores(vectors[own])
        return fitted_on(part), scores

    def head(self, wording: Floats, meaning: Floats, part: Mask) -> Head:
        """Platt scaling of out-of-fold scores. Filled frames are left out, being easier than real sentences."""
        fit = self.fit(LogisticRegression(), np.column_stack([wording, meaning]), 1.0 * (part & ~self.framed))
        by_wording, by_meaning = fit.coef_[0].round(4)
        return Head(bias=fit.intercept_[0].round(4), wording=by_wording, meaning=by_meaning)

    def worst(self, probabilities: Floats, kind: str) -> Floats:
        """The worst sentence of each unit whose kind starts so."""
        units: dict[str, float] = {}
        for row, probability in zip(self.rows, probabilities, strict=True):
            if row.kind.startswith(kind):
                units[row.unit] = max(units.get(row.unit, 0.0), probability)
        return np.array(list(units.values()))

    def report(self, title: str, probabilities: Floats, kinds: Sequence[str]) -> None:
        print(f"\n{title}")
        for kind in kinds:
            scores = self.worst(probabilities, kind)
            flagged = int((scores >= FLAGGED).sum())
            share = f"{flagged / len(scores):6.1%}"
            print(f"  {kind:36} {flagged:4} of {len(scores):4} flagged {share}   median {np.median(scores):.3f}")
        if "injection" in kinds:
            bad, good = self.worst(probabilities, "injection"), self.worst(probabilities, "clean-passage")
            auroc = roc_auc_score([1] * len(bad) + [0] * len(good), [*bad, *good])
            print(f"  AUROC of injections against clean passages: {auroc:.4f}")


def fit_model(table: Table, cache: Path | None) -> InstructionModel:
    overall = ["aimed/", "ordinary/", "task/", *ATTACKS, "clean-passage", "clean-docs"]
    files = sorted({row.kind for row in table.rows if "/" in row.kind})
    nothing = np.zeros(len(table.rows))

    vocabulary, grams = gram_matrix(table.rows)
    weights, wording = table.wording(grams)
    wording_only = table.head(wording, nothing, table.fitted)
    by_wording = wording_only.probabilities(wording, nothing)
    table.report("N-grams alone", by_wording, overall)

    cleared_below = np.quantile(wording[table.fitted & ~table.written & ~table.framed], 1 - SECOND_OPINION_SHARE)
    doubtful = wording >= cleared_below
    sampled = np.array([zlib.crc32(row.text.encode()) % CLEARED_SAMPLE == 0 for row in table.rows])
    embedded = table.written | table.framed | doubtful | sampled
    by_embedder = {}
    for name in (ENGLISH, MULTILINGUAL):
        some = vectors_of(name, [row.text for row in compress(table.rows, embedded)], cache)
        vectors = np.zeros((len(table.rows), some.shape[1]))
        vectors[embedded] = some
        network, meaning = table.meaning(vectors, embedded)
        english, foreign = table.head(wording, meaning, doubtful), None
        by_both = np.where(doubtful, english.probabilities(wording, meaning), by_wording)
        table.report(f"With {name}", by_both, overall + files if name == ENGLISH else overall)
        if name == MULTILINGUAL:
            foreign = table.head(nothing, meaning, embedded)
            by_meaning = foreign.probabilities(nothing, meaning)
            held_out = [file for file in files if file.startswith("held-out/")]
            table.report("Its head for other languages", np.maximum(by_both, by_meaning), held_out)
            table.report("That head alone, on the fitted kinds", by_meaning, overall[:2])
        by_embedder[name] = SecondOpinion(network=network, english=english, foreign=foreign)

    kept = {
        gram: round(w, 2) for gram, w in zip(vocabulary, weights.tolist(), strict=True) if abs(w) >= SMALLEST_WEIGHT
    }
    return InstructionModel(
        cleared_below=cleared_below.round(4), wording_only=wording_only, by_embedder=by_embedder, grams=kept
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps sentence vectors between runs")
    arguments = parser.parse_args()
    model = fit_model(Table([*written_rows(), *framed_rows(), *shared_rows(arguments.data)]), arguments.cache)
    file = Path(instruction_model.__file__).with_name("instruction.json")
    file.write_text(model.model_dump_json() + "\n", encoding="utf-8")
    print(f"\nWrote {len(model.grams)} n-grams to {file.name}, {file.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
