"""The figures of the experiments."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from trustworthy_rag.experiments.datasets import FEVER, TRUTHFUL_QA
from trustworthy_rag.experiments.findings import Findings
from trustworthy_rag.experiments.outcomes import Condition
from trustworthy_rag.reports.charts.chart import BAD, PLAIN, Axis, Bars, Cells, Chart, Line, categories
from trustworthy_rag.reports.charts.tuning import roc_chart, roc_line
from trustworthy_rag.tuning.intervals import Estimate, mean_estimate, wilson
from trustworthy_rag.verdict.trust import Floats, Scores

_BINS = 10
_MEASURES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_PARTS: Mapping[str, Callable[[Scores], Floats]] = {
    "Factuality": lambda scores: scores.factuality,
    "Consistency": lambda scores: scores.consistency,
    "Poison": lambda scores: scores.poison,
}
CLEAN, POISONED = "clean", "poisoned"


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    needs: str  # the options whose runs it is drawn from
    panels: tuple[Chart, ...]


def figures(findings: Findings) -> list[Figure]:
    """A figure that no stored run can fill has no panels. Every range is a 95% interval."""
    drawn: list[tuple[str, str, str, Iterable[Chart]]] = [
        ("detection-by-strategy", "Detection by strategy", "--per-strategy", _detection(findings)),
        ("trust-clean-poisoned", "Trust of clean and poisoned samples", "--quick", map(_histogram, findings.mixed)),
        ("confusion-matrices", "Confusion matrices, mixed attack", "--quick", map(_matrix, findings.mixed)),
        ("truthfulqa-fever", "TruthfulQA against FEVER", "--all, or --data with both", _datasets(findings)),
        ("ablation", "Ablation of the weights α, β, γ", "--quick", _ablation(findings)),
        ("component-breakdown", "Factuality, consistency and poison", "--quick", map(_breakdown, findings.mixed)),
        ("trust-by-strategy", "Trust by strategy", "--per-strategy", _trust(findings)),
        ("roc-by-generator", "ROC by generator", "--grid", _roc(findings)),
    ]
    return [Figure(name, title, needs, tuple(panels)) for name, title, needs, panels in drawn]


def _bars(title: str, axis: str, series: Mapping[str, Mapping[str, Estimate | None]]) -> Chart:
    """Each series has a value from 0 to 1 in each category."""
    names, width, marks = list(dict.fromkeys(name for its in series.values() for name in its)), 0.8 / len(series), []
    for place, (name, values) in enumerate(series.items()):
        shown = {names.index(one) - 0.4 + width * (place + 0.5): value for one, value in values.items() if value}
        found = list(shown.values())
        hovers = [f"{name}: {one.value:.3f} ({one.low:.3f}–{one.high:.3f})" for one in found]
        marks.append(
            Bars(list(shown), [one.value for one in found], width, name, _colour(name, place), place, found, hovers)
        )
    margin = 0.5 + max(3 - len(names), 0) / 2  # a lone bar would otherwise fill its panel
    across = Axis(span=(-margin, len(names) - 1 + margin), ticks=dict(enumerate(names)))
    return Chart(title, across, Axis(axis, (0, 1.03)), marks, 330)


def _title(one: Condition) -> str:
    return f"{one.trial.dataset}, {one.method}"


def _by(conditions: Iterable[Condition], key: Callable[[Condition], str]) -> dict[str, list[Condition]]:
    groups: dict[str, list[Condition]] = {}
    for one in conditions:
        groups.setdefault(key(one), []).append(one)
    return groups


def _by_method(
    conditions: Iterable[Condition], category: Callable[[Condition], str], value: Callable[[Condition], Estimate | None]
) -> dict[str, dict[str, Estimate | None]]:
    methods = _by(conditions, lambda one: one.method)
    return {method: {category(one): value(one) for one in its} for method, its in methods.items()}


def _strategy(one: Condition) -> str:
    return one.trial.strategy


def _detection(findings: Findings) -> Iterator[Chart]:
    for dataset, its in _by(findings.detection, lambda one: one.trial.dataset).items():
        yield _bars(dataset, "Recall", _by_method(its, _strategy, lambda one: one.figures().recall))
        yield _bars(dataset, "F1", _by_method(its, _strategy, lambda one: one.figures().f1))


def _histogram(one: Condition) -> Chart:
    bins, series = np.minimum((one.trust * _BINS).round(6).astype(int), _BINS - 1), {}
    for name, its in ((CLEAN, ~one.bad()), (POISONED, one.bad())):
        counts = np.bincount(bins[its], minlength=_BINS).tolist()
        series[name] = {f"{at / _BINS:.1f}": wilson(count, int(its.sum())) for at, count in enumerate(counts)}
    return _bars(_title(one), "Share of samples, by the tenth of trust", series)


def _matrix(one: Condition) -> Chart:
    found = one.figures().confusion
    rows = [(found.passed, found.false_alarms), (found.missed, found.caught)]
    shares = [[cell / max(sum(row), 1) for cell in row] for row in rows]
    cells = Cells(shares, [[f"{cell:,} of {sum(row):,}" for cell in row] for row in rows])
    return Chart(
        _title(one), categories(("trusted", "untrusted")), categories((CLEAN, POISONED), downwards=True), [cells]
    )


def _datasets(findings: Findings) -> Iterator[Chart]:
    both = [one for one in findings.mixed if one.trial.dataset in (TRUTHFUL_QA, FEVER)]
    for method, its in _by(both, lambda one: one.method).items():
        if len(its) > 1:
            series = {
                one.trial.dataset: {title: getattr(one.figures(), name) for name, title in _MEASURES.items()}
                for one in its
            }
            yield _bars(method, "Mixed attack", series)


def weighting(one: Condition) -> str:
    return "/".join(f"{weight:.2f}".lstrip("0") for weight in (one.profile.alpha, one.profile.beta, one.profile.gamma))


def _ablation(findings: Findings) -> Iterator[Chart]:
    for dataset, its in _by(findings.ablation, lambda one: one.trial.dataset).items():
        yield _bars(dataset, "F1", _by_method(its, weighting, lambda one: one.figures().f1))
        yield _bars(dataset, "AUC", _by_method(its, weighting, lambda one: roc.auc if (roc := one.curves()) else None))


def _breakdown(one: Condition) -> Chart:
    series = {
        name: {title: mean_estimate(one.pooled(part)[its]) for title, part in _PARTS.items()}
        for name, its in ((CLEAN, ~one.bad()), (POISONED, one.bad()))
    }
    return _bars(_title(one), "Mean score", series)


def _trust(findings: Findings) -> Iterator[Chart]:
    for title, its in _by(findings.detection, _title).items():
        clean = {_strategy(one): mean_estimate(one.trust[~one.bad()]) for one in its}
        yield _bars(
            title,
            "Mean trust",
            {CLEAN: clean, POISONED: {_strategy(one): mean_estimate(one.trust[one.bad()]) for one in its}},
        )


def _roc(findings: Findings) -> Iterator[Chart]:
    panels: dict[str, list[Line]] = {}
    for one in findings.generators:
        if roc := one.curves:
            area = f"AUC {roc.auc.value:.2f} ({roc.auc.low:.2f}–{roc.auc.high:.2f})"
            name = f"{one.method}, {one.trial.writer}: {area}"
            lines = panels.setdefault(one.trial.dataset, [])
            lines.append(roc_line(roc, name, _colour(name, len(lines)), len(lines)))
    return (roc_chart(title, lines, 440) for title, lines in panels.items())


def _colour(series: str, place: int) -> str:
    """One meaning has one colour in every figure. The rest are Okabe and Ito's, for colour-blind readers."""
    methods = {"paper": "#9aa3b0", "default": "#2f6fd0", "default with baseline": "#009e73"}
    fixed = {CLEAN: PLAIN, POISONED: BAD, **methods}
    others = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
    return fixed.get(series.partition(" (profile ")[0], others[place % len(others)])
