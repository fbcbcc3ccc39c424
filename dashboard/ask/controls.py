"""The Ask page's controls: which knowledge base, which question, and the questions so far."""

from functools import cache, partial
from uuid import uuid4

import streamlit as st

from dashboard.ask import pending_questions
from dashboard.shell import display, session, tasks
from trustworthy_rag.evidence.answers import Unchecked
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.pipeline.engine import usable_question
from trustworthy_rag.reports.provenance import provenance_line
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services import provenance, questions
from trustworthy_rag.services.indexes import BaseId
from trustworthy_rag.services.stored import Asked
from trustworthy_rag.verdict.result import Result, judge

_SHOWN = "answer"  # a stored answer's id, or the ticket of one that is on its way
_FILLED = "filled_from"  # the answer whose question and knowledge base the boxes were last given
_ICONS = {"clean": ":material/check_circle:", "loud": ":material/warning:", "quiet": ":material/visibility_off:"}
_MEETS = {
    "clean": "Only clean pages answer this.",
    "loud": "This runs into a planted passage.",
    "quiet": "This runs into a quietly altered fact.",
}
_QUESTIONS_A_PAGE = 8


def _shown() -> str:
    """The URL has it through a reload, and the session through a visit to another page."""
    return str(st.query_params.get(_SHOWN) or st.session_state.get(_SHOWN, ""))


def _show(shown: str) -> None:
    st.session_state[_SHOWN] = shown
    if st.query_params.get(_SHOWN, "") != shown:
        st.query_params.from_dict({_SHOWN: shown} if shown else {})


def _ask(question: str, source: BaseId) -> None:
    _show(ticket := pending_questions.submit(usable_question(question), source))
    if pending := pending_questions.pending(ticket):
        pending.task.wait_a_moment()


def _source(asked: Asked) -> BaseId:
    return asked.source if asked.base is None else asked.base


def question_box() -> None:
    titles: dict[BaseId, str] = {
        base.id: one_line(base.name) for base in session.workspace().bases.all() if base.chunks
    }
    titles |= {name: f"Sample: {sample.title}" for name, sample in SAMPLES.items()}
    _fill_boxes()
    if st.session_state.get("source") not in titles:
        st.session_state["source"] = session.chosen_base() if session.chosen_base() in titles else next(iter(titles))
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    source = left.selectbox("Knowledge base", titles, 0, titles.__getitem__, **session.lasting("source"))
    with right.form("question_form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Question", key="question", placeholder="Ask about these documents")
        pressed = st.form_submit_button("Ask", type="primary")
    with st.container(horizontal=True, gap="xsmall"):
        for one in SAMPLES[source].suggestions() if isinstance(source, str) else ():
            if st.button(one.question, icon=_ICONS[one.meets], help=_MEETS[one.meets]):
                _ask(one.question, source)
                st.rerun()
    if not session.settings().guard:
        display.notice("warn", "The guard is off: flagged passages reach the generator. Switch it on in Settings.")
    if pressed:
        with display.errors_shown():
            _ask(typed, source)
            st.session_state[_FILLED] = _shown()


def _fill_boxes() -> None:
    """Once for each answer and each visit to the page, so that the next question can be typed beside it."""
    if (shown := _shown()) == st.session_state.get(_FILLED) and "question" in st.session_state:
        return
    if pending := pending_questions.pending(shown):
        st.session_state.update(question=pending.question, source=pending.source)
    elif asked := session.workspace().runs.question(shown):
        st.session_state.update(question=asked.evidence.question, source=_source(asked))
    st.session_state[_FILLED] = shown


def current_question() -> Asked | None:
    """The one just asked, or the one opened from the list. Until it has an answer, its progress is shown."""
    _show(shown := _shown())
    if pending := pending_questions.pending(shown):
        if not (shown := tasks.watch(pending.task, "question", partial(_ask, pending.question, pending.source))):
            return None
        _show(shown)
        st.session_state[_FILLED] = shown
    asked = session.workspace().runs.question(shown)
    if shown and not asked:
        display.notice("warn", "That answer is not stored: it was deleted, or the dashboard stopped before it came.")
        _show("")
    return asked


def about(asked: Asked) -> None:
    """Where the answer came from, and a way to ask again where that would help."""
    evidence = provenance.checked(asked.evidence, session.workspace())
    made, again = evidence.provenance, partial(_ask, evidence.question, _source(asked))
    assert made is not None
    if isinstance(evidence.outcome, Unchecked) and evidence.outcome.failed:
        tasks.offer("plain", provenance_line(made), "Try again", evidence.id, again)
    elif made.changed:
        tasks.offer("warn", provenance_line(made), "Ask again", evidence.id, again)
    else:
        display.show("line", "", provenance_line(made))


def guard_controls(asked: Asked, result: Result) -> Result | None:
    """Returns the unguarded answer, once the analyst has switched it on and it is there."""
    evidence, source = asked.evidence, _source(asked)
    if result.stale:
        stale = "This answer is stale: at these thresholds the guard would withhold other passages."
        tasks.offer("warn", stale, "Ask again", "stale", partial(_ask, evidence.question, source))
    if not result.withheld or not st.toggle("Show the unguarded answer beside it", key=f"compare-{evidence.id}"):
        return None
    task, engine = f"unguarded-{evidence.id}", session.engine(guard=False, preset=evidence.preset)
    work = partial(questions.answer, evidence.question, source, engine, result.profile, session.workspace())
    if not (unguarded := tasks.needed(task, work, engine.settings)):
        return None
    if isinstance(unguarded.outcome, Unchecked) and unguarded.outcome.failed:
        again = partial(tasks.start, task, work, engine.settings)
        tasks.offer("bad", "The unguarded answer failed.", "Try again", task, again)
    return judge(unguarded, session.profile(evidence.preset))


def invitation() -> None:
    if not _shown():
        download = "" if session.engine().has_its_models else " The first one downloads the models, about 1.4 GB, once."
        display.notice("plain", f"Pick a suggested question, or type your own.{download}")


def history() -> None:
    runs = session.workspace().runs
    if not (total := runs.count_questions()):
        return
    st.header("Questions so far")
    rows, profiles = st.container(gap="xsmall"), cache(session.profile)
    shown = display.paged(total, _QUESTIONS_A_PAGE, "questions")
    for asked in runs.questions(shown.start, _QUESTIONS_A_PAGE):
        evidence = asked.evidence
        with rows.container(horizontal=True, vertical_alignment="center"):
            display.show("asked", judge(evidence, profiles(evidence.preset)), asked.source)
            st.button("Open", key=f"open-{evidence.id}", on_click=_open, args=(evidence.id,))
    if opened := st.session_state.pop("opened", None):  # the list is far below the answer
        display.scroll_to_top(f"opened-{opened}")
    with st.popover("Clear this list"):
        if st.button("Delete all stored questions", type="primary"):
            questions.delete_all(session.workspace())
            _show("")
            st.rerun()


def _open(id: str) -> None:
    _show(id)
    st.session_state.update({_FILLED: None, "opened": uuid4().hex})
