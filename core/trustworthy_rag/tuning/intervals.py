"""Figures with their 95% intervals. None shrinks to a point, however few the samples or perfect the score."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from trustworthy_rag.verdict.trust import Floats

_LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + _LEVEL) / 2)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def wilson(hits: int, total: int) -> Estimate | None:
    """None for a share of nothing."""
    if not total:
        return None
    from scipy.stats import binomtest  # slow to import, and the first page needs none of it

    low, high = binomtest(int(hits), int(total)).proportion_ci(_LEVEL, "wilson")
    return Estimate(hits / total, float(low), float(high))


def f1_estimate(caught: int, errors: int) -> Estimate | None:
    """None where there is neither a bad sample nor an alarm.

    F1 is 2s / (1 + s), where s is the share of catches among catches and errors, so the interval of s carries over.
    """
    if not (share := wilson(caught, caught + errors)):
        return None
    return Estimate(2 * caught / (2 * caught + errors), *(2 * end / (1 + end) for end in (share.low, share.high)))


def auc_estimate(of_bad: Floats, of_good: Floats) -> Estimate:
    """From the share of the other class that each sample is ranked rightly against.

    DeLong's variance is 0 at a perfect score. So the smaller class gets one perfect and one worst sample more, and the
    interval is Jeffreys's for a proportion that would have that variance.
    """
    from scipy.stats import beta

    area = float(of_bad.mean())
    fewer, more = sorted((of_bad, of_good), key=len)
    fewer = np.append(fewer, (0, 1))
    size = fewer.mean() * (1 - fewer.mean()) / (fewer.var() / len(fewer) + more.var() / len(more))
    low, high = beta.interval(_LEVEL, area * size + 0.5, (1 - area) * size + 0.5)
    return Estimate(area, min(float(low), area), max(float(high), area))
