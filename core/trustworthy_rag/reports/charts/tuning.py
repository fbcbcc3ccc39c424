"""Charts of labelled samples. A point's pick names the fields of the profile that a click on it sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trustworthy_rag.reports.charts.chart import (
    ACCENT,
    BAD,
    GOOD,
    PLAIN,
    WARN,
    Axis,
    Bars,
    Chart,
    Line,
    Mark,
    Points,
    threshold_line,
    tint,
)
from trustworthy_rag.reports.measures import setting, tau_in_force, thresholds
from trustworthy_rag.tuning.assessment import BINS, Assessment
from trustworthy_rag.tuning.calibration import cuts, threshold_of
from trustworthy_rag.tuning.intervals import Estimate
from trustworthy_rag.tuning.metrics import Curves
from trustworthy_rag.tuning.weights import GRID, WeightMap, Weights
from trustworthy_rag.verdict.trust import Floats

_STOPS = 100  # steps along an axis; of the points that fall on the same one, one can be picked
_REACH = 200  # pixels; tied scores make long stretches of a curve on which no threshold lies
_LEGEND_LETTERS = 32
_TALL = 340  # pixels, with room for a legend of three lines
_FINEST = 500  # steps along an axis; points of a curve that fall on the same one are drawn once


def overview(assessment: Assessment) -> list[Chart]:
    by_label = bool(assessment.labelled.counted.any())
    charts = [distribution(assessment, by_label=by_label)] if assessment.histograms else []
    if not (assessment.curves and assessment.default_curves):
        return charts
    curves = {"This profile": assessment.curves, "Default": assessment.default_curves}
    roc, precision = _curve_charts(curves, [assessment])
    roc = replace(roc, marks=[*roc.marks, _stop_marks(assessment)], reach=_REACH)
    return [roc, precision, *charts, reliability(assessment)]


def compared(first: Assessment, second: Assessment) -> Sequence[Chart]:
    if first.curves and second.curves:
        return _curve_charts({"A": first.curves, "B": second.curves}, [first, second])
    return [replace(distribution(one), title=name) for name, one in (("A", first), ("B", second)) if one.histograms]


def roc_chart(title: str, marks: Sequence[Mark], height: int = 300) -> Chart:
    chance = Line((0, 1), (0, 1), colour=tint(PLAIN, 0.4), width=1)
    return Chart(title, Axis("False positive rate"), Axis("Recall"), [chance, *marks], height)


def roc_line(curves: Curves, name: str, colour: str, style: int) -> Line:
    return _line(np.append(0, curves.false_alarm_rate), np.append(0, curves.recall), name, colour, style)


def _curve_charts(curves: dict[str, Curves], assessments: Sequence[Assessment]) -> tuple[Chart, Chart]:
    roc: list[Mark] = []
    precision: list[Mark] = []
    for style, ((name, its), colour) in enumerate(zip(curves.items(), (ACCENT, PLAIN), strict=True)):
        roc.append(roc_line(its, f"{name}: AUC {its.auc.value:.3f}", colour, style))
        # In steps, so that the area under it is the average precision.
        steps = np.append(0, np.repeat(its.recall, 2)[:-1]), np.repeat(its.precision, 2)
        precision.append(_line(*steps, f"{name}: average {its.average_precision:.3f}", colour, style))
    for name, one, colour in zip(curves, assessments, (ACCENT, PLAIN), strict=False):
        label = f"{name} at " + ("each generator's τ" if one.own_taus else thresholds(one))
        shape: Literal["diamond", "circle"] = "diamond" if one.own_taus else "circle"  # that one may be off the curve
        dot = Points((), (), label, colour, shape, 11)
        roc += _operating_point(one.figures.false_alarm_rate, one.figures.recall, dot)
        precision += _operating_point(one.figures.recall, one.figures.precision, dot)
    title = "ROC curve of one τ for all" if any(one.own_taus for one in assessments) else "ROC curve"
    axes = Axis("Recall"), Axis("Precision")
    return roc_chart(title, roc, _TALL), Chart("Precision and recall", *axes, precision, _TALL)


def _line(x: Floats, y: Floats, name: str, colour: str, style: int) -> Line:
    points = np.round(_FINEST * np.column_stack([x, y])) / _FINEST
    moved = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    return Line(moved[:, 0].tolist(), moved[:, 1].tolist(), name, colour, style)


def _operating_point(x: Estimate | None, y: Estimate | None, dot: Points) -> Iterator[Mark]:
    if x and y:
        cross = (x.low, x.high, x.value, x.value, x.value), (y.value, y.value, y.value, y.low, y.high)
        yield Line(*cross, colour=str(dot.colours), width=1)
        yield replace(dot, x=[x.value], y=[y.value])


@dataclass(frozen=True)
class Stop:
    threshold: float
    false_alarm_rate: float
    recall: float


def stops(assessment: Assessment) -> list[Stop]:
    """A threshold for each point of the ROC curve. Of points that the eye cannot tell apart, one is kept."""
    counted = assessment.labelled.counted
    bad = assessment.labelled.bad[counted]
    tops, caught, false_alarms = cuts(assessment.scale, assessment.scores[counted], bad)
    points = np.column_stack([false_alarms / (~bad).sum(), caught / bad.sum()])
    _, kept = np.unique(np.round(_STOPS * points) @ (_STOPS + 1, 1), return_index=True)
    return [Stop(threshold_of(tops, cut), *points[cut].tolist()) for cut in kept]


def _stop_marks(assessment: Assessment) -> Points:
    found, scale, for_all = stops(assessment), assessment.scale, " for all" * bool(assessment.own_taus)
    return Points(
        [one.false_alarm_rate for one in found],
        [one.recall for one in found],
        colours=tint(ACCENT, 0),
        size=4,
        hovers=[
            f"{scale.threshold} {setting(one.threshold)}{for_all}: "
            f"{one.recall:.1%} caught, {one.false_alarm_rate:.1%} false alarms"
            for one in found
        ],
        picks=[f"{'poison_threshold' if scale.high_is_bad else 'tau'}={one.threshold}" for one in found],
    )


def distribution(assessment: Assessment, *, by_label: bool = False) -> Chart:
    """By label, the good rise and the bad hang down, each on its own scale."""
    counts, scale = assessment.histograms, assessment.scale
    every = [sum(its) for its in zip(*counts.values(), strict=True)]
    kinds = [("good", GOOD, 1), ("bad", BAD, -1)] if by_label else [(f"{scale.noun}s", PLAIN, 1)]
    marks: list[Mark] = []
    ticks: dict[float, str] = {}
    for kind, colour, reach in kinds:
        if bins := {at: number for at, number in enumerate(counts.get(kind, []) if by_label else every) if number}:
            most = max(bins.values())
            ticks[reach] = f"{most:,} {kind}"
            heights = [reach * max(number / most, 0.02) for number in bins.values()]
            hovers = [f"{number:,} {kind} from {at / BINS:.2f} to {(at + 1) / BINS:.2f}" for at, number in bins.items()]
            marks.append(Bars([(at + 0.5) / BINS for at in bins], heights, 0.9 / BINS, colours=colour, hovers=hovers))
    lines = [(one.tau, tau_in_force(one)) for one in assessment.own_taus if one.answers]
    for number, (at, name) in enumerate(lines or [(assessment.threshold, thresholds(assessment))]):
        line = threshold_line(at, 1.05, name[:_LEGEND_LETTERS] + "…" * (len(name) > _LEGEND_LETTERS))
        marks.append(replace(line, style=number + 1, colour=(PLAIN, ACCENT, WARN)[number % 3]))
    title = "Scores of good and bad" if by_label else "Distribution of scores"
    chart = Chart(title, Axis(scale.score), Axis(span=(-1.05 * by_label, 1.05), ticks=ticks), marks)
    return replace(chart, height=_TALL) if by_label else chart


def reliability(assessment: Assessment) -> Chart:
    """Each band of scores against how often it was right, with the 95% interval of that."""
    bands, scale = assessment.reliability, assessment.scale
    kind = "bad" if scale.high_is_bad else "good"
    scores, shares = [one.score for one in bands], [one.observed.value for one in bands]
    error = np.average(np.abs(np.subtract(scores, shares)), weights=[one.samples for one in bands])
    hovers = [f"{one.samples:,} around {one.score:.2f}: {one.observed.value:.0%} are {kind}" for one in bands]
    marks: list[Mark] = [
        Line((0, 1), (0, 1), "Calibrated", tint(PLAIN, 0.6), style=1, width=1),
        *(Line([one.score] * 2, (one.observed.low, one.observed.high), colour=ACCENT, width=1) for one in bands),
        Line(scores, shares, f"This profile: off by {error:.2f}", ACCENT),
        Points(scores, shares, colours=ACCENT, hovers=hovers),
    ]
    return Chart("Reliability of the score", Axis(scale.score), Axis(f"Share that is {kind}"), marks)


def weight_triangle(found: WeightMap, now: Weights) -> Chart:
    """α is at the top, β at the left and γ at the right."""

    def placed(*weights: Weights) -> tuple[list[float], list[float]]:
        return [(gamma - beta) / 2 for _, beta, gamma in weights], [alpha for alpha, _, _ in weights]

    low, high = min(found.aucs), max(found.aucs)
    # Cubed, since most of the triangle lies near the top of the range, and that is where differences matter.
    shades = [((area - low) / (high - low)) ** 3 if high > low else 0.5 for area in found.aucs]
    tiles = Points(
        *placed(*GRID),
        colours=[tint(ACCENT, 0.08 + 0.92 * shade) for shade in shades],
        shape="hexagon",
        size=12,
        hovers=[
            "α {:.2f}, β {:.2f}, γ {:.2f}: AUC {:.3f}".format(*one, area)
            for one, area in zip(GRID, found.aucs, strict=True)
        ],
        picks=["alpha={:g} beta={:g} gamma={:g}".format(*one) for one in GRID],
    )
    best = Points(*placed(found.best(now)), f"best, {high:.3f} (worst {low:.3f})", WARN, "star", 12)
    marks = [tiles, best, Points(*placed(now), "now", WARN, "circle-open", 16)]
    corners = Axis(span=(-0.55, 0.55), ticks={-0.5: "β", 0.5: "γ"})
    return Chart("AUC by weights: click to set them", corners, Axis(span=(-0.04, 1.05), ticks={1: "α"}), marks, 330)
