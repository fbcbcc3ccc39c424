"""What can be done with a stored knowledge base."""

from functools import partial

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import indexes
from trustworthy_rag.workspace import provenance
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace

_HITS = 10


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


def overview(bases: list[KnowledgeBase]) -> None:
    rows = [
        (
            base.name,
            f"{base.documents:,}",
            f"{base.chunks:,}",
            len(base.origin.unread),
            moment(base.updated),
            moment(base.approved) if base.approved else "none",
        )
        for base in bases
    ]
    display.show("table", ("Name", "Documents", "Chunks", "Not read", "Updated", "Baseline"), rows)


def search(base: KnowledgeBase) -> None:
    task, engine = f"search-{base.id}", session.engine()
    about = (engine.settings, provenance.state_of(base.id, Workspace().bases))
    with st.form(f"{task}-form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Search by meaning and words", help="As Ask retrieves: quarantined chunks are left out.")
        if st.form_submit_button("Search") and query.strip():
            found = partial(indexes.of_stored, base, engine, Workspace())
            tasks.start(task, lambda: found().retriever.search(query, _HITS), about)
    for hit in tasks.outcome(task, about) or []:
        display.show("passage", hit.chunk, hit.similarity)


def delete_form(base: KnowledgeBase) -> None:
    display.notice(
        "warn",
        f"This deletes {base.name} for good: {count(base.documents, 'document')}, and its audits, decisions, baseline "
        "and questions. Your own files are not touched.",
    )
    sure = st.checkbox("Yes, delete it", key=f"sure-{base.id}")
    st.button("Delete for good", type="primary", disabled=not sure, on_click=Workspace().bases.delete, args=(base.id,))
