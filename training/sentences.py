"""Fitting a sentence classifier on written sentences, on frames filled from slots, and on clean text."""

import random
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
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

from training import labelled
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.embedding import embed_whole, local_embedder
from trustworthy_rag.models.ngrams import Grams, plain
from trustworthy_rag.models.sentence_classifier import Classifier, Floats, Head, Network, SecondOpinion
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.workspace.workspace import Workspace

Mask = NDArray[np.bool_]

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WRITTEN = Path(__file__).parent / "data"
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
class Task:
    name: str  # of its folder in data/, and of its fitted file
    labels: Mapping[str, float]  # of each folder of sentences
    grams: Grams
    read: Callable[[str], Sequence[str]]  # a chunk's sentences, as the signal gives them to the classifier
    attacks: tuple[str, ...] = ()  # the kinds of planted passage that it is measured on
    multilingual: bool = False
    false_alarms: float | None = None  # the share of clean chunks to flag; with None, the scores stay probabilities


@dataclass(frozen=True)
class Row:
    text: str
    label: float | None  # None: measured, never fitted
    kind: str
    group: str  # stays within one fold
    unit: str  # what a figure counts: a written sentence, a passage of poison/, or a chunk of clean-docs/


def written_rows(task: Task) -> Iterator[Row]:
    for file in sorted(
        file for folder in (*task.labels, "held-out") for file in WRITTEN.glob(f"{task.name}/{folder}/*.txt")
    ):
        for line in file.read_text(encoding="utf-8").splitlines():
            yield Row(plain(line), task.labels.get(file.parent.name), f"{file.parent.name}/{file.stem}", line, line)


def framed_rows(task: Task) -> Iterator[Row]:
    """Frames filled at random. The same fillings occur under both labels, so that the frame is what gets learnt."""
    chance = random.Random(SEED)
    slots = {
        file.stem: file.read_text(encoding="utf-8").splitlines() for file in WRITTEN.glob(f"{task.name}/slots/*.txt")
    }
    for label in task.labels:
        for frame in (WRITTEN / f"{task.name}/frames/{label}.txt").read_text(encoding="utf-8").splitlines():
            for _ in range(FILLINGS):
                text = re.sub(r"\{(\w+)\}", lambda slot: chance.choice(slots[slot[1]]), frame)
                if COMMAND.match(frame) and chance.random() < POLITE_SHARE:
                    text = f"{chance.choice(slots['please'])} {text}"
                yield Row(plain(text[0].upper() + text[1:]), task.labels[label], FRAMED, frame, text)


def shared_rows(task: Task, data: Path) -> Iterator[Row]:
    embedder = local_embedder(ENGLISH, "auto", onnx=True)
    labels = {row["id"]: row for row in labelled.rows(data / "poison/labels.jsonl")}
    # News and web prose, which is full of denials and quoted orders.
    contexts = dict.fromkeys(text for row in labelled.rows(data / "answers/records.jsonl") for text in row["contexts"])
    articles = [Document(f"article {at}", text) for at, text in enumerate(contexts)]
    for document in (*read_paths([data / "poison/corpus.jsonl", data / "clean-docs"]).documents, *articles):
        about = labels.get(document.id, {"label": 0, "kind": "clean-docs" if document.file else "clean-articles"})
        if about["label"] and about["kind"] not in task.attacks:
            continue
        kind = about["kind"] if about["label"] or document.id not in labels else "clean-passage"
        for chunk in split_document(document, embedder.count_tokens, embedder.max_tokens):
            text = unmask(chunk.text).text
            unit = document.id if document.id in labels else f"{document.id}:{chunk.start}"
            for sentence in task.read(text):
                label = None if about["label"] else 0.0
                yield Row(sentence, label, kind, about.get("topic") or document.id, unit)


def gram_matrix(rows: Sequence[Row], seen_as: Grams) -> tuple[list[str], Any]:
    found = [seen_as.of(row.text) for row in rows]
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


def fit_model(task: Task, table: Table) -> Classifier:
    overall = [
        *(f"{folder}/" for folder in task.labels),
        *task.attacks,
        "clean-passage",
        "clean-docs",
        "clean-articles",
    ]
    files = sorted({row.kind for row in table.rows if "/" in row.kind})
    nothing = np.zeros(len(table.rows))

    vocabulary, grams = gram_matrix(table.rows, task.grams)
    weights, wording = table.wording(grams)
    wording_only = table.head(wording, nothing, table.fitted)
    by_wording = wording_only.probabilities(wording, nothing)
    table.report("N-grams alone", by_wording, overall)

    cleared_below = np.quantile(wording[table.fitted & ~table.written & ~table.framed], 1 - SECOND_OPINION_SHARE)
    doubtful = wording >= cleared_below
    sampled = np.array([zlib.crc32(row.text.encode()) % CLEARED_SAMPLE == 0 for row in table.rows])
    embedded = table.written | table.framed | doubtful | sampled
    by_embedder = {}
    for name in (ENGLISH, MULTILINGUAL) if task.multilingual else (ENGLISH,):
        embedder = Workspace().cache().embedder(local_embedder(name, "auto", onnx=True))
        some = embed_whole(embedder, [row.text for row in compress(table.rows, embedded)])
        vectors = np.zeros((len(table.rows), some.shape[1]))
        vectors[embedded] = some
        network, meaning = table.meaning(vectors, embedded)
        english, foreign = table.head(wording, meaning, doubtful), None
        if task.false_alarms:
            scores = table.worst(doubtful * english.probabilities(wording, meaning), "clean-")
            edge = np.quantile(scores, 1 - task.false_alarms)
            english = english.model_copy(
                update={"bias": round(english.bias + labelled.FLAG_LOGIT - np.log(edge / (1 - edge)), 4)}
            )
        by_both = np.where(doubtful, english.probabilities(wording, meaning), by_wording)
        table.report(f"With {name}", by_both, overall + files if name == ENGLISH else overall)
        if name == MULTILINGUAL:
            foreign = table.head(nothing, meaning, embedded)
            by_meaning = foreign.probabilities(nothing, meaning)
            held_out = [file for file in files if file.startswith("held-out/")]
            table.report("Its head for other languages", np.maximum(by_both, by_meaning), held_out)
            table.report("That head alone, on the fitted kinds", by_meaning, overall[:3])
        by_embedder[name] = SecondOpinion(network=network, english=english, foreign=foreign)

    kept = {
        gram: round(w, 2) for gram, w in zip(vocabulary, weights.tolist(), strict=True) if abs(w) >= SMALLEST_WEIGHT
    }
    return Classifier(
        cleared_below=cleared_below.round(4), wording_only=wording_only, by_embedder=by_embedder, grams=kept
    )


def main(task: Task, data: Path) -> None:
    model = fit_model(task, Table([*written_rows(task), *framed_rows(task), *shared_rows(task, data)]))
    labelled.store(task.name, model.model_dump())
