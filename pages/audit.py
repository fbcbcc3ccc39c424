"""What in this knowledge base should worry us first?"""

import streamlit as st

from dashboard.audit import alike, decisions, differences, export, findings, links, opinions
from dashboard.audit.triage import last_decision, open_triage
from dashboard.components.reading import show_unread
from dashboard.components.stored_bases import base_choice, base_status, first_base_offer
from dashboard.shell import display, session
from trustworthy_rag.reports.wording import moment, unapplied
from trustworthy_rag.services import audits

st.title("Audit")
bases = session.workspace().bases.all()
if not bases:
    st.write("An audit reads every page of a knowledge base, and lists what looks planted and what disagrees.")
    first_base_offer()
    st.stop()

top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    base = base_choice(bases)
busy = base_status(base)
base = session.workspace().bases.get(base.id)
triage = open_triage(base)
again = "To read the files again, update the knowledge base."
last = f"Last audited on {moment(triage.run.created)}. {again}" if triage else None
if top.button("Audit again" if triage else "Audit", disabled=busy or not base.chunks, help=last):
    with display.errors_shown():
        audits.start_audit(base.id, session.engine(), session.workspace())
        st.rerun()
if not triage:
    if not busy:
        next_step = "Press Audit." if base.chunks else "Give it documents with Update, on the Knowledge bases page."
        display.notice("plain", f"This knowledge base has not been audited yet. {next_step}")
    st.stop()

summary = triage.review.summary
if not triage.current:
    display.notice("warn", "The knowledge base has changed since this audit, which does not cover the change.")
for note in unapplied(triage.review):
    display.notice("warn", note)
display.show("summary", summary)
last_decision(triage)
alike.show_offer(triage)
if not busy:
    opinions.show_offer(triage)
views = {
    "Findings": findings.show_findings,
    "Conflicts": differences.show_conflicts,
    "Changes": differences.show_changes,
    "Links": links.show_links,
    "Scores and map": findings.show_scores,
    **({"Resolved": differences.show_gone} if summary.gone else {}),
    "Not read": lambda triage: show_unread(triage.review.overview, "audit", "Every file was read."),
    "Decisions": decisions.show_decisions,
    "Export": export.show_export,
}
if st.session_state.get("view") not in views:  # not the widget's default, since the Overview page sets it too
    st.session_state["view"] = "Findings"
view = st.segmented_control("View", views, required=True, key="view", label_visibility="collapsed")
views[view or "Findings"](triage)
findings.show_open_chunk(triage)
