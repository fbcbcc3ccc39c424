"""What can be done with a stored run: read it, compare it, export it and delete it."""

from functools import partial

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.components.assessment import labelled_chunks, show_compared, show_overview
from dashboard.components.pruned import whole_runs
from dashboard.shell import display, session
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.audit_wording import Detail
from trustworthy_rag.reports.audits import audit_report
from trustworthy_rag.reports.measures import pairing
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.runs import run_report
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import provenance, runs
from trustworthy_rag.services.exports import stored_evidence
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.pairing import pair

_FORMATS = ("html", "markdown", "json", "csv")
_READABLE = 500  # answers; a larger run exports its summary unless more is asked for
_DETAILS: dict[Detail, str] = {"summary": "Summary only", "findings": "Findings only", "everything": "Everything"}


def _assess(run: Run) -> Assessment:
    labelled = labelled_chunks(run, named=True) if run.kind == "audit" else stored_runs.labelled(run)
    return Assessment(labelled, session.profile(run.preset))


def show_report(run: Run) -> None:
    assessment = _assess(run)
    _export(run, assessment)
    if run.kind == "audit":
        display.show("summary", stored_runs.review(run).summary)
    show_overview(assessment)
    st.subheader("The worst first")
    samples.listing(run, assessment, assessment.worst_first(), "reported")


def _export(run: Run, assessment: Assessment) -> None:
    first = next(iter(assessment.labelled.keys), None)
    name, changed = stored_runs.name_of(run), provenance.base_changed(run, first, session.workspace())
    figures = partial(run_report, name=name, assessment=assessment, log=run.log, when=run.created, changed=changed)
    stem = file_stem(name, f"run-{run.id}", run.created, changed=changed)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        detail = st.selectbox(
            "What the export holds",
            _DETAILS,
            1 if run.kind == "audit" else 2 if run.size <= _READABLE else 0,
            _DETAILS.__getitem__,
            help="A summary has the figures and charts, and quotes no passage. Findings add the evidence for all "
            "that is flagged, not trusted, without a score or labelled bad.",
            width=200,
        )
        if run.kind == "audit":
            review = stored_runs.review(run)
            report = partial(audit_report, review=review, detail=detail, when=run.created, changed=changed)
        else:
            evidence = partial(stored_evidence, workspace=session.workspace())
            report = partial(figures, evidence=evidence, detail=detail, waiting=run.waiting)
        display.downloads(report, _FORMATS, stem)
        if run.kind == "audit" and assessment.labelled.counted.any():
            with st.popover("Figures on the labels"):
                display.downloads(figures, _FORMATS, f"{stem}-figures", "Figures as ")


def show_comparison(run: Run) -> None:
    alike = whole_runs([one for one in stored_runs.all_runs() if (one.kind == "audit") == (run.kind == "audit")])
    if not (others := {one.id: one for one in alike if one.id != run.id}):
        display.notice("plain", f"There is no other {'audit' if run.kind == 'audit' else 'run of answers'} yet.")
        return
    other = others[st.selectbox("Compare it with", others, format_func=lambda id: stored_runs.title_of(others[id]))]
    first, second = _assess(run), _assess(other)
    stored_runs.about(other)
    if run.preset != other.preset:
        display.notice("warn", f"A was scored under the {run.preset} preset, and B under {other.preset}.")
    paired = pair(first, second)
    display.notice("warn" if any(paired.left_out) else "plain", pairing(paired))
    if paired.size:
        first, second = paired.first, paired.second
    show_compared((stored_runs.name_of(run), stored_runs.name_of(other)), first, second)
    if run.kind == "audit":
        ours = stored_runs.review(run)
        both = Review(ours.audit, ours.profile, ours.decisions, stored_runs.review(other).audit)
        st.caption(
            f"Of all chunks, {int(both.flagged['new'].sum()):,} are flagged in A alone, {len(both.gone):,} in B."
        )
    differing = paired.differing()
    if paired.size:
        st.caption(f"The verdicts differ in {len(differing):,} of {count(paired.size, 'pair')}.")
    if differing:
        samples.listing(run, first, differing, "compared", ("In B", lambda at: second.sample(at).verdict))


def show_deletion(run: Run) -> None:
    kept = "Its knowledge base and your decisions stay." if run.kind == "audit" else "Your marks on it go with it."
    warning = f"This deletes {stored_runs.title_of(run)} for good. {kept}"
    display.deletion(warning, run.id, partial(runs.delete, run.id, session.workspace()))
