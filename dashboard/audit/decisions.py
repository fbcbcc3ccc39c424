"""The record of decisions, standing exceptions, and decisions as a file."""

from functools import partial
from itertools import groupby

import streamlit as st

from dashboard.audit.triage import Triage, clear_choices
from dashboard.shell import display, session
from trustworthy_rag.audit.decisions import actions
from trustworthy_rag.audit.decisions.log import CHOICES
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import moment
from trustworthy_rag.services.decisions import add_upload
from trustworthy_rag.services.policies import file_of_stored
from trustworthy_rag.signals import signal_title

_A_PAGE = 15


def show_decisions(triage: Triage) -> None:
    _exception_form(triage)
    st.subheader("Decisions so far")
    log = triage.review.decisions.log
    batches = [list(its) for _, its in groupby(log, lambda decision: (decision.batch, decision.when))][::-1]
    approved = {(one.batch, one.subject) for one in log if one.choice == "approved"}
    if not batches:
        st.caption("None yet.")
    listing = st.container(gap="xsmall")
    for first, *rest in batches[display.paged(len(batches), _A_PAGE, f"decisions-{triage.base.id}")]:
        with listing.container(horizontal=True, vertical_alignment="center"):
            alike = sum(one.choice == first.choice for one in rest)
            more = f", and {alike:,} more" if alike else ""
            signature = " · ".join(filter(None, [first.who, moment(first.when), first.note, "undone" * first.undone]))
            display.show("line", f"{CHOICES[first.choice]}: {first.about}{more}", signature)
            if not first.undone and (first.batch, first.subject) not in approved:
                triage.undo_button(first, f"log-{first.when}")
    st.subheader(
        "As a file", help="For another workspace, for `audit --decisions FILE` in CI, or to guard your assistant."
    )
    name = file_stem(triage.base.name, "decisions", max((one.when for one in log), default=None))
    exported = partial(file_of_stored, triage.base.id, session.workspace())
    st.download_button("Download the decisions", exported, f"{name}.json", on_click="ignore")
    file = st.file_uploader("Add the decisions of a file", key=f"decisions-file-{session.key_of('decision')}")
    if file and st.button("Add them"):
        with display.errors_shown():
            add_upload(triage.base.id, file.name, file.getvalue(), session.visitor(), session.workspace())
            clear_choices()
            st.rerun()


def _exception_form(triage: Triage) -> None:
    st.subheader("Standing exception", help="For example, security training pages quote attacks.")
    st.caption("Sets one signal aside in one folder, now and in later audits. Other signals still apply there.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.selectbox("Folder or file", actions.folders(triage.review.audit), None, one_line)
        signal = st.selectbox("Signal", triage.review.overview.signals, None, signal_title)
        exception = actions.exception(folder or "", signal or "")
        triage.button("Add the exception", "exception", lambda _: [exception], disabled=not (folder and signal))
