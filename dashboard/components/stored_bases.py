"""Choosing a stored knowledge base, or starting from the sample."""

from functools import partial

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.ingest.sources.samples import DEFAULT_SAMPLE, SAMPLES
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import audits, knowledge_bases
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.services.stored import KnowledgeBase


def base_choice(bases: list[KnowledgeBase]) -> KnowledgeBase:
    chosen = display.choice("Knowledge base", {base.id: base.name for base in bases}, "base")
    return next(base for base in bases if base.id == chosen)


def sample_offer() -> None:
    if st.button("Audit the sample", icon=":material/science:"):
        start_import("Secure coding sample", Import(SAMPLES[DEFAULT_SAMPLE]), exist_ok=True)


def first_base_offer() -> None:
    with st.container(horizontal=True):
        if st.button("Add your own documents", type="primary", icon=":material/upload:"):
            st.switch_page("../pages/knowledge_bases.py")
        sample_offer()


def base_status(base: KnowledgeBase) -> bool:
    """As `tasks.job_status`. After a job that stopped halfway, it says what the knowledge base holds."""
    workspace, key = session.workspace(), f"import-into-{base.id}"
    job = workspace.jobs.get(base.id)
    if not job or job.state not in ("cancelled", "interrupted"):
        if not (job and job.active):
            st.session_state.pop(key, None)
        return tasks.show_job(job, base.id, workspace.jobs)
    base = workspace.bases.get(base.id)  # the job may have stored it since the page began
    revision, incoming = st.session_state.get(key, (None, None))
    held = f"{count(base.documents, 'document')}, as stored on {moment(base.updated)}"
    audited = [run.revision for run in workspace.runs.audits(base.id)[:1]] == [base.revision]
    if revision == base.revision:
        told = f"The update was {job.state} before anything was stored. The knowledge base still holds {held}."
    elif base.documents and not audited:
        told = (
            f"The audit was {job.state}. The knowledge base holds {held}. Ask uses them, though they are not audited."
        )
    else:
        again = "If it was an update, nothing of it was stored: choose its files again on the Knowledge bases page."
        display.notice("warn", f"The last job was {job.state}. The knowledge base still holds {held}. {again}")
        return False
    incoming = incoming if revision == base.revision else None
    go_on = partial(audits.start_audit, base.id, session.engine(), workspace, incoming)
    with display.errors_shown():
        tasks.offer("warn", told, f"Go on with the {'update' if incoming else 'audit'}", key, go_on)
    return False


def start_import(name: str, incoming: Import, *, exist_ok: bool) -> None:
    """Reads, stores and audits in the background, and opens the Audit page."""
    # The engine first: a second click stops the script at any use of the session, which would leave a base empty.
    engine, workspace = session.engine(), session.workspace()
    base = knowledge_bases.create(name, workspace, exist_ok=exist_ok)
    revision = workspace.bases.get(base).revision
    audits.start_audit(base, engine, workspace, incoming)
    st.session_state[f"import-into-{base}"] = (revision, incoming)
    session.choose_base(base)
    session.clear("import")
    st.switch_page("../pages/audit.py")
