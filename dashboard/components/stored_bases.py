"""Choosing a stored knowledge base, or starting from the sample."""

import streamlit as st

from dashboard.shell import session
from trustworthy_rag.ingest.sources.samples import DEFAULT_SAMPLE, SAMPLES
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services import audits, knowledge_bases
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.services.stored import KnowledgeBase


def base_choice(bases: list[KnowledgeBase]) -> KnowledgeBase:
    by_id = {base.id: base for base in bases}
    chosen = session.chosen_base()
    st.session_state["base_box"] = chosen if chosen in by_id else bases[0].id
    return by_id[
        st.selectbox(
            "Knowledge base",
            by_id,
            format_func=lambda id: one_line(by_id[id].name),
            key="base_box",
            on_change=lambda: session.choose_base(st.session_state["base_box"]),
        )
    ]


def sample_offer() -> None:
    if st.button("Audit the sample", icon=":material/science:"):
        start_import("Secure coding sample", Import(SAMPLES[DEFAULT_SAMPLE]), exist_ok=True)


def start_import(name: str, incoming: Import, *, exist_ok: bool) -> None:
    """Reads, stores and audits in the background, and opens the Audit page."""
    # The engine first: a second click stops the script at any use of the session, which would leave a base empty.
    engine, workspace = session.engine(), session.workspace()
    base = knowledge_bases.create(name, workspace, exist_ok=exist_ok)
    audits.start_audit(base, engine, workspace, incoming)
    session.choose_base(base)
    st.session_state["imports"] = st.session_state.get("imports", 0) + 1  # new keys empty the form
    st.switch_page("../pages/audit.py")
