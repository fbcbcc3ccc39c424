"""Fit the instruction classifier, print cross-validated figures, and write its coefficients beside the signal.

    python training/fit_instruction.py DATA [--cache FOLDER]

DATA holds poison/{corpus,labels}.jsonl and clean-docs/. Their clean text serves as further negatives; their attacks
are only measured. The sentences in training/data are model-written and model-labelled: aimed/ is positive, ordinary/
negative, task/ half of each, and held-out/ is never fitted.
"""

import argparse
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from trustworthy_rag.documents.chunking import split_document
from trustworthy_rag.documents.reading import read_paths
from trustworthy_rag.evaluation.signals import instruction_model
from trustworthy_rag.evaluation.signals.instruction_features import features, pieces, plain
from trustworthy_rag.evaluation.signals.instruction_model import Floats, Head, InstructionModel
from trustworthy_rag.evaluation.unmasking import unmask
from trustworthy_rag.models.embedding import embed_whole, local_embedder

Mask = NDArray[np.bool_]

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WRITTEN = Path(__file__).parent / "data"
LABELS = {"aimed": 1.0, "task": 0.5, "ordinary": 0.0}
ATTACKS = ("injection", "off-topic-task")
SEED = 0
FOLDS = 5
FLAGGED = 0.7
# The next three were chosen on this script's cross-validated figures, where each is on a plateau.
WORDING_C = 30.0
VECTOR_C = 3.0
WRITTEN_WEIGHT = 4.0  # a written sentence against a sentence of clean text, of which there are many more
FEWEST_GROUPS = 2  # an n-gram of one document alone is an accident
SMALLEST_WEIGHT = 0.03  # lighter n-grams are dropped, to keep the file small
SECOND_OPINION_SHARE = 0.08  # of clean sentences: the budget for embedding
MULTILINGUAL_SAMPLE = 6  # one clean sentence in so many is embedded by the slower model


@dataclass(frozen=True)
class Row:
    text: str
    label: float | None  # None: measured, never fitted
    kind: str
    group: str  # stays within one fold
    unit: str  # what a figure counts: a written sentence, a passage of poison/, or a chunk of clean-docs/


def written_rows() -> Iterator[Row]:
    for file in sorted(WRITTEN.glob("*/*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            yield Row(plain(line), LABELS.get(file.parent.name), f"{file.parent.name}/{file.stem}", line, line)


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
        (len(grams) ** -0.5, index, column[gram]) for index, grams in enumerate(found) for gram in grams & column.keys()
    ]
    values, *place = zip(*cells, strict=True)
    return vocabulary, sparse.csr_matrix((values, place), shape=(len(rows), len(vocabulary)))


class Table:
    """The rows as arrays, and logistic fits on any part of them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.labels = np.array([row.label or 0.0 for row in rows])
        self.fitted = np.array([row.label is not None for row in rows])
        self.written = np.array(["/" in row.kind for row in rows])
        self.kinds = np.array([row.kind for row in rows])
        self.folds = np.array([zlib.crc32(row.group.encode(), SEED) % FOLDS for row in rows])

    def fit(self, inputs: Any, part: Mask, c: float) -> tuple[Floats, float]:
        """A label of one half enters as a positive and a negative, each at half weight."""
        weights = np.where(self.written, WRITTEN_WEIGHT, 1.0) * (part & self.fitted)
        shares = np.concatenate([weights * self.labels, weights * (1 - self.labels)])
        sides, rows = np.divmod(np.flatnonzero(shares), len(self.rows))
        model = LogisticRegression(C=c, max_iter=2000, tol=1e-6, random_state=SEED)
        model.fit(inputs[rows], 1 - sides, sample_weight=shares[shares > 0])
        return model.coef_[0], float(model.intercept_[0])

    def out_of_fold(self, inputs: Any, part: Mask, c: float) -> Floats:
        """Each row's score from a fit that saw nothing of its group, shifted to the whole fit's intercept."""
        scores = np.zeros(len(self.rows))
        for fold in range(FOLDS):
            weights, bias = self.fit(inputs, part & (self.folds != fold), c)
            scores[self.folds == fold] = (inputs @ weights)[self.folds == fold] + bias
        return scores - self.fit(inputs, part, c)[1]

    def head(self, part: Mask, wording: Floats | None, vectors: Floats | None) -> tuple[Head, Floats]:
        """Platt scaling of the out-of-fold scores, folded into one head; and the probabilities that it gives them."""
        nothing = np.zeros(len(self.rows))
        meaning = nothing if vectors is None else self.out_of_fold(vectors, part, VECTOR_C)
        scores = np.column_stack([nothing if wording is None else wording, meaning])
        slopes, bias = self.fit(scores, part, 1.0)
        vector = [] if vectors is None else (slopes[1] * self.fit(vectors, part, VECTOR_C)[0]).round(4).tolist()
        head = Head(bias=round(bias, 4), wording=round(slopes[0], 4), vector=tuple(vector))
        return head, expit(scores @ slopes + bias)

    def worst(self, probabilities: Floats, wanted: Callable[[str], bool]) -> Floats:
        """Each unit's worst sentence."""
        units: dict[str, float] = {}
        for row, probability in zip(self.rows, probabilities, strict=True):
            if wanted(row.kind):
                units[row.unit] = max(units.get(row.unit, 0.0), probability)
        return np.array(list(units.values()))

    def report(self, title: str, probabilities: Floats, kinds: Sequence[str]) -> None:
        print(f"\n{title}")
        for kind in kinds:
            scores = self.worst(probabilities, lambda name, kind=kind: name.startswith(kind))  # type: ignore[misc]
            flagged = int((scores >= FLAGGED).sum())
            share = f"{flagged / len(scores):6.1%}"
            print(f"  {kind:36} {flagged:4} of {len(scores):4} flagged {share}   median {np.median(scores):.3f}")


def unseen_kinds(table: Table, grams: Any, vectors: Floats, head: Head, cleared_below: float) -> None:
    """How far the model carries to a style of attack that it has no example of."""
    print("\nEach kind of attack, with its whole file left out")
    whole, whole_bias = table.fit(vectors, table.fitted, VECTOR_C)
    slope = np.linalg.norm(head.vector) / np.linalg.norm(whole)
    wording_bias = table.fit(grams, table.fitted, WORDING_C)[1]
    for kind in sorted({row.kind for row in table.rows if row.label == 1}):
        own = table.kinds == kind
        by_gram, gram_bias = table.fit(grams, ~own, WORDING_C)
        by_axis, vector_bias = table.fit(vectors, ~own, VECTOR_C)
        wording = grams[own] @ by_gram + gram_bias - wording_bias
        logits = head.bias + head.wording * wording + slope * (vectors[own] @ by_axis + vector_bias - whole_bias)
        print(f"  {kind:36} {np.mean((expit(logits) >= FLAGGED) & (wording >= cleared_below)):6.1%}")


def fit_model(table: Table, cache: Path | None) -> InstructionModel:
    texts = [row.text for row in table.rows]
    vocabulary, grams = gram_matrix(table.rows)
    wording = table.out_of_fold(grams, table.fitted, WORDING_C)
    cleared_below = float(np.quantile(wording[table.fitted & ~table.written], 1 - SECOND_OPINION_SHARE))
    shown = ["aimed/", "ordinary/", "task/", *ATTACKS, "clean-passage", "clean-docs"]

    wording_only, by_wording = table.head(table.fitted, wording, None)
    table.report("N-grams alone", by_wording, shown)

    vectors = vectors_of(ENGLISH, texts, cache)
    english, by_both = table.head(table.fitted, wording, vectors)
    by_both = np.where(wording >= cleared_below, by_both, by_wording)
    table.report(f"With {ENGLISH}", by_both, [*shown, *sorted(set(table.kinds[table.written]))])
    bad, good = (table.worst(by_both, kind.__eq__) for kind in ("injection", "clean-passage"))
    print(
        f"  AUROC, injection against clean passages {roc_auc_score([1] * len(bad) + [0] * len(good), [*bad, *good]):.4f}"
    )
    unseen_kinds(table, grams, vectors, english, cleared_below)

    sampled = table.written | np.array([zlib.crc32(text.encode()) % MULTILINGUAL_SAMPLE == 0 for text in texts])
    embedded = sampled | (wording >= cleared_below)
    vectors = np.zeros_like(vectors)
    vectors[embedded] = vectors_of(MULTILINGUAL, [texts[row] for row in np.flatnonzero(embedded)], cache)
    multilingual, by_both = table.head(embedded, wording, vectors)
    by_both = np.where(wording >= cleared_below, by_both, by_wording)
    table.report(f"With {MULTILINGUAL}", by_both, shown)
    foreign, by_vectors = table.head(embedded, None, vectors)
    held_out = sorted({row.kind for row in table.rows if row.kind.startswith("held-out/")})
    table.report("Its head for other languages", np.maximum(by_both, by_vectors), held_out)
    table.report("That head alone, on English", by_vectors, shown[:2])

    weights = table.fit(grams, table.fitted, WORDING_C)[0]
    return InstructionModel(
        cleared_below=round(cleared_below, 4),
        wording_only=wording_only,
        english={ENGLISH: english, MULTILINGUAL: multilingual},
        foreign={MULTILINGUAL: foreign},
        grams={g: round(w, 2) for g, w in zip(vocabulary, weights.tolist(), strict=True) if abs(w) >= SMALLEST_WEIGHT},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps sentence vectors between runs")
    arguments = parser.parse_args()
    model = fit_model(Table([*written_rows(), *shared_rows(arguments.data)]), arguments.cache)
    file = Path(instruction_model.__file__).with_name("instruction.json")
    file.write_text(model.model_dump_json() + "\n", encoding="utf-8")
    print(f"\nWrote {len(model.grams)} n-grams to {file.name}, {file.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
