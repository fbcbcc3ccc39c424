"""What in this knowledge base should worry us first?"""

import streamlit as st

from dashboard.audit import decisions, differences, export, findings, triage
from dashboard.knowledge_bases import importing
from dashboard.knowledge_bases.manage import base_choice
from dashboard.shell import display, tasks
from trustworthy_rag.reports.wording import moment
from trustworthy_rag.workspace.workspace import Workspace

st.title("Audit")
bases = Workspace().bases.all()
if not bases:
    st.write("An audit reads every page of a knowledge base, and lists what looks planted and what disagrees.")
    with st.container(horizontal=True):
        if st.button("Add your own documents", type="primary", icon=":material/upload:"):
            st.switch_page("../pages/knowledge_bases.py")
        importing.sample_offer()
    st.stop()

top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    base = base_choice(bases)
busy = tasks.job_status(base.id)
desk = triage.open_triage(base)
last = (
    f"Last audited on {moment(desk.run.created)}. To read the files again, update the knowledge base." if desk else None
)
if top.button("Audit again" if desk else "Audit", disabled=busy or not base.chunks, help=last):
    triage.start_audit(base.id)
if not desk:
    if not busy:
        next_step = "Press Audit." if base.chunks else "Give it documents with Update, on the Knowledge bases page."
        display.notice("plain", f"This knowledge base has not been audited yet. {next_step}")
    st.stop()

summary = desk.review.summary
if not desk.current:
    display.notice("warn", "The knowledge base has changed since this audit, which does not cover the change.")
display.show("summary", summary)
triage.last_decision(desk)
views = {
    "Findings": findings.show_findings,
    "Conflicts": differences.show_conflicts,
    "Changes": differences.show_changes,
    "Scores and map": findings.show_scores,
    **({"Gone": differences.show_gone} if summary.gone else {}),
    "Not read": lambda desk: importing.show_unread(desk.review.overview, "audit", "Every file was read."),
    "Decisions": decisions.show_decisions,
    "Export": export.show_export,
}
view = st.segmented_control("View", views, default="Findings", required=True, key="view", label_visibility="collapsed")
views[view](desk)
findings.show_open_chunk(desk)
