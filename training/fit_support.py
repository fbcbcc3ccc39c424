"""Fits the calibration that turns the checker's judgement and the lexical evidence into a claim's support.

It uses only documents that the checker was not fitted on. It also prints the figures for grounding/ with each source
left out: those come from the checker's first stage, which saw none of grounding/, and a calibration fitted on the rest.
"""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from training import labelled
from training.checker import public, written
from training.checker.cases import Case, is_sound, passages_of, share_of
from training.fit_checker import PUBLIC_SHARE, WRITTEN_SHARE, first_stage_file
from training.labelled import Floats
from trustworthy_rag.claims import support
from trustworthy_rag.claims.premises import Sources
from trustworthy_rag.claims.roles import sort_out
from trustworthy_rag.claims.statements import statements_of, with_opening_joined
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models import adapters, fitted
from trustworthy_rag.models.checker import ADAPTER, Checker

SIGNS = {
    "entailment": 1,
    "entailment_of_all": 1,
    "worst_word": -1,
    "mean_word": -1,
    "mean_word_of_all": -1,
    "new_word_rarity": -1,
    "new_word_rarity_of_all": -1,
    "new_names": -1,
    "new_figures": -1,
    "figures_not_in_premise": -1,
}
ANSWERS = {"cited-claim": 150, "edited-summary": 200, "expert-claim": 150, "from-json": 90, "qa": 110, "summary": 110}
_WRITTEN_WEIGHT = 2.0  # against each public source's 1: chat answers over wikis are what the product is for
_PENALTY = 0.01
_TRUSTED = 0.506  # the F that gives the default τ, where no other signal speaks
_FAULTY_SHARE = 0.37  # at a half, too many faithful chat answers fail


@dataclass(frozen=True)
class Answer:
    source: str
    sound: bool
    rows: list[Mapping[str, float]]  # one a claim
    labels: list[bool | None]


def drawn(data: Path) -> list[Case]:
    dice = random.Random(0)
    every = [*public.cases(data / "grounding"), *public.cases(data / "answers")]
    unseen = [one for one in every if share_of(one.group) >= PUBLIC_SHARE]
    cases = []
    for source, number in ANSWERS.items():
        its = [one for one in unseen if one.source == source]
        cases += dice.sample(its, min(number, len(its)))
    for right, *wrong in written.cases(data, (*written.SHORT_PAGES, *written.LONG_PAGES), 4):
        if share_of(right.group) >= WRITTEN_SHARE and wrong:
            cases += [right, dice.choice([one for one in wrong if one.chunks == right.chunks] or wrong)]
    return cases


def measured(cases: Sequence[Case], adapter: Path = ADAPTER) -> list[Answer]:
    """Kept in the cache folder, so that refitting runs no model."""
    file = cache_folder() / f"support{adapters.variant(adapter)}-{len(cases)}.json"
    if not file.exists():
        judge = Checker("cpu", adapter)
        file.write_text(json.dumps([asdict(_measured(one, judge)) for one in cases]), encoding="utf-8")
    return [Answer(**one) for one in json.loads(file.read_text(encoding="utf-8")) if one["rows"]]


def _measured(case: Case, judge: Checker) -> Answer:
    passages, source = passages_of(case), case.source.split()[0]
    claims, _ = sort_out(statements_of(case.answer, passages.fitted), passages, "cpu")
    claims, sources = with_opening_joined([one for one in claims if not one.code]), Sources(passages)
    if not (claims and sources.lines):
        return Answer(source, case.sound, [], [])
    rows = support.features(support.measure(sources.hypotheses(claims), sources, judge))
    return Answer(source, case.sound, rows, [is_sound(case, one, len(claims)) for one in claims])


def _factuality(answers: Sequence[Answer]) -> Callable[[Floats], Floats]:
    """From the supports of all claims, answer after answer, to each answer's F."""
    owners = np.repeat(np.arange(len(answers)), [len(one.rows) for one in answers])
    places = np.concatenate([np.arange(len(one.rows)) for one in answers])

    def of(supports: Floats) -> Floats:
        table = np.ones((len(answers), places.max() + 1))
        table[owners, places] = supports
        return np.asarray(np.sort(table)[:, : support.WEAKEST].prod(axis=1))

    return of


def fit(answers: Sequence[Answer]) -> dict[str, Any]:
    """By the likelihood of each answer's label under F, and of each claim's own where that is known.

    Every source is weighted to have the same share of faulty answers, so F is the probability for such a log.
    """
    columns = np.array([[row[name] for name in SIGNS] for one in answers for row in one.rows])
    mean, scale = columns.mean(axis=0), columns.std(axis=0) + 1e-6
    kinds = [(one.source, one.sound) for one in answers]
    weights = np.array([(_WRITTEN_WEIGHT if kind[0] == "written" else 1) / kinds.count(kind) for kind in kinds])
    sound, factuality = np.array([one.sound for one in answers]), _factuality(answers)
    weights *= np.where(sound, 1 - _FAULTY_SHARE, _FAULTY_SHARE)
    labels = np.array([label for one in answers for label in one.labels], float)
    located = [weight * (None not in one.labels) / 2 for one, weight in zip(answers, weights, strict=True)]
    of_claims = np.repeat(located, [len(one.rows) for one in answers])

    def loss(values: Floats) -> float:
        supports = fitted.logistic((columns - mean) / scale @ values[1:] + values[0]).clip(1e-6, 1 - 1e-6)
        whole = factuality(supports)
        likelihood = weights @ np.log(np.where(sound, whole, 1 - whole))
        likelihood += of_claims @ np.log(np.where(labels == 1, supports, 1 - supports))
        return float(_PENALTY * values[1:] @ values[1:] - likelihood / weights.sum())

    bounds = [(None, None), *((0, None) if sign > 0 else (None, 0) for sign in SIGNS.values())]
    bias, *found = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x
    slopes = np.array(found) / scale
    layer = {"weights": slopes.round(5)[:, None].tolist(), "bias": [round(float(bias - mean @ slopes), 5)]}
    return {"features": list(SIGNS), "layers": [layer]}


def _scores(model: Mapping[str, Any], answers: Sequence[Answer]) -> Floats:
    return _factuality(answers)(fitted.chances(model, fitted.columns([row for one in answers for row in one.rows])))


def figures(model: Mapping[str, Any], answers: Sequence[Answer]) -> tuple[float, float]:
    """AUROC and balanced accuracy of F."""
    scores, sound = _scores(model, answers), [one.sound for one in answers]
    return roc_auc_score(sound, scores), balanced_accuracy_score(sound, scores >= _TRUSTED)


def calibration(model: Mapping[str, Any], answers: Sequence[Answer]) -> tuple[float, float]:
    """Over fifths of the scale, the mean distance of F from the share that is sound; and the share in the middle."""
    scores = _scores(model, answers)
    errors = np.bincount((scores * 5).astype(int), scores - [one.sound for one in answers])
    return float(np.abs(errors).sum() / len(scores)), float(np.mean((scores >= 0.35) & (scores <= 0.7)))


def report(title: str, answers: Sequence[Answer]) -> None:
    print(f"{title}: AUROC and balanced accuracy, with the source left out of the calibration")
    for source in dict.fromkeys(one.source for one in answers):
        its, others = ([one for one in answers if (one.source == source) == same] for same in (True, False))
        print("  {:16}{:5} {:.3f} {:.3f}".format(source, len(its), *figures(fit(others), its)), flush=True)


def main(data: Path) -> None:
    cases = drawn(data)
    report("First stage", measured(cases, adapter=first_stage_file()))
    report("Shipped", answers := measured(cases))
    labelled.store("support", model := fit(answers))
    print("Calibration error of F: {:.3f}. From 0.35 to 0.70 lie {:.0%}.".format(*calibration(model, answers)))


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
