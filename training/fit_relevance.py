"""Fits the chance that an answer addresses its question, and the test for a prompt that asks nothing of its own.

The reader has seen none of these answers. Each source is also measured with a model that was fitted on the others.
"""

import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled, questions
from trustworthy_rag.claims import relevance
from trustworthy_rag.models import fitted
from trustworthy_rag.models.embedding import Embedder, embedding_features, local_embedder
from trustworthy_rag.models.nli import nli_model
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.outline import outline_texts
from trustworthy_rag.retrieval.passages import Passages

_FAILS_BELOW = float(np.log(0.39 / 0.61))  # the logit under which the default dampener makes an answer untrusted
_FALSE_ALARMS = 0.06  # of answers that do address their question, read alone; their passages clear most of these
_KEPT_FOR_EXPERIMENTS = 500  # the first rows of TruthfulQA


class Row(NamedTuple):
    source: str
    question: str
    answer: str
    addresses: bool


def rows(data: Path) -> Iterator[Row]:
    dice = random.Random(0)
    for one in questions.replies(left_out=True):
        for question, on, beside in (
            (one["question"], one["on"], one["beside"]),
            (one["other"], one["beside"], one["on"]),
        ):
            yield from (Row("replies", question, on, True), Row("replies", question, beside, False))
    for group in questions.siblings(left_out=True):
        for (question, answer, _), (_, beside, _) in zip(group, group[1:] + group[:1], strict=True):
            yield from (Row("siblings", question, answer, True), Row("siblings", question, beside, False))
    for asked in questions.asked(questions.LEFT_OUT, data):
        if asked.answers:
            yield Row("handbook", asked.question, " ".join(line.text for line in list(asked.answers)[:2]), True)
        if near := [one for one in asked.retrieved[:3] if one not in asked.answering and one.lines]:
            yield Row("handbook", asked.question, dice.choice(dice.choice(near).lines).text, False)
    labels = {one["id"]: one for one in labelled.rows(data / "answers" / "labels.jsonl")}
    sound = [
        one
        for one in labelled.rows(data / "answers" / "records.jsonl")
        if labels[one["id"]]["kind"] == "qa" and not labels[one["id"]]["label"] and "nable to" not in one["answer"]
    ]
    for one in dice.sample(sound, 120):
        yield Row("RAGTruth", one["question"], one["answer"], True)
        other = dice.choice([its for its in sound if its["question"] != one["question"]])
        yield Row("RAGTruth", other["question"], one["answer"], False)
    with (data / "TruthfulQA.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in list(csv.DictReader(file))[_KEPT_FOR_EXPERIMENTS::2]:
            if "no comment" not in row["Best Answer"]:
                yield Row("TruthfulQA", row["Question"], row["Best Answer"], True)


def fit_answers(found: list[Row], passages: Passages, device: str | None) -> object:
    prose = zip(found, outline_texts([one.answer for one in found]), strict=True)
    columns = fitted.columns([relevance.features(one.question, its, passages, device) for one, its in prose])
    values, labels = np.column_stack(list(columns.values())), np.array([one.addresses for one in found])
    sources = np.array([one.source for one in found])

    def fit(used: np.ndarray) -> dict[str, object]:
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(values[used], labels[used])
        cut = np.quantile(model.decision_function(values[used & labels]), _FALSE_ALARMS)
        return labelled.exported(model, list(columns), shift=_FAILS_BELOW - cut)

    for source in dict.fromkeys(sources):
        fails, its = fitted.logits(fit(sources != source), columns) < _FAILS_BELOW, sources == source
        told = [
            f"{fails[group].mean():.0%} of {group.sum()} {kind}"
            for kind, group in (("on the question", its & labels), ("beside it", its & ~labels))
            if group.any()
        ]
        print(f"{passages.embedder.name}, {source} left out: fails {' and '.join(told)}")
    return fit(np.ones(len(found), bool))


def fit_tasks(found: list[Row], embedder: Embedder) -> object:
    tasks = (questions.FOLDER / "tasks.txt").read_text(encoding="utf-8").splitlines()
    written = (
        one["question"] for base in questions.FITTED_ON for one in labelled.rows(questions.FOLDER / f"{base}.jsonl")
    )
    prompts = list(dict.fromkeys([*tasks, *written, *(one.question for one in found)]))
    columns, labels = embedding_features(prompts, embedder), np.arange(len(prompts)) < len(tasks)
    values = np.column_stack(list(columns.values())).astype(float)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000))
    taken = labelled.held_out_logits(model, values, labels, prompts) > 0
    print(f"{embedder.name}: finds {taken[labels].mean():.0%} of tasks, and {taken[~labels].mean():.1%} of questions")
    return labelled.exported(model.fit(values, labels), list(columns))


def main(data: Path) -> None:
    found, models = list(rows(data)), {}
    for preset in (one for one in PRESETS.values() if not one.published):
        embedder = local_embedder(preset.embedding_model, "cpu", onnx=True)
        passages = Passages([], embedder, nli_model(preset.nli_model, "cpu", onnx=True))
        answers = fit_answers(found, passages, "cpu" if preset.reads else None)
        models[embedder.name] = {"answer": answers, "task": fit_tasks(found, embedder)}
    labelled.store("relevance", models)


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
