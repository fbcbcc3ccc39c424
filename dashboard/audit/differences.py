"""Where two texts differ: conflicts between passages, changes since the baseline, findings that are gone."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.audit.authors import author_choice
from dashboard.audit.triage import Triage, signer
from dashboard.shell import display, session
from trustworthy_rag.audit.commits.authors import authors_of
from trustworthy_rag.audit.edits import SameEdit, on_edit
from trustworthy_rag.audit.page_pairs import PagePair, on_pages
from trustworthy_rag.audit.review import Review
from trustworthy_rag.audit.waiting import position_of
from trustworthy_rag.reports.search import conflicts_showing, edits_showing
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import audits

_A_PAGE = 10
T = TypeVar("T", PagePair, SameEdit)


def show_conflicts(triage: Triage) -> None:
    if not triage.review.page_pairs:
        display.notice("plain", "No two passages were found to disagree.")
        return
    st.caption("The text cannot tell which page is true. Keeping one quarantines the other's differing chunks.")
    for index, pair, card in _listed(triage, "conflict", conflicts_showing):
        with card:
            display.show("conflict", pair, triage.review)
            made = {one.decision.batch: one.decision for one in pair.conflicts if one.decision}
            with st.container(horizontal=True):
                if pair.open:
                    _sides(triage, pair, "all")
                for decision in made.values():
                    triage.undo_button(decision, f"conflict-{index}")
            if len(pair.open) > 1:
                with st.expander("Decide each pair of sentences apart"):
                    for one in (one for one in pair.conflicts if not one.decision):
                        display.show("sentence_pair", one.found, triage.review)
                        with st.container(horizontal=True):
                            _sides(triage, PagePair((one,), None), "one")


def _sides(triage: Triage, pair: PagePair, which: str) -> None:
    for label, keep in (("Keep the left", 0), ("Keep the right", 1), ("Both hold", None)):
        key = f"conflict-{which}-{pair.open[0].quotes}-{keep}"
        triage.button(label, key, partial(on_pages, pair=pair, keep=keep))


def _listed(
    triage: Triage, noun: str, showing: Callable[[Review, str], list[T]]
) -> Iterator[tuple[int, T, DeltaGenerator]]:
    """A page of the findings that show the wanted text, each with its place in the list and its card."""
    run, finding = st.session_state.get("open_finding", (None, None))
    if run == triage.run.id and finding.kind == noun and (opened := position_of(finding, triage.review)) is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.show("line", f"The {noun} that you opened on the Overview page")
            st.button(f"Show every {noun}", on_click=lambda: st.session_state.pop("open_finding", None))
        yield opened, showing(triage.review, "")[opened], st.container(border=True, key=f"{noun}-card-{opened}")
        return
    review, key = triage.review, f"filter-{triage.base.id}-{noun}"
    text, *beside = st.columns(2 if review.overview.commits else 1)
    words = text.text_input("Text", placeholder="Any words that it shows", key=key).strip()
    author = author_choice(triage, beside[0]) if beside else ""
    found = [one for one in showing(review, words) if not author or author in authors_of([one], review)]
    display.show("line", f"{count(len(found), noun)}, the open ones with most at stake first")
    listing = st.container()
    for index in range(len(found))[display.paged(len(found), _A_PAGE, f"{noun}s-{triage.run.id}-{words}-{author}")]:
        yield index, found[index], listing.container(border=True, key=f"{noun}-card-{index}")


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
        return
    for index, edit, card in _listed(triage, "change", edits_showing):
        with card:
            display.show("change", edit)
            with st.container(horizontal=True):
                key = f"change-{index}-{edit.changes[0].found.key}"
                if edit.decision:
                    triage.undo_button(edit.decision, key)
                else:
                    every = f" all {len(edit.changes):,}" * (len(edit.changes) > 1)
                    triage.button(f"Accept{every}", f"{key}-accept", partial(on_edit, edit=edit, choice="accept"))
                    triage.button(f"Reject{every}", f"{key}-reject", partial(on_edit, edit=edit, choice="reject"))


def show_gone(triage: Triage) -> None:
    review = triage.review
    st.caption("Found in the audit before this one, and not in this one.")
    for finding in review.gone[display.paged(len(review.gone), _A_PAGE, f"gone-{triage.run.id}")]:
        display.show("chunk", finding.judged)
    if conflicts := [one.sentences for one in review.gone_conflicts]:
        shown = conflicts[display.paged(len(conflicts), _A_PAGE, f"gone-conflicts-{triage.run.id}")]
        display.show("table", ("A conflict between", "and"), shown)
