"""Where two texts differ: conflicts between passages, changes since the baseline, findings that are gone."""

from functools import partial

import streamlit as st

from dashboard.audit.triage import Triage, signer
from dashboard.shell import display, session
from trustworthy_rag.audit.decisions.actions import on_change, on_conflict
from trustworthy_rag.reports.wording import moment
from trustworthy_rag.services import audits

_A_PAGE = 10


def show_conflicts(triage: Triage) -> None:
    conflicts = sorted(triage.review.conflicts, key=lambda one: one.decision is not None)
    if not conflicts:
        display.notice("plain", "No two passages were found to disagree.")
        return
    st.caption("The text cannot tell which side is true. Choosing a side quarantines the other.")
    listing = st.container()
    for index in range(len(conflicts))[display.paged(len(conflicts), _A_PAGE, f"conflicts-{triage.run.id}")]:
        one = conflicts[index]
        with listing.container(border=True):
            display.show("conflict", one, triage.review)
            with st.container(horizontal=True):
                if one.decision:
                    triage.undo_button(one.decision, f"conflict-{index}")
                    continue
                for label, right in (("Keep the left", 0), ("Keep the right", 1), ("Both hold", None)):
                    key = f"conflict-{one.found.conflict}-{right}"
                    triage.button(label, key, partial(on_conflict, found=one.found, right=right))


def show_changes(triage: Triage) -> None:
    review, approved = triage.review, triage.base.approved
    with st.container(horizontal=True, vertical_alignment="center"):
        none_yet = "There is no baseline. Approve a state that you trust, and later audits list what changed."
        display.show("line", f"The baseline was approved on {moment(approved)}." if approved else none_yet)
        with st.popover("Approve this state"):
            st.caption("The documents become the baseline. Flagged text stays flagged, unless only its change was.")
            for note in audits.approval_notes(review):
                display.notice("warn", note)
            if st.button("Approve as the baseline", type="primary", disabled=not triage.current):
                with display.errors_shown():
                    audits.start_approval(triage.base.id, signer(), session.engine(), session.workspace())
                    st.rerun()
    if review.overview.changes is None:
        return
    if not review.changes:
        display.notice("good", "Nothing has changed since the baseline.")
    changes, listing = sorted(review.changes, key=lambda one: one.decision is not None), st.container()
    for index in range(len(changes))[display.paged(len(changes), _A_PAGE, f"changes-{triage.run.id}")]:
        one = changes[index]
        with listing.container(border=True):
            display.show("change", one, review)
            with st.container(horizontal=True):
                key = f"change-{index}-{one.found.key}"
                if one.decision:
                    triage.undo_button(one.decision, key)
                else:
                    triage.button("Accept", f"{key}-accept", partial(on_change, found=one.found, choice="accept"))
                    triage.button("Reject", f"{key}-reject", partial(on_change, found=one.found, choice="reject"))


def show_gone(triage: Triage) -> None:
    review = triage.review
    st.caption("Found in the audit before this one, and not in this one.")
    for finding in review.gone[display.paged(len(review.gone), _A_PAGE, f"gone-{triage.run.id}")]:
        display.show("chunk", finding.judged)
    if conflicts := [one.sentences for one in review.gone_conflicts]:
        shown = conflicts[display.paged(len(conflicts), _A_PAGE, f"gone-conflicts-{triage.run.id}")]
        display.show("table", ("A conflict between", "and"), shown)
