"""What can be done with a stored knowledge base."""

from functools import partial

import streamlit as st

from dashboard.components import stored_runs
from dashboard.shell import display, session, tasks
from trustworthy_rag.reports.search import chunks_showing, conflicts_showing, edits_showing
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import indexes, knowledge_bases, provenance
from trustworthy_rag.services.stored import KnowledgeBase

_HITS = 10
_SEARCHED = "Lists the findings that show these words, then what Ask retrieves, which is never a quarantined chunk."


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
        query = st.text_input("Search by meaning and words", help=_SEARCHED)
        if st.form_submit_button("Search") and query.strip():
            found = partial(indexes.of_stored, base, engine, session.workspace())
            tasks.start(task, lambda: found().retriever.search(query, _HITS), about)
    if query.strip():
        _in_findings(base, query)
    for hit in tasks.outcome(task, about) or []:
        display.show("passage", hit.chunk, hit.similarity)


def _in_findings(base: KnowledgeBase, words: str) -> None:
    """Findings also show what is never retrieved: quarantined text, metadata, and the wording of the baseline."""
    if not (runs := session.workspace().runs.audits(base.id)):
        return
    review = stored_runs.review(session.workspace().runs.get(runs[0].id))
    cards: list[tuple[str, *tuple[object, ...]]] = [
        *(("chunk", one.judged, "", one) for one in chunks_showing(review, words)),
        *(("conflict", one, review) for one in conflicts_showing(review, words)),
        *(("change", one) for one in edits_showing(review, words)),
    ]
    if cards:
        display.show("heading", f"{count(len(cards), 'finding')} with these words", "in the latest audit")
        listing = st.container(key="found-findings")
        for card in cards[display.paged(len(cards), _HITS, f"found-{runs[0].id}-{words}")]:
            with listing.container(border=card[0] != "chunk"):
                display.show(*card)
        display.show("heading", "What Ask would retrieve", "")


def delete_form(base: KnowledgeBase) -> None:
    held = f"{count(base.documents, 'document')}, and its audits, decisions, baseline and questions"
    warning = f"This deletes {base.name} for good: {held}. Your own files are not touched."
    display.deletion(warning, base.id, partial(knowledge_bases.delete, base.id, session.workspace()))
