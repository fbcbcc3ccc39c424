"""Metrics of a detector. Bad is the positive class, and a higher risk means more likely bad."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.tuning.intervals import Estimate, auc_estimate, f1_estimate, wilson
from trustworthy_rag.verdict.trust import Floats

Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Confusion:
    caught: int
    missed: int
    false_alarms: int
    passed: int

    @classmethod
    def of(cls, bad: Bools, alarms: Bools) -> Self:
        passed, false_alarms, missed, caught = np.bincount(2 * bad + alarms, minlength=4).tolist()
        return cls(caught, missed, false_alarms, passed)

    @property
    def bad(self) -> int:
        return self.caught + self.missed

    @property
    def good(self) -> int:
        return self.false_alarms + self.passed


@dataclass(frozen=True)
class Figures:
    """A figure that would divide by zero is None."""

    confusion: Confusion
    accuracy: Estimate | None
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    false_alarm_rate: Estimate | None

    @classmethod
    def of(cls, bad: Bools, alarms: Bools) -> Self:
        cells = Confusion.of(bad, alarms)
        return cls(
            cells,
            wilson(cells.caught + cells.passed, len(bad)),
            wilson(cells.caught, cells.caught + cells.false_alarms),
            wilson(cells.caught, cells.bad),
            f1_estimate(cells.caught, cells.missed + cells.false_alarms),
            wilson(cells.false_alarms, cells.good),
        )


@dataclass(frozen=True, eq=False)
class Curves:
    """One entry for each distinct risk, the highest first: what an alarm from that risk on would give."""

    risks: Floats
    false_alarm_rate: Floats
    recall: Floats
    precision: Floats
    auc: Estimate
    average_precision: float


def curves(bad: Bools, risk: Floats) -> Curves | None:
    """None without both classes."""
    if bad.all() or not bad.any():
        return None
    of_bad, of_good, risks = np.sort(risk[bad]), np.sort(risk[~bad]), np.unique(risk)[::-1]
    caught, false_alarms = (len(its) - np.searchsorted(its, risks) for its in (of_bad, of_good))
    recall, precision = caught / len(of_bad), caught / (caught + false_alarms)
    average_precision = float(np.diff(recall, prepend=0) @ precision)
    area = auc_estimate(_outranked(of_bad, of_good), 1 - _outranked(of_good, of_bad))
    return Curves(risks, false_alarms / len(of_good), recall, precision, area, average_precision)


def auc(of_bad: Floats, of_good: Floats) -> float:
    """The chance that a bad sample has a higher risk than a good one, to six decimals. A tie counts half."""
    # Sorted together, with each risk's class in its lowest bit. One sort puts the bad last among ties and one puts
    # them first, so the mean of the two rank sums is that of mid-ranks. The weight map needs this 231 times.
    ranks = np.arange(len(of_bad) + len(of_good), dtype=float)
    keys = np.rint(np.concatenate([of_bad, of_good]) * 1e6).astype(np.int32) * 2
    keys[: len(of_bad)] += 1
    rank_sums = ranks @ (np.sort(keys) & 1) + ranks @ (~np.sort(keys ^ 1) & 1)
    return float(rank_sums - len(of_bad) * (len(of_bad) - 1)) / (2 * len(of_bad) * len(of_good))


def _outranked(risks: Floats, ordered: Floats) -> Floats:
    """For each risk, the share of `ordered` below it."""
    return (np.searchsorted(ordered, risks, "left") + np.searchsorted(ordered, risks, "right")) / (2 * len(ordered))
