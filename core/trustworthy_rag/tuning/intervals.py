"""Figures with their 95% intervals. None shrinks to a point, however few the samples or perfect the score."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from trustworthy_rag.verdict.trust import Floats

_LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + _LEVEL) / 2)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def wilson(hits: int, total: int) -> Estimate | None:
    """None for a share of nothing."""
    if not total:
        return None
    # SciPy's also works out a p-value, which takes a millisecond, and each move of a slider needs 30 of these.
    middle, reach = hits + _Z**2 / 2, _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low, high = (float(end / (total + _Z**2)) for end in (middle - reach, middle + reach))
    return Estimate(hits / total, low if hits else 0.0, high if hits < total else 1.0)


def f1_estimate(caught: int, errors: int) -> Estimate | None:
    """None where there is neither a bad sample nor an alarm.

    F1 is 2s / (1 + s), where s is the share of catches among catches and errors, so the interval of s carries over.
    """
    if not (share := wilson(caught, caught + errors)):
        return None
    return Estimate(2 * caught / (2 * caught + errors), *(2 * end / (1 + end) for end in (share.low, share.high)))


def mean_estimate(scores: Floats) -> Estimate | None:
    """Of scores from 0 to 1. None if there are none."""
    return _jeffreys(scores) if len(scores) else None


def auc_estimate(of_bad: Floats, of_good: Floats) -> Estimate:
    """With DeLong's variance, from the share of the other class that each sample is ranked rightly against."""
    fewer, more = sorted((of_bad, of_good), key=len)
    return _jeffreys(fewer, float(more.var()) / len(more))


def _jeffreys(scores: Floats, more_variance: float = 0.0) -> Estimate:
    """The mean, with the interval of a proportion that varies as much. An added 0 and 1 keep that variance above 0."""
    from scipy.stats import beta  # slow to import, and the first page needs none of it

    mean, padded = float(scores.mean()), np.append(scores, (0, 1))
    size = padded.mean() * (1 - padded.mean()) / (padded.var() / len(padded) + more_variance)
    low, high = beta.interval(_LEVEL, mean * size + 0.5, (1 - mean) * size + 0.5)
    return Estimate(mean, min(float(low), mean), max(float(high), mean))
