"""The Ask page's controls: which knowledge base, which question, and the questions so far."""

from dataclasses import replace
from functools import cache, partial

import streamlit as st

from dashboard import display, session, waiting
from trustworthy_rag import catalogue
from trustworthy_rag.engine import Engine, usable_question
from trustworthy_rag.evaluation.evidence import Evidence
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.evaluation.result import Result, judge
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.samples import SAMPLES
from trustworthy_rag.workspace.runs import Asked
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
    first = next((at for at, source in enumerate(titles) if source == session.chosen_base()), 0)
    source = left.selectbox("Knowledge base", titles, first, titles.__getitem__, key="source", persist_state="session")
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
    answer = partial(_answer, question, source, engine, session.profile(engine.preset.name))

    def work() -> str:
        base = Workspace().bases.get(source) if isinstance(source, int) else None
        return Workspace().runs.add_question(base.name if base else str(source), base.id if base else None, answer())

    st.session_state.pop("opened", None)
    waiting.start(_TASK, work)


def _answer(question: str, source: Source, engine: Engine, profile: Profile) -> Evidence:
    asked = usable_question(question)
    found = catalogue.of_source(source, engine, Workspace())
    evidence = engine.ask(asked, found, profile)
    missed = [f"The knowledge base has {count(len(found.unread), 'unread part')}, which no answer can draw on."]
    return replace(evidence, notices=(*evidence.notices, *missed[: bool(found.unread)]))


def current_question() -> Asked | None:
    """The one just asked, or the one opened from the list."""
    id = st.session_state.get("opened") or waiting.outcome(_TASK)
    return Workspace().runs.question(id) if id else None


def guard_controls(asked: Asked, result: Result) -> Result | None:
    """Returns the unguarded answer, once the analyst has switched it on and it is there."""
    evidence, source = asked.evidence, asked.source if asked.base is None else asked.base
    if result.stale:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice("warn", "This answer is stale: at these thresholds the guard would withhold other passages.")
            st.button("Ask again", type="primary", on_click=_ask, args=(evidence.question, source))
    if not result.withheld or not st.toggle("Show the unguarded answer beside it", key=f"compare-{evidence.id}"):
        return None
    task = f"unguarded-{evidence.id}"
    if task not in st.session_state:
        engine = Engine(session.settings(guard=False, preset=evidence.preset))
        waiting.start(task, partial(_answer, evidence.question, source, engine, result.profile))
    unguarded = waiting.outcome(task)
    return judge(unguarded, session.profile(evidence.preset)) if unguarded else None


def invitation() -> None:
    if _TASK not in st.session_state:
        download = "" if session.engine().has_its_models else " The first one downloads the models, about 1.6 GB, once."
        display.notice("plain", f"Pick a suggested question, or type your own.{download}")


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
