"""Thresholds, and maybe weights, chosen from labelled samples, with figures from samples held out of the choice."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.errors import InputError
from trustworthy_rag.tuning.assessment import ENOUGH
from trustworthy_rag.tuning.labelled import Labelled, Scale
from trustworthy_rag.tuning.metrics import Bools, Figures
from trustworthy_rag.tuning.weights import Weights, damped_terms, map_of, trust_under, weights_of
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import Floats

GoalKind = Literal["f1", "budget", "percentile"]

FOLDS = 5
SEED = 0
FEWEST_FOR_OWN_TAU = 5  # of each class that the goal needs
_STEP = 1e-6  # scores have six decimals


@dataclass(frozen=True)
class Goal:
    """f1: the best F1. budget: the most catches within `share` false alarms. percentile: from good samples alone."""

    kind: GoalKind = "f1"
    share: float = 0.1
    per_generator: bool = False
    search_weights: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.share < 1:
            raise InputError(f"The budget or percentile is {100 * self.share:g}: give a number from 0 to below 100.")


@dataclass(frozen=True)
class Calibration:
    goal: Goal
    scale: Scale
    profile: Profile
    threshold: float
    before: Figures
    fitted: Figures  # on the samples that chose the profile, and so flattering
    held_out: Figures | None  # each sample judged by a choice made without it; None where there are too few
    fold_thresholds: tuple[float, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Choice:
    weights: Weights
    scores: Floats
    threshold: float
    own: Mapping[str, float]


def calibrate(labelled: Labelled, profile: Profile, goal: Goal) -> Calibration:
    """All that the goal does not choose stays as in `profile`."""
    assumed = goal.kind == "percentile" and not labelled.counted.any()
    used = labelled.scored if assumed else labelled.counted
    bad, scale, scores = labelled.bad[used], labelled.scale, labelled.score(profile)[used]
    _refuse_impossible(labelled, bad, goal)
    generators = np.asarray(labelled.generators)[used]
    terms = damped_terms(labelled.table.score(profile))[:, used] if labelled.table and goal.search_weights else None

    def choose(rows: Bools) -> _Choice:
        weights, its = weights_of(profile), scores
        if terms is not None:
            weights = map_of(terms[:, rows], bad[rows]).best(weights)
            its = trust_under(weights, terms)
        groups = {name: rows & (generators == name) for name in sorted(set(generators) - {""}) if goal.per_generator}
        own = {
            name: best_threshold(scale, its[group], bad[group], goal)
            for name, group in groups.items()
            if _fewest(bad[group], goal) >= FEWEST_FOR_OWN_TAU
        }
        return _Choice(weights, its, best_threshold(scale, its[rows], bad[rows], goal), own)

    def alarms(choice: _Choice) -> Bools:
        return scale.alarms(choice.scores, np.array([choice.own.get(name, choice.threshold) for name in generators]))

    chosen, folds = choose(np.ones_like(bad)), _folds(bad, min(FOLDS, _fewest(bad, goal)))
    held_out, fold_thresholds = np.zeros_like(bad), []
    for fold in range(folds.max() + 1 if folds.any() else 0):
        choice = choose(folds != fold)
        held_out[folds == fold] = alarms(choice)[folds == fold]
        fold_thresholds.append(choice.threshold)
    found = Calibration(
        goal,
        scale,
        _tuned(profile, chosen, labelled),
        chosen.threshold,
        Figures.of(bad, scale.alarms(scores, labelled.thresholds(profile)[used])),
        Figures.of(bad, alarms(chosen)),
        Figures.of(bad, held_out) if fold_thresholds else None,
        tuple(fold_thresholds),
        (),
    )
    without = sorted(set(generators) - {"", *chosen.own}) if goal.per_generator else []
    return replace(found, warnings=tuple(_warnings(found, without, assumed=assumed)))


def best_threshold(scale: Scale, scores: Floats, bad: Bools, goal: Goal) -> float:
    if goal.kind == "percentile":
        edge = np.quantile(scores[~bad], 1 - goal.share if scale.high_is_bad else goal.share)
        # A chunk is flagged at the threshold itself, and most good chunks tie at 0.
        return min(round(float(edge) + _STEP * scale.high_is_bad, 6), 1.0)
    tops, caught, false_alarms = cuts(scale, scores, bad)
    if goal.kind == "f1":
        merit = 2 * caught / (caught + false_alarms + bad.sum())
    else:
        merit = np.where(false_alarms <= goal.share * (~bad).sum() + 1e-9, caught, -false_alarms)
    return threshold_of(tops, int(np.lexsort((false_alarms, -merit))[0]))


def cuts(scale: Scale, scores: Floats, bad: Bools) -> tuple[Floats, NDArray[np.intp], NDArray[np.intp]]:
    """Every way that a threshold can part the samples: the highest that does so, its catches and its false alarms."""
    # Every threshold above one of these scores, up to and including the next, gives the same verdicts.
    tops = np.unique(np.append(scores, 1.0))
    below = [np.searchsorted(np.sort(scores[its]), tops) for its in (bad, ~bad)]
    caught, false_alarms = (bad.sum() - below[0], (~bad).sum() - below[1]) if scale.high_is_bad else below
    return tops, caught, false_alarms


def threshold_of(tops: Floats, cut: int) -> float:
    """Halfway between two scores, for the widest margin, in as few decimals as will do."""
    low, high = float(tops[cut - 1]) if cut else 0.0, float(tops[cut])
    rounded = (round((low + high) / 2, digits) for digits in range(2, 8))
    return next((middle for middle in rounded if low < middle <= high), high)


def _fewest(bad: Bools, goal: Goal) -> int:
    """The size of the smallest class that the goal needs."""
    good = int((~bad).sum())
    return good if goal.kind == "percentile" and not goal.search_weights else min(good, int(bad.sum()))


def _folds(bad: Bools, number: int) -> NDArray[np.intp]:
    """Each sample's fold. Shuffled, then dealt out class by class, so that every fold has its share of each."""
    order = np.lexsort((np.random.default_rng(SEED).permutation(len(bad)), bad))
    return np.argsort(order) % number


def _tuned(profile: Profile, choice: _Choice, labelled: Labelled) -> Profile:
    if labelled.scale.high_is_bad:
        return replace(profile, poison_threshold=choice.threshold, preset=labelled.preset)
    alpha, beta, gamma = choice.weights
    tuned = replace(profile, alpha=alpha, beta=beta, gamma=gamma, tau=choice.threshold)
    return replace(tuned, generator_taus=choice.own, preset=labelled.preset)


def _refuse_impossible(labelled: Labelled, bad: Bools, goal: Goal) -> None:
    noun = labelled.scale.noun
    if labelled.table is None and (goal.per_generator or goal.search_weights):
        raise InputError("Chunks have neither generators nor α, β and γ: calibrate the poison threshold alone.")
    if not labelled.scored.any():
        raise InputError(f"No {noun} has a score, so there is nothing to calibrate on: see why in the run.")
    if goal.per_generator and not any(labelled.generators.categories):
        raise InputError("No answer names its generator: add a model column, or calibrate one τ for all.")
    if len(bad) and bad.all():
        raise InputError(f"Every labelled {noun} is bad: label some good ones, or check which label means bad.")
    if not _fewest(bad, goal):
        needs = "Searching the weights" if goal.kind == "percentile" else "This goal"
        raise InputError(
            f"{needs} needs both good and bad {noun}s, and {'none is bad' if len(bad) else 'none has a label'}: "
            f"label some, or calibrate by a percentile alone, which needs only good {noun}s."
        )


def _warnings(found: Calibration, without_own_tau: list[str], *, assumed: bool) -> list[str]:
    goal, noun, cells = found.goal, found.scale.noun, found.fitted.confusion
    rate = (found.held_out or found.fitted).false_alarm_rate
    needed = {"good": cells.good} | ({"bad": cells.bad} if goal.kind != "percentile" or goal.search_weights else {})
    told = [f"No {noun} has a label, so all are taken to be good."] if assumed else []
    if few := [f"{number} {kind}" for kind, number in needed.items() if number < ENOUGH]:
        told.append(f"Too few {noun}s to rely on: {' and '.join(few)}. Label at least {ENOUGH} of each kind.")
    if not found.held_out:
        told.append("There are too few to hold any out, so nothing is cross-validated, and the figures flatter.")
    if goal.kind != "f1" and 0 < goal.share * cells.good < 1:
        told.append(f"{cells.good} good {noun}s cannot show a share as small as {100 * goal.share:g}%.")
    if goal.kind == "budget" and rate and rate.value > goal.share:
        told.append(f"False alarms came to {rate.value:.1%}, over the budget: ask for less, to leave a margin.")
    before, after = found.before.f1, found.held_out and found.held_out.f1
    if goal.kind == "f1" and before and after and after.value <= before.value:
        told.append("Cross-validated, this is no better than the profile as it stands: you may as well keep that.")
    if goal.search_weights and 0 in weights_of(found.profile):
        told.append("A weight of 0 ignores that kind of fault: make sure that these samples hold every kind you fear.")
    if without_own_tau:
        told.append(
            f"With fewer than {FEWEST_FOR_OWN_TAU} answers of a kind, these keep the overall τ: "
            f"{', '.join(without_own_tau)}."
        )
    return told
