"""Reports on a whole run: its figures, its charts and its evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.reports import markdown, markup, measures
from trustworthy_rag.reports.answers import ROW_COLUMNS, answer_fields, answer_row, answers_report, unread_rows
from trustworthy_rag.reports.audit_wording import Detail
from trustworthy_rag.reports.formats import as_csv, as_json
from trustworthy_rag.reports.provenance import CHANGED, FIELDS, provenance_fields
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.text.document import Place
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.verdict.result import Result, judge
from trustworthy_rag.workspace.runs import LogFacts

_LABELS = {True: "bad", False: "good", None: None}
_ABOUT = ("label", "attack", "generator", "tau", *FIELDS)


def run_report(
    format: str,
    name: str,
    assessment: Assessment,
    log: LogFacts,
    evidence: Callable[[int], Evidence] | None = None,
    detail: Detail = "summary",
    waiting: int = 0,
    when: str = "",
    changed: bool = False,
    rows: Sequence[Place] = (),
    paths: Mapping[str, str] | None = None,
) -> str:
    """`evidence` finds an answer by its key. HTML lists the worst first, and the other formats keep the log's order.

    `when` the run began, and `changed` says that its knowledge base is no longer as the run found it.
    `rows` and `paths` are as for `answers_report`.
    """
    labelled, profile = assessment.labelled, assessment.profile
    findings = assessment.alarms | ~labelled.scored | labelled.bad
    listed = [] if detail == "summary" else assessment.worst_first(findings if detail == "findings" else None)
    results = {at: judge(evidence(labelled.keys[at]), profile) for at in listed if evidence}
    in_order = sorted(results.items())
    notes = [*log.notes, *filter(None, [profile.misfit(labelled.preset), unfinished(waiting), CHANGED * changed])]
    if format == "html":
        return markup.page(
            "run.html",
            name=name,
            when=when,
            assessment=assessment,
            detail=detail,
            log=log,
            notes=notes,
            results=list(results.values()),
            labels=[_LABELS[labelled.is_bad(at)] for at in results],
        )
    if format == "json":
        return as_json(
            {
                "name": name,
                "created": when or None,
                "knowledge_base_changed": changed,
                "detail": detail,
                "preset": labelled.preset,
                "profile": asdict(profile),
                "labels": asdict(log.meaning),
                "metrics": measures.assessment_fields(assessment),
                "results": [answer_fields(result) | _about(assessment, at, result) for at, result in in_order],
                "not_read": [asdict(one) for one in log.unread],
                "not_scored_yet": waiting,
                "notes": notes,
            }
        )
    if format == "csv" and detail == "summary":
        left_out = [("counted apart", "not read", len(log.unread)), ("counted apart", "not scored yet", waiting)]
        figures = [*measures.assessment_rows(assessment), *((*row, None, None) for row in left_out if row[2])]
        return as_csv(measures.FIGURE_COLUMNS, figures)
    if format == "csv":
        table = [[*answer_row(result), *_about(assessment, at, result).values()] for at, result in in_order]
        missed = [[*row, *[None] * len(_ABOUT)] for row in unread_rows(log.unread)]
        return as_csv((*ROW_COLUMNS, *_ABOUT), [*table, *missed])
    places = [rows[at] if rows else Place(name) for at, _ in in_order]
    report = answers_report(format, [result for _, result in in_order], log.unread, places, paths)
    if format == "markdown":
        title = markdown.heading(2, f"{name}{when and f', {moment(when)}'}")
        about = markdown.outline([measures.tally(assessment) * (detail != "everything"), *notes])
        measured = measures.assessment_markdown(assessment) if labelled.counted.any() else []
        return markdown.document(title, about, *measured, report.strip())
    if format == "text" and labelled.counted.any():
        return "\n".join([report, *measures.assessment_lines(assessment), ""])
    return report


def unfinished(waiting: int) -> str:
    return f"The run is not finished: no figure includes the {count(waiting, 'row')} left to score." if waiting else ""


def _about(assessment: Assessment, at: int, result: Result) -> dict[str, object]:
    labelled = assessment.labelled
    values = (_LABELS[labelled.is_bad(at)], labelled.attacks[at] or None, result.evidence.generator or None)
    made = provenance_fields(result.evidence.provenance).values()
    return dict(zip(_ABOUT, (*values, result.profile.tau, *made), strict=True))
