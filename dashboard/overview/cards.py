"""One knowledge base on the Overview page."""

from functools import partial

import streamlit as st

from dashboard.components.standings import open_audit, standing
from dashboard.shell import display, session, tasks
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.standings import Told, standings_report
from trustworthy_rag.services.stored import KnowledgeBase, now


def show_base(base: KnowledgeBase) -> None:
    top = st.container(horizontal=True, vertical_alignment="center")
    with top:
        display.show("heading", base.name, "")
        if st.button("Open its audit", key=f"audit-{base.id}"):
            open_audit(base.id)
    busy = tasks.job_status(base.id, session.workspace().jobs)
    base = session.workspace().bases.get(base.id)
    if not (found := standing(base)):
        if not busy:
            display.notice("warn", "This knowledge base has not been audited yet.")
        return
    with top.popover("One-page report", key=f"report-{base.id}"):
        st.caption("For a manager. It names documents, and quotes none. The HTML prints on one page.")
        stem = file_stem(base.name, "review", now(), changed=not found.current)
        display.downloads(partial(standings_report, standings=[found]), ("html", "markdown"), stem, key=str(base.id))
    told = Told(found)
    display.show("standing.facts", told)
    if found.first:
        with st.container(gap="xsmall"):
            st.caption("To open first")
            for at, wait in enumerate(found.first):
                with st.container(horizontal=True, vertical_alignment="center", key=f"first-{base.id}-{at}"):
                    if st.button("Open", key=f"open-{found.run}-{at}-{wait.finding.keys[0]}"):
                        open_audit(base.id, found.run, wait.finding)
                    display.show("standing.finding", told, wait)
