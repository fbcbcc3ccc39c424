"""Figures with their 95% intervals."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

DRAWS = 20_000
SEED = 0
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def wilson(hits: int, total: int) -> Estimate | None:
    """None for a share of nothing."""
    if not total:
        return None
    share, pull = hits / total, Z * Z / total
    centre = (share + pull / 2) / (1 + pull)
    reach = Z * math.sqrt(share * (1 - share) / total + pull / (4 * total)) / (1 + pull)
    return Estimate(share, centre - reach if hits else 0.0, centre + reach if hits < total else 1.0)


def bootstrapped_f1(caught: int, errors: int, total: int) -> Estimate | None:
    """A percentile bootstrap. None where there is neither a bad sample nor an alarm.

    F1 depends only on how many resampled rows are catches and how many are errors, so one multinomial draw stands
    for each resampling, and the cost does not grow with the samples. A draw with neither has no F1, and is left out.
    """
    if not caught + errors:
        return None
    shares = np.array([caught, errors, total - caught - errors]) / total
    catches, mistakes, _ = np.random.default_rng(SEED).multinomial(total, shares, DRAWS).T
    sums = 2 * catches + mistakes
    low, high = np.percentile(2 * catches[sums > 0] / sums[sums > 0], [2.5, 97.5])
    return Estimate(2 * caught / (2 * caught + errors), float(low), float(high))
