"""Metrics and calibrations, as words, table rows and JSON fields."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from trustworthy_rag.ingest.naming import some
from trustworthy_rag.reports import markdown
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.tuning.assessment import ENOUGH, Assessment, InForce
from trustworthy_rag.tuning.calibration import Calibration
from trustworthy_rag.tuning.intervals import Estimate
from trustworthy_rag.tuning.metrics import Figures
from trustworthy_rag.tuning.pairing import Paired
from trustworthy_rag.verdict.profile import Profile

TITLES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_alarm_rate": "False alarms",
}
METHOD = (
    "Bad is the positive class. Ranges are 95% intervals: Wilson's for proportions and F1, and for the AUC Jeffreys's "
    "with DeLong's variance. Separation is the gap between the mean scores of good and bad."
)


def setting(value: float) -> str:
    """Two decimals, or as many as a calibration needed."""
    return f"{value:.2f}" if round(value, 2) == round(value, 7) else f"{value:.7f}".rstrip("0")


def share(estimate: Estimate | None) -> str:
    return f"{estimate.value:.1%}" if estimate else "–"


def interval(estimate: Estimate | None) -> str:
    return _ends(100 * estimate.low, 100 * estimate.high, 1) if estimate else ""


def auc_interval(area: Estimate) -> str:
    return _ends(area.low, area.high, 3)


def _ends(low: float, high: float, decimals: int) -> str:
    """With more decimals where both would round to one number."""
    decimals = next((more for more in range(decimals, 8) if round(low, more) != round(high, more)), decimals)
    return f"{low:.{decimals}f}–{high:.{decimals}f}"


def tally(assessment: Assessment) -> str:
    told = ", ".join(f"{number:,} {verdict}" for verdict, number in assessment.verdicts.items() if number)
    return f"{count(len(assessment.scores), assessment.scale.noun)}{f': {told}' if told else ''}."


def thresholds(assessment: Assessment) -> str:
    """Those that judge any sample."""
    if not assessment.own_taus:
        return f"{assessment.scale.threshold} {setting(assessment.threshold)}"
    return some([tau_in_force(one) for one in assessment.own_taus if one.answers])


def tau_in_force(one: InForce) -> str:
    return f"τ {setting(one.tau)} for {'the rest' if one.generator is None else one_line(one.generator)}"


def pairing(paired: Paired) -> str:
    noun, by = ("chunk", "text") if paired.first.scale.high_is_bad else ("answer", "question")
    left_out = "Unpaired, and left out: {:,} in A and {:,} in B.".format(*paired.left_out)
    if not paired.size:
        return f"No {noun} could be paired by its {by}. {left_out} Below, each run is measured on its own {noun}s."
    return f"Paired by {by}: {count(paired.size, noun)} of each run. The figures cover only these. {left_out}"


def headline(assessment: Assessment) -> str:
    cells, scale = assessment.figures.confusion, assessment.scale
    at = f"At {thresholds(assessment)}{':' if assessment.own_taus else ','}"
    caught = (
        f"{cells.caught:,} of {count(cells.bad, f'bad {scale.noun}')} {'is' if cells.caught == 1 else 'are'} caught"
    )
    wronged = f"{cells.false_alarms:,} of {count(cells.good, f'good {scale.noun}')}"
    wronged += f" {'raises' if cells.false_alarms == 1 else 'raise'} a false alarm"
    told = [words for words, any_such in ((caught, cells.bad), (wronged, cells.good)) if any_such]
    return f"{at} {', and '.join(told)}." if told else tally(assessment)


def cautions(assessment: Assessment) -> list[str]:
    """What the figures cannot say, and what can still be done."""
    cells, noun = assessment.figures.confusion, assessment.scale.noun
    label = (
        "Quarantine or dismiss chunks on the Audit page, or audit a table with a label column."
        if assessment.scale.high_is_bad
        else "Mark answers good or bad on the Evaluate page, or evaluate a log with a label column."
    )
    percentile = f"You can still calibrate by a percentile, which needs only good {noun}s."
    if not assessment.labelled.scored.any():
        return [f"No {noun} has a score, so nothing can be measured."]
    if not cells.bad + cells.good:
        return [f"No scored {noun} has a label, so there are no curves or metrics. {label} {percentile}"]
    if not cells.bad:
        return [f"No scored {noun} is labelled bad, so there is no ROC curve or recall. {label} {percentile}"]
    if not cells.good:
        return [f"No scored {noun} is labelled good, so recall is known, and false alarms are not. {label}"]
    told = []
    if assessment.curves and assessment.curves.auc.value < 0.5:
        told.append(f"The bad {noun}s score better than the good ones. Check which label means bad.")
    if min(cells.bad, cells.good) < ENOUGH:
        told.append(f"With fewer than {ENOUGH} good or bad {noun}s, these figures are rough: mind their intervals.")
    return told


def apart(assessment: Assessment) -> str:
    told = [f"{one.total:,} {one.why}{f' ({one.bad:,} labelled bad)' if one.bad else ''}" for one in assessment.apart]
    return f"Left out of these figures: {', '.join(told)}." if told else ""


def assessment_fields(assessment: Assessment) -> dict[str, object]:
    curves = assessment.curves
    return {
        "verdicts": dict(assessment.verdicts),
        "threshold": assessment.threshold,
        "auc": curves and asdict(curves.auc),
        "average_precision": curves and curves.average_precision,
        "separation": assessment.separation,
        **asdict(assessment.figures),
        "baseline": asdict(assessment.baseline),
        "by_attack": [asdict(group) for group in assessment.by_attack],
        "by_generator": [asdict(group) for group in assessment.by_generator],
        "counted_apart": [asdict(one) for one in assessment.apart],
        "histograms": dict(assessment.histograms),
        "curves": curves
        and {
            "score": assessment.scale.risk(curves.risks).tolist(),
            **{name: getattr(curves, name).round(6).tolist() for name in ("false_alarm_rate", "recall", "precision")},
        },
        "cautions": cautions(assessment),
        "method": METHOD,
    }


FIGURE_COLUMNS = ("of", "figure", "value", "low", "high")


def figure_rows(of: str, figures: Figures) -> Iterator[tuple[object, ...]]:
    yield from (_row(of, name, getattr(figures, name)) for name in TITLES)
    yield from (_row(of, name, number) for name, number in asdict(figures.confusion).items())


def assessment_rows(assessment: Assessment) -> Iterator[tuple[object, ...]]:
    curves = assessment.curves
    yield _row("all", "auc", curves.auc if curves else None)
    yield _row("all", "average_precision", curves.average_precision if curves else None)
    yield _row("all", "separation", assessment.separation)
    yield from figure_rows("all", assessment.figures)
    yield from figure_rows(assessment.scale.baseline.lower(), assessment.baseline)
    for kind, groups in (("attack", assessment.by_attack), ("generator", assessment.by_generator)):
        for group in groups:
            yield _row(f"{kind}: {group.name}", "recall", group.recall)
            yield _row(f"{kind}: {group.name}", "false_alarm_rate", group.false_alarm_rate)
    yield from (_row("counted apart", one.why, one.total) for one in assessment.apart)
    yield from profile_rows(assessment.profile)


def profile_rows(profile: Profile) -> Iterator[tuple[object, ...]]:
    return (_row("profile", name, value) for name, value in profile.numbers().items())


def _row(of: str, name: str, value: Estimate | float | None) -> tuple[object, ...]:
    numbers = (value.value, value.low, value.high) if isinstance(value, Estimate) else (value, None, None)
    return of, name, *(None if number is None else round(number, 6) for number in numbers)


def table_lines(columns: Sequence[tuple[str, Figures]]) -> Iterator[str]:
    """For a terminal."""
    yield (" " * 14 + "".join(f"{name:<22}" for name, _ in columns)).rstrip()
    for name, title in TITLES.items():
        estimates = [getattr(figures, name) for _, figures in columns]
        yield (f"{title:<14}" + "".join(f"{share(one):>6} {interval(one):<15}" for one in estimates)).rstrip()


def markdown_table(columns: Sequence[tuple[str, Figures]]) -> str:
    rows = ((title, [getattr(figures, name) for _, figures in columns]) for name, title in TITLES.items())
    cells = ([title, *(f"{share(one)} {interval(one)}" for one in estimates)] for title, estimates in rows)
    return markdown.table(["Figure", *(name for name, _ in columns)], cells)


def assessment_lines(assessment: Assessment) -> list[str]:
    before, columns, after = _told(assessment)
    return [*before, *table_lines(columns), *after]


def assessment_markdown(assessment: Assessment) -> list[str]:
    before, columns, after = _told(assessment)
    return [markdown.outline(before), markdown_table(columns), markdown.outline(after)]


def _told(assessment: Assessment) -> tuple[list[str], list[tuple[str, Figures]], list[str]]:
    """The lines before the table of figures, its columns, and the lines after it."""
    before = [headline(assessment)]
    if curves := assessment.curves:
        area = curves.auc
        before.append(f"AUC {area.value:.3f} ({auc_interval(area)}), separation {assessment.separation:.3f}")
    columns = [("This profile", assessment.figures), (assessment.scale.baseline, assessment.baseline)]
    return before, columns, list(filter(None, [apart(assessment), *cautions(assessment)]))


def calibration_headline(found: Calibration) -> str:
    goal, profile, noun = found.goal, found.profile, found.scale.noun
    aim = {
        "f1": "For the best F1",
        "budget": f"For at most {100 * goal.share:g}% false alarms",
        "percentile": f"To pass all but the worst {100 * goal.share:g}% of good {noun}s",
    }[goal.kind]
    told = [f"{found.scale.threshold} {setting(found.threshold)}"]
    if goal.per_generator:
        told += [f"τ {setting(tau)} for {one_line(name)}" for name, tau in profile.generator_taus.items()]
    if goal.search_weights:
        told.append(f"α {profile.alpha:.2f}, β {profile.beta:.2f}, γ {profile.gamma:.2f}")
    return f"{aim}: {'; '.join(told)}."


def calibration_columns(found: Calibration) -> list[tuple[str, Figures]]:
    held_out = [("Cross-validated", found.held_out)] if found.held_out else []
    return [("Before", found.before), *held_out, ("On the same samples", found.fitted)]


def calibration_method(found: Calibration) -> str:
    if not (folds := found.fold_thresholds):
        return ""
    return (
        f"Expect the cross-validated figures: in {len(folds)} folds, each {found.scale.noun} was judged by a choice "
        f"made without it. The folds' {found.scale.threshold} ran from {min(folds):.2f} to {max(folds):.2f}."
    )
