"""What can be done with a stored knowledge base."""

from functools import partial

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import indexes, knowledge_bases, provenance
from trustworthy_rag.services.stored import KnowledgeBase

_HITS = 10


def overview(bases: list[KnowledgeBase]) -> None:
    rows = []
    for base in bases:
        sizes = (f"{base.documents:,}", f"{base.chunks:,}", len(base.origin.unread))
        rows.append((base.name, *sizes, moment(base.updated), moment(base.approved) if base.approved else "none"))
    display.show("table", ("Name", "Documents", "Chunks", "Not read", "Updated", "Baseline"), rows)


def search(base: KnowledgeBase) -> None:
    task, engine = f"search-{base.id}", session.engine()
    about = (engine.settings, provenance.state_of(base.id, session.workspace()))
    with st.form(f"{task}-form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Search by meaning and words", help="As Ask retrieves: quarantined chunks are left out.")
        if st.form_submit_button("Search") and query.strip():
            found = partial(indexes.of_stored, base, engine, session.workspace())
            tasks.start(task, lambda: found().retriever.search(query, _HITS), about)
    for hit in tasks.outcome(task, about) or []:
        display.show("passage", hit.chunk, hit.similarity)


def delete_form(base: KnowledgeBase) -> None:
    held = f"{count(base.documents, 'document')}, and its audits, decisions, baseline and questions"
    warning = f"This deletes {base.name} for good: {held}. Your own files are not touched."
    display.deletion(warning, base.id, partial(knowledge_bases.delete, base.id, session.workspace()))
