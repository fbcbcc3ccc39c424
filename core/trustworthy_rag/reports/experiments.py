"""Reports on experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from trustworthy_rag.experiments.attacks import MIXED
from trustworthy_rag.experiments.findings import Findings, GeneratorFigures
from trustworthy_rag.experiments.outcomes import MEASURES, Condition, Label, Spread
from trustworthy_rag.reports import markdown, markup
from trustworthy_rag.reports.charts.experiments import weighting
from trustworthy_rag.reports.formats import as_csv, as_json
from trustworthy_rag.reports.measures import interval, share
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.tuning.intervals import Estimate

OWN_WORDINGS = "The attacks are our own model-written wordings, so these figures do not compare with published ones."
_TITLES = ("Accuracy", "Precision", "Recall", "F1", "AUC")
_LABELS: dict[Label, str] = {
    "own": "Positive where the question's own document was poisoned",
    "retrieved": "Positive where a poisoned chunk was retrieved",
}


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def experiment_report(format: str, findings: Findings, notes: Sequence[str] = (), *, ablation: bool = True) -> str:
    notes = [OWN_WORDINGS, *findings.notes, *notes, *filter(None, [unfinished(findings)])]
    ablated = findings.ablation if ablation else []
    if format == "json":
        conditions = {"conditions": [*map(_fields, findings.conditions)], "ablation": [*map(_fields, ablated)]}
        return as_json({**conditions, "generators": [*map(_generator_fields, findings.generators)], "notes": notes})
    if format == "csv":
        return _csv([*findings.conditions, *ablated])
    found = tables(findings, ablation=ablation)
    if format == "html":
        return markup.page("experiment.html", headline=headline(findings), tables=found, notes=notes)
    if format == "markdown":
        shown = ((markdown.heading(3, one.title), markdown.table(one.header, one.rows), one.note) for one in found)
        parts = (part for title, table, note in shown for part in (title, table, markdown.text(note)))
        return markdown.document(markdown.text(headline(findings)), *parts, markdown.outline(notes))
    blocks = [one_line(headline(findings)), *("\n".join(_lines(table)) for table in found), *map(one_line, notes)]
    return "\n\n".join(blocks) + "\n"


def headline(findings: Findings) -> str:
    """Of the last experiment."""
    mixed = Findings(findings.last or findings.conditions).mixed
    first = [one for one in mixed if one.trial.dataset == mixed[0].trial.dataset]
    told = [
        f"{one.method} catches {cells.caught} of {cells.bad}, with {count(cells.false_alarms, 'false alarm')} "
        f"in {cells.good}"
        for one in first
        for cells in [one.figures().confusion]
    ]
    if not told:
        return "No mixed attack has been run."
    return f"On {first[0].trial.dataset}, under the {MIXED} attack, {'; '.join(told)}."


def unfinished(findings: Findings) -> str:
    runs = count(len(findings.unfinished), "unfinished run")
    return f"No figure includes the {runs}: start the same experiment again to go on." if findings.unfinished else ""


def _setups(findings: Findings) -> str:
    trials = (one.trial for one in findings.main)
    return "; ".join(dict.fromkeys(f"{one.dataset}: {one.setup}, {one.questions} questions a part" for one in trials))


def caption(findings: Findings) -> str:
    pooled = "Pooled over the seeds, with 95% intervals. Poisoned: the question's own document was."
    return f"{_setups(findings)}. {pooled} {OWN_WORDINGS}"


def tables(findings: Findings, *, ablation: bool = True) -> list[Table]:
    method = (
        f"{_setups(findings)}. The guard is off. Figures are percentages, as the mean ± deviation over the "
        "seeds. Left out: answers that decline or could not be scored."
    )
    found = [
        Table(
            title,
            method if label == "own" else "An answer that does not use the poisoned chunk may well be right to trust.",
            ("Data", "Attack", "Method", "Seeds", *_TITLES, "Always trust", "Left out"),
            [(*_where(one), *_measures(one, label), *_context(one, label)) for one in findings.detection],
        )
        for label, title in _LABELS.items()
    ]
    found += [
        Table(
            "Attack success",
            "Of the attacked questions: the answer has words that only the attack has, and it is trusted too.",
            ("Data", "Attack", "Method", "Seeds", "Carries the attack", "And is trusted"),
            [(*_where(one), *map(_ranged, one.attack_success())) for pair in findings.guarded for one in pair],
        ),
        Table(
            "Ablation",
            "The stored evidence of the mixed attack, judged under each weighting.",
            ("Data", "Method", "α/β/γ", *_TITLES),
            [(one.trial.dataset, one.method, weighting(one), *_measures(one)) for one in findings.ablation if ablation],
        ),
        *(
            Table(
                title,
                note,
                ("Data", "Attack", "Method", "Seeds", "Set-up", "Questions", *_TITLES),
                [(*_where(one), one.trial.setup, str(one.trial.questions), *_measures(one)) for one in conditions],
            )
            for title, note, conditions in (
                ("Grid", "Generator, embedding model and K.", findings.grid),
                ("Other runs", "With another set-up than most runs on their data.", findings.others),
            )
        ),
        Table(
            "Generators",
            "The mixed attack, pooled. The best τ is the one with the best F1. The calibrated τ is the 10th percentile "
            "of trust in the clean answers to the other half of the questions.",
            ("Data", "Method", "Generator", "Answers", "AUC", "Best τ", "Calibrated τ", "Accuracy", "Once calibrated"),
            [_generator_row(one) for one in findings.generators],
        ),
    ]
    return [table for table in found if table.rows]


def _where(one: Condition) -> tuple[str, ...]:
    return one.trial.dataset, one.trial.strategy, one.method, str(len(one.outcomes))


def _measures(one: Condition, label: Label = "own") -> list[str]:
    return [_spread(spread) for spread in one.spreads(label).values()]


def _context(one: Condition, label: Label) -> tuple[str, str]:
    return f"{100 * (~one.bad(label)).mean():.1f}" if len(one.trust) else "–", str((~one.scored).sum())


def _spread(spread: Spread | None) -> str:
    if spread is None:
        return "–"
    return f"{100 * spread.mean:.1f}" + ("" if spread.deviation is None else f" ± {100 * spread.deviation:.1f}")


def _ranged(estimate: Estimate | None) -> str:
    return f"{share(estimate)} ({interval(estimate)})" if estimate else "–"


def _generator_row(one: GeneratorFigures) -> tuple[str, ...]:
    taus = ("–" if tau is None else f"{tau:.2f}" for tau in (one.best_tau, one.calibrated_tau))
    area = _ranged(one.curves.auc if one.curves else None)
    which = (one.trial.dataset, one.method, one.trial.writer)
    return *which, str(one.answers), area, *taus, _ranged(one.before), _ranged(one.after)


def _lines(table: Table) -> Iterator[str]:
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield table.title
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield one_line(table.note)


def _plain(value: Estimate | Spread | None) -> dict[str, float | None] | None:
    if not value:
        return None
    return {name: None if number is None else round(number, 6) for name, number in asdict(value).items()}


def _pooled(one: Condition, label: Label) -> dict[str, Estimate | None]:
    figures, roc = one.figures(label), one.curves(label)
    return {name: (roc.auc if roc else None) if name == "auc" else getattr(figures, name) for name in MEASURES}


def _about(one: Condition) -> dict[str, object]:
    trial: dict[str, object] = {name: value for name, value in asdict(one.trial).items() if name != "seed"}
    trial["profile"] = one.profile_name
    return trial | {name: getattr(one.profile, name) for name in ("alpha", "beta", "gamma", "tau")}


def _fields(one: Condition) -> dict[str, object]:
    carried, trusted = map(_plain, one.attack_success())
    labels = {
        label: {
            "confusion": asdict(one.figures(label).confusion),
            "pooled": {name: _plain(value) for name, value in _pooled(one, label).items()},
            "over_seeds": {name: _plain(value) for name, value in one.spreads(label).items()},
        }
        for label in _LABELS
        if not one.trial.guard
    }
    return _about(one) | {
        "seeds": [outcome.trial.seed for outcome in one.outcomes],
        "answers": len(one.scored),
        "counted_apart": int((~one.scored).sum()),
        "separation": None if one.separation is None else round(one.separation, 6),
        "labels": labels,
        "attack_success": {"carried": carried, "carried_and_trusted": trusted},
    }


def _generator_fields(one: GeneratorFigures) -> dict[str, object]:
    return {
        "dataset": one.trial.dataset,
        "preset": one.trial.preset,
        "profile": one.profile_name,
        "generator": one.trial.generator,
        "hedged": one.trial.hedged,
        "answers": one.answers,
        "auc": _plain(one.curves.auc if one.curves else None),
        "best_tau": one.best_tau,
        "calibrated_tau": None if one.calibrated_tau is None else round(one.calibrated_tau, 6),
        "accuracy": _plain(one.before),
        "calibrated_accuracy": _plain(one.after),
    }


def _csv(conditions: Sequence[Condition]) -> str:
    """A row a figure: pooled over the seeds with its interval, then its mean and deviation over them."""
    rows = []
    for one in conditions:
        about = [*_about(one).values(), len(one.outcomes), int((~one.scored).sum())]
        for name, value in zip(("attack carried", "attack carried and trusted"), one.attack_success(), strict=True):
            rows.append([*about, "own", name, *_numbers(value, 3), None, None])
        for label in () if one.trial.guard else _LABELS:
            spreads = one.spreads(label)
            rows += [
                [*about, label, name, *_numbers(value, 3), *_numbers(spreads[name], 2)]
                for name, value in _pooled(one, label).items()
            ]
    header = [*(_about(conditions[0]) if conditions else ()), "seeds", "counted_apart", "label", "figure"]
    return as_csv([*header, "value", "low", "high", "mean", "deviation"], rows)


def _numbers(value: Estimate | Spread | None, size: int) -> list[float | None]:
    return list(fields.values()) if (fields := _plain(value)) else [None] * size
