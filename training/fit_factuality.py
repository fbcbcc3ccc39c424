"""Fits a claim's support on NLI and lexical evidence, and prints cross-validated figures beside a word count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled
from training.labelled import Floats
from trustworthy_rag.documents.document import Span
from trustworthy_rag.documents.records import as_chunks
from trustworthy_rag.evaluation.agent import Agent
from trustworthy_rag.evaluation.claims import find_statements
from trustworthy_rag.evaluation.evidence import Evidence, ScoredChunk, Unchecked
from trustworthy_rag.evaluation.factuality import Measured, weigh
from trustworthy_rag.evaluation.presets import PRESETS
from trustworthy_rag.evaluation.trust import EvidenceTable
from trustworthy_rag.evaluation.verifier import measure
from trustworthy_rag.evaluation.words import words
from trustworthy_rag.workspace.workspace import Workspace

PRESET = PRESETS["default"]
SLOPE = 0.8  # gentle enough that the dampener's fade still ranks the doubtful answers
SHIFTS = np.arange(-2.0, 0.5, 0.15)


@dataclass(frozen=True)
class Answer:
    label: Mapping[str, Any]
    claims: list[Measured]
    passages: int
    new_words: int  # the baseline

    @property
    def invented(self) -> list[bool]:
        return [any(one.statement.span.overlaps(Span(*span)) for span in self.label["spans"]) for one in self.claims]


def measured(record: Mapping[str, Any], label: Mapping[str, Any], agent: Agent) -> Answer:
    embedder = Workspace().memory().embedder(agent.embedder)
    passages = agent.passages(as_chunks(record["contexts"]), embedder=embedder)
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


def balanced_accuracy(bad: Sequence[bool], trust: Floats) -> float:
    stopped, truth = trust < PRESET.profile.tau, np.array(bad, bool)
    return float(stopped[truth].mean() + (~stopped[~truth]).mean()) / 2


def fit(answers: Sequence[Answer]) -> dict[str, Any]:
    claims = [claim for one in answers for claim in one.claims]
    features = np.array([list(claim.features.values()) for claim in claims])
    sound = ~np.array([invented for one in answers for invented in one.invented])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.05)).fit(features, sound)
    # Few claims are invented, so the chances are shifted until the default τ is the best line between answers.
    bad = [bool(one.label["label"]) for one in answers]
    shifted = [labelled.exported(model, list(claims[0].features), float(shift), SLOPE) for shift in SHIFTS]
    accuracy = np.convolve([balanced_accuracy(bad, trusts(answers, one)) for one in shifted], np.ones(3), "same")
    return shifted[int(accuracy.argmax())]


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


def main(answers: Sequence[Answer]) -> None:
    held_out = np.zeros(len(answers))
    for seen, unseen in labelled.FOLDS.split(answers, groups=[one.label["source"] for one in answers]):
        held_out[unseen] = trusts([answers[at] for at in unseen], fit([answers[at] for at in seen]))
    report(answers, held_out)
    labelled.store("factuality", fit(answers))


if __name__ == "__main__":
    folder, agent = labelled.data_folder(__doc__) / "answers", Agent(PRESET, "auto")
    labels = {row["id"]: row for row in labelled.rows(folder / "labels.jsonl")}
    main([measured(row, labels[row["id"]], agent) for row in labelled.rows(folder / "records.jsonl")])
