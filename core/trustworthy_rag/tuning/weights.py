"""The AUC all over the triangle of α, β and γ."""

import math
from dataclasses import dataclass

import numpy as np

from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.tuning.metrics import Bools, auc
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import Floats, Scores

Weights = tuple[float, float, float]

STEPS = 20  # along a side, which puts the default weights on the grid
GRID: tuple[Weights, ...] = tuple(
    (alpha / STEPS, beta / STEPS, (STEPS - alpha - beta) / STEPS)
    for alpha in range(STEPS + 1)
    for beta in range(STEPS + 1 - alpha)
)


@dataclass(frozen=True)
class WeightMap:
    aucs: tuple[float, ...]  # one for each of GRID

    def best(self, near: Weights) -> Weights:
        """Of equally good weights, those that change the least."""
        ranks = [(round(area, 9), -math.dist(one, near)) for area, one in zip(self.aucs, GRID, strict=True)]
        return GRID[ranks.index(max(ranks))]


def weights_of(profile: Profile) -> Weights:
    return profile.alpha, profile.beta, profile.gamma


def damped_terms(scores: Scores) -> Floats:
    """A row each for F, C and 1 − P, times the dampeners. No dampener depends on the weights, so trust is linear."""
    damping = np.prod(list(scores.dampeners.values()), axis=0)
    terms: Floats = np.array([scores.factuality, scores.consistency, 1 - scores.poison]) * damping
    return terms


def trust_under(weights: Weights, terms: Floats) -> Floats:
    trust: Floats = np.dot(weights, terms).round(6)
    return trust


def map_of(terms: Floats, bad: Bools) -> WeightMap:
    of_bad, of_good = (np.ascontiguousarray(-terms[:, its]) for its in (bad, ~bad))
    return WeightMap(tuple(auc(np.dot(one, of_bad), np.dot(one, of_good)) for one in GRID))


def weight_map(labelled: Labelled, profile: Profile) -> WeightMap | None:
    """None for chunks, and without both classes."""
    bad = labelled.bad[labelled.counted]
    if labelled.table is None or bad.all() or not bad.any():
        return None
    return map_of(damped_terms(labelled.table.score(profile))[:, labelled.counted], bad)
