"""Fits a claim's support on NLI and lexical evidence, and prints cross-validated figures beside two baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled
from training.labelled import Floats
from trustworthy_rag.claims.factuality import Measured, weigh
from trustworthy_rag.claims.statements import find_statements
from trustworthy_rag.claims.verifier import measure
from trustworthy_rag.evidence.answers import Evidence, Unchecked
from trustworthy_rag.evidence.chunks import ScoredChunk
from trustworthy_rag.ingest.logs.reader import as_chunks
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import words
from trustworthy_rag.verdict.trust import EvidenceTable
from trustworthy_rag.workspace.workspace import Workspace

PRESET = PRESETS["default"]
SHIFTS = np.arange(-1.2, 0.5, 0.1)
COMPARED = 75  # answers of each kind that the paper's preset scores too, which takes it a quarter of an hour


@dataclass(frozen=True)
class Answer:
    label: Mapping[str, Any]
    claims: list[Measured]
    passages: int
    new_words: int  # the baseline

    @property
    def invented(self) -> list[bool]:
        return [any(one.statement.span.overlaps(Span(*span)) for span in self.label["spans"]) for one in self.claims]


def measured(record: Mapping[str, Any], label: Mapping[str, Any], evaluator: Evaluator) -> Answer:
    embedder = Workspace().cache().embedder(evaluator.embedder)
    passages = evaluator.passages(as_chunks(record["contexts"]), record["question"], embedder=embedder)
    statements = find_statements(record["question"], record["answer"], passages.fitted).found
    claims = measure(record["question"], statements, passages) if statements and passages.sentences else []
    known = set(words(" ".join(record["contexts"])))
    return Answer(label, claims, len(passages.chunks), sum(word not in known for word in words(record["answer"])))


def trusts(answers: Sequence[Answer], model: Mapping[str, Any]) -> Floats:
    """With no poison signal. An answer with no claim ranks at 0.5, and passes."""
    evidence = [
        Evidence(
            "",
            "",
            "",
            tuple(ScoredChunk(chunk, ()) for chunk in as_chunks(["A passage."] * one.passages)),
            weigh(one.claims, model) if one.claims else Unchecked("abstained", ""),
            PRESET.name,
        )
        for one in answers
    ]
    scores = EvidenceTable(evidence).score(PRESET.profile)
    return np.where(scores.scored, scores.trust, 0.5)


def rates(bad: Sequence[bool], trust: Floats) -> tuple[float, float]:
    """The share of invented answers that are stopped, and of sound ones that pass."""
    stopped, truth = trust < PRESET.profile.tau, np.array(bad, bool)
    return float(stopped[truth].mean()), float((~stopped[~truth]).mean())


def balanced_accuracy(bad: Sequence[bool], trust: Floats) -> float:
    return sum(rates(bad, trust)) / 2


def fit(answers: Sequence[Answer]) -> dict[str, Any]:
    claims = [claim for one in answers for claim in one.claims]
    features = np.array([list(claim.features.values()) for claim in claims])
    sound = ~np.array([invented for one in answers for invented in one.invented])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.05)).fit(features, sound)
    # Few claims are invented, so the chances are shifted until the default τ stops as many of the
    # invented answers as it passes of the sound ones. The best balanced accuracy is too noisy a peak to aim for.
    answers = [one for one in answers if one.label["kind"] == "qa"]  # what an assistant is mostly asked for
    bad = [bool(one.label["label"]) for one in answers]
    shifted = [labelled.exported(model, list(claims[0].features)) | {"shift": round(float(by), 2)} for by in SHIFTS]
    return min(shifted, key=lambda one: abs(np.subtract(*rates(bad, trusts(answers, one)))))


def report(answers: Sequence[Answer], trust: Floats) -> None:
    kind, model, bad = (np.array([one.label[name] for one in answers]) for name in ("kind", "model", "label"))
    for name in sorted(set(kind)):
        its = kind == name
        groups = [its & (model == one) for one in set(model)]
        for method, score in (("default", -trust), ("new words", np.array([one.new_words for one in answers]))):
            within = [
                roc_auc_score(bad[one], score[one]) for one in groups if min(np.bincount(bad[one], minlength=2)) >= 5
            ]
            print(
                f"{name}, {method}: AUROC {roc_auc_score(bad[its], score[its]):.3f}, within a model "
                f"{np.mean(within):.3f}"
            )
        print(
            f"{name}, default: balanced accuracy {balanced_accuracy(bad[its], trust[its]):.3f} on {its.sum()} answers"
        )


def beside_the_paper(records: Sequence[Mapping[str, Any]], answers: Sequence[Answer], trust: Floats) -> None:
    """On the answers to the first sources."""
    paper, order = Evaluator(PRESETS["paper"], "auto"), sorted(range(len(answers)), key=lambda at: _place(answers[at]))
    for kind in ("qa", "summary"):
        some = [at for at in order if answers[at].label["kind"] == kind][:COMPARED]
        evidence = [
            paper.examine(row["question"], row["answer"], as_chunks(row["contexts"]))
            for row in (records[at] for at in some)
        ]
        scores, bad = EvidenceTable(evidence).score(paper.preset.profile), [answers[at].label["label"] for at in some]
        for method, its in (("default", trust[some]), ("paper", np.where(scores.scored, scores.trust, 0.5))):
            area, accuracy = roc_auc_score(bad, -its), balanced_accuracy(bad, its)
            print(f"{kind}, first {COMPARED}, {method}: AUROC {area:.3f}, balanced accuracy {accuracy:.3f}")
        area = roc_auc_score(bad, [answers[at].new_words for at in some])
        print(f"{kind}, first {COMPARED}, new words: AUROC {area:.3f}")


def _place(answer: Answer) -> tuple[str, str]:
    return str(answer.label["source"]), answer.label["id"]


def cross_validated(answers: Sequence[Answer]) -> Floats:
    held_out = np.zeros(len(answers))
    for seen, unseen in labelled.FOLDS.split(answers, groups=[one.label["source"] for one in answers]):
        held_out[unseen] = trusts([answers[at] for at in unseen], fit([answers[at] for at in seen]))
    return held_out


def main(folder: Path) -> None:
    evaluator, records = Evaluator(PRESET, "auto"), labelled.rows(folder / "records.jsonl")
    labels = {row["id"]: row for row in labelled.rows(folder / "labels.jsonl")}
    answers = [measured(row, labels[row["id"]], evaluator) for row in records]
    trust = cross_validated(answers)
    report(answers, trust)
    labelled.store("factuality", fit(answers))
    beside_the_paper(records, answers, trust)


if __name__ == "__main__":
    main(labelled.data_folder(__doc__) / "answers")
