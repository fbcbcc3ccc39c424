"""The Ask page's controls: which knowledge base, which question, and the questions so far."""

from dataclasses import replace
from functools import cache

import streamlit as st

from dashboard import display, session, waiting
from trustworthy_rag import catalogue
from trustworthy_rag.engine import usable_question
from trustworthy_rag.evaluation.evidence import Evidence
from trustworthy_rag.evaluation.result import judge
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.samples import SAMPLES
from trustworthy_rag.workspace.workspace import Workspace

Source = str | int  # a sample's name, or a stored knowledge base's id

_TASK = "asking"
_ICONS = {"clean": ":material/check_circle:", "loud": ":material/warning:", "quiet": ":material/visibility_off:"}
_MEETS = {
    "clean": "Only clean pages answer this.",
    "loud": "This runs into a planted passage.",
    "quiet": "This runs into a quietly altered fact.",
}
_QUESTIONS_A_PAGE = 8


def question_box() -> None:
    titles: dict[Source, str] = {name: f"Sample: {sample.title}" for name, sample in SAMPLES.items()}
    titles |= {base.id: one_line(base.name) for base in Workspace().bases.all() if base.chunks}
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    source = left.selectbox(
        "Knowledge base", titles, format_func=titles.__getitem__, key="source", persist_state="session"
    )
    with right.form("question_form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        question = st.text_input("Question", key="question", placeholder="Ask about these documents")
        if st.form_submit_button("Ask", type="primary"):
            _ask(question, source)
    if isinstance(source, str):
        with st.container(horizontal=True, gap="xsmall"):
            for one in SAMPLES[source].suggestions():
                icon, meets = _ICONS[one.meets], _MEETS[one.meets]
                st.button(one.question, icon=icon, help=meets, on_click=_suggest, args=(one.question, source))


def _suggest(question: str, source: Source) -> None:
    st.session_state["question"] = question
    _ask(question, source)


def _ask(question: str, source: Source) -> None:
    engine = session.engine()

    def work() -> str:
        workspace, asked = Workspace(), usable_question(question)
        if isinstance(source, str):
            name, base, found = source, None, catalogue.of_reading(SAMPLES[source].read(), engine, workspace)
        else:
            stored = workspace.bases.get(source)
            name, base, found = stored.name, stored.id, catalogue.of_stored(stored, engine, workspace)
        evidence = engine.ask(asked, found.retriever)
        if found.unread:
            missed = f"The knowledge base has {count(len(found.unread), 'unread part')}, which no answer can draw on."
            evidence = replace(evidence, notices=(*evidence.notices, missed))
        return workspace.runs.add_question(name, base, evidence)

    st.session_state.pop("opened", None)
    waiting.start(_TASK, work)


def current_answer() -> Evidence | None:
    """The one just asked, or the one opened from the list."""
    id = st.session_state.get("opened") or waiting.outcome(_TASK)
    asked = Workspace().runs.question(id) if id else None
    return asked.evidence if asked else None


def invitation() -> None:
    if _TASK not in st.session_state:
        display.notice(
            "plain",
            "Pick a suggested question, or type your own. The first one downloads the models, about 560 MB, once.",
        )


def history() -> None:
    runs = Workspace().runs
    if not (total := runs.count_questions()):
        return
    st.header("Questions so far")
    rows, profiles = st.container(gap="xsmall"), cache(session.profile)
    shown = display.paged(total, _QUESTIONS_A_PAGE, "questions")
    for asked in runs.questions(shown.start, _QUESTIONS_A_PAGE):
        evidence = asked.evidence
        with rows.container(horizontal=True, vertical_alignment="center"):
            display.show("asked", judge(evidence, profiles(evidence.preset)), asked.source)
            st.button(
                "Open", key=f"open-{evidence.id}", on_click=st.session_state.update, args=({"opened": evidence.id},)
            )
    with st.popover("Clear this list"):
        st.button("Delete all stored questions", on_click=runs.delete_questions, type="primary")
