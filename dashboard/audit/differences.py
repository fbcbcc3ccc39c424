"""Where two texts differ: conflicts between passages, changes since the baseline, findings that are gone."""

from functools import partial

import streamlit as st

from dashboard.audit import triage
from dashboard.audit.triage import Triage
from dashboard.shell import display
from trustworthy_rag.audit.decisions.actions import on_change, on_conflict
from trustworthy_rag.reports.wording import moment

_A_PAGE = 10


def show_conflicts(desk: Triage) -> None:
    conflicts = sorted(desk.review.conflicts, key=lambda one: one.decision is not None)
    if not conflicts:
        display.notice("plain", "No two passages were found to disagree.")
        return
    st.caption("The text cannot tell which side is true. Choosing a side quarantines the other.")
    listing = st.container()
    for index in range(len(conflicts))[display.paged(len(conflicts), _A_PAGE, f"conflicts-{desk.run.id}")]:
        one = conflicts[index]
        with listing.container(border=True):
            display.show("conflict", one, desk.review)
            with st.container(horizontal=True):
                if one.decision:
                    triage.undo_button(desk, one.decision, f"conflict-{index}")
                    continue
                for label, right in (("Keep the left", 0), ("Keep the right", 1), ("Both hold", None)):
                    key = f"conflict-{one.found.conflict}-{right}"
                    desk.button(label, key, partial(on_conflict, found=one.found, right=right))


def show_changes(desk: Triage) -> None:
    review, approved = desk.review, desk.base.approved
    with st.container(horizontal=True, vertical_alignment="center"):
        none_yet = "There is no baseline. Approve a state that you trust, and later audits list what changed."
        display.show("line", f"The baseline was approved on {moment(approved)}." if approved else none_yet)
        with st.popover("Approve this state"):
            st.caption("The documents become the baseline as they stand, with any open or rejected change in them.")
            if st.button("Approve as the baseline", type="primary", disabled=not desk.current):
                triage.start_audit(desk.base.id, approve=True)
    if review.overview.changes is None:
        return
    if not review.changes:
        display.notice("good", "Nothing has changed since the baseline.")
    changes, listing = sorted(review.changes, key=lambda one: one.decision is not None), st.container()
    for index in range(len(changes))[display.paged(len(changes), _A_PAGE, f"changes-{desk.run.id}")]:
        one = changes[index]
        with listing.container(border=True):
            display.show("change", one, review)
            with st.container(horizontal=True):
                key = f"change-{index}-{one.found.key}"
                if one.decision:
                    triage.undo_button(desk, one.decision, key)
                else:
                    desk.button("Accept", f"{key}-accept", partial(on_change, found=one.found, choice="accept"))
                    desk.button("Reject", f"{key}-reject", partial(on_change, found=one.found, choice="reject"))


def show_gone(desk: Triage) -> None:
    review = desk.review
    st.caption("Found in the audit before this one, and not in this one.")
    for finding in review.gone[display.paged(len(review.gone), _A_PAGE, f"gone-{desk.run.id}")]:
        display.show("chunk", finding.judged)
    if conflicts := [one.sentences for one in review.gone_conflicts]:
        shown = conflicts[display.paged(len(conflicts), _A_PAGE, f"gone-conflicts-{desk.run.id}")]
        display.show("table", ("A conflict between", "and"), shown)
