"""Where the marks of the tuning charts go. The templates draw them as SVG, on a page and in a report alike."""

import math
from dataclasses import dataclass

import numpy as np

from trustworthy_rag.tuning.assessment import BINS, Assessment
from trustworthy_rag.tuning.metrics import Curves
from trustworthy_rag.tuning.weights import GRID, WeightMap, Weights
from trustworthy_rag.verdict.trust import Floats

LEFT, TOP, WIDTH, HEIGHT = 42, 10, 250, 210  # the plotting area, in a picture 300 wide
_STOPS = np.arange(51) / 50  # the thresholds that can be picked on the ROC curve
_SIDE, _APEX = 250, (150, 24)  # of the triangle
HEXAGON = "m0-6.8 5.9 3.4v6.8l-5.9 3.4-5.9-3.4v-6.8z"  # a tile's outline from its centre; centres are 12.5 apart


def x(share: float) -> float:
    return round(LEFT + WIDTH * share, 1)


def y(share: float) -> float:
    return round(TOP + HEIGHT * (1 - share), 1)


def roc(curves: Curves) -> str:
    return _points(np.append(0, curves.false_alarm_rate), np.append(0, curves.recall))


def precision_recall(curves: Curves) -> str:
    """In steps, so that the area under it is the average precision."""
    return _points(np.append(0, np.repeat(curves.recall, 2)[:-1]), np.repeat(curves.precision, 2))


def _points(across: Floats, up: Floats) -> str:
    """Points that fall on the same half pixel are drawn once."""
    halves = np.round(2 * np.column_stack([LEFT + WIDTH * across, TOP + HEIGHT * (1 - up)]))
    moved = np.append(True, np.diff(halves, axis=0).any(axis=1))
    return " ".join(f"{left:g},{top:g}" for left, top in (halves[moved] / 2).tolist())


@dataclass(frozen=True)
class Stop:
    threshold: float
    false_alarm_rate: float
    recall: float


def stops(assessment: Assessment) -> list[Stop]:
    """One threshold for each place on the ROC curve that a round number reaches."""
    if not (curves := assessment.curves):
        return []
    scale = assessment.scale
    reached = np.searchsorted(-curves.risks, -scale.risk(_STOPS), "right" if scale.high_is_bad else "left")
    rates, recalls = np.append(0, curves.false_alarm_rate), np.append(0, curves.recall)
    middles = {place: its[len(its) // 2] for place in np.unique(reached) if len(its := _STOPS[reached == place])}
    return [Stop(float(middle), float(rates[place]), float(recalls[place])) for place, middle in middles.items()]


@dataclass(frozen=True)
class Bar:
    start: float
    end: float
    number: int
    height: float  # a share of the tallest


def bars(*histograms: list[int]) -> list[Bar]:
    """Of their sum."""
    numbers = [sum(its) for its in zip(*histograms, strict=True)]
    return [
        Bar(at / BINS, (at + 1) / BINS, number, number / max(numbers)) for at, number in enumerate(numbers) if number
    ]


@dataclass(frozen=True)
class Tile:
    weights: Weights
    auc: float
    shade: float


def tiles(found: WeightMap) -> list[Tile]:
    low, high = min(found.aucs), max(found.aucs)
    # Cubed, since most of the triangle lies near the top of the range, and that is where differences matter.
    shades = [((area - low) / (high - low)) ** 3 if high > low else 0.5 for area in found.aucs]
    return [
        Tile(one, area, round(0.08 + 0.92 * shade, 2))
        for one, area, shade in zip(GRID, found.aucs, shades, strict=True)
    ]


def in_triangle(weights: Weights) -> str:
    """α is at the top, β at the left and γ at the right."""
    alpha, beta, gamma = weights
    return f"{_APEX[0] + _SIDE * (gamma - beta) / 2:.1f} {_APEX[1] + _SIDE * math.sqrt(3) / 2 * (1 - alpha):.1f}"
