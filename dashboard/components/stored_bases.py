"""Choosing a stored knowledge base, or starting from the sample."""

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.ingest.sources.samples import DEFAULT_SAMPLE, SAMPLES
from trustworthy_rag.services import audits, knowledge_bases
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.services.stored import KnowledgeBase


def base_choice(bases: list[KnowledgeBase]) -> KnowledgeBase:
    chosen = display.choice("Knowledge base", {base.id: base.name for base in bases}, "base")
    return next(base for base in bases if base.id == chosen)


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
    session.clear("import")
    st.switch_page("../pages/audit.py")
