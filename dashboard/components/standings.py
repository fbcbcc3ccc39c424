"""Where each knowledge base stands, kept in memory, and the way from one of its findings to the Audit page."""

import streamlit as st

from dashboard.components.stored_runs import stored_audit
from dashboard.shell import session
from trustworthy_rag.audit.standing import Standing
from trustworthy_rag.audit.waiting import Waiting
from trustworthy_rag.services.overview import standing_of
from trustworthy_rag.services.provenance import state_of
from trustworthy_rag.services.stored import AuditRun, KnowledgeBase
from trustworthy_rag.verdict.profile import Profile

_VIEWS = {"chunk": "Findings", "conflict": "Conflicts", "change": "Changes"}


def standing(base: KnowledgeBase) -> Standing | None:
    """None if it has no audit."""
    workspace = session.workspace()
    if not (runs := workspace.runs.audits(base.id)[:2]):
        return None
    profile = session.profile(workspace.runs.get(runs[0].id).preset)
    state = (runs, profile, state_of(base.id, workspace), workspace.summaries.counts(base.id, 1))
    return stored_standing(repr(state), base, runs, profile)


@st.cache_resource(max_entries=64, show_spinner="Opening the audit…")
def stored_standing(state: str, _base: KnowledgeBase, _runs: list[AuditRun], _profile: Profile) -> Standing:
    return standing_of(_base, _runs, _profile, session.workspace(), stored_audit)


def open_audit(base: int, run: int | None = None, finding: Waiting | None = None) -> None:
    session.choose_base(base)
    st.session_state["view"] = _VIEWS[finding.kind if finding else "chunk"]
    st.session_state.pop("open_finding", None)
    if finding and finding.kind == "chunk":
        st.session_state["open_chunk"] = (run, finding.chunks[0])
    elif finding:
        st.session_state["open_finding"] = (run, finding)
    st.switch_page("../pages/audit.py")
