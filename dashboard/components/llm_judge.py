"""The offer to have the LLM judge read what is uncertain. Nothing is sent until its button is pressed."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.pipeline.llm_judge import Case, LlmJudge


def offer(cases: Sequence[Case], key: str, work: Callable[[LlmJudge], object]) -> None:
    """Only where a server is set. `work` stores and returns what was judged, and `key` names that."""
    settings = session.settings()
    if not (cases and settings.llm_base_url and settings.llm_model):
        return
    judge, task = LlmJudge(settings), f"llm-judge-{key}"
    with st.container(horizontal=True, vertical_alignment="center"):
        display.notice("plain", judge.announcement(cases, session.workspace().cache()))
        if st.button("Ask the LLM judge", key=f"ask-{task}", disabled=tasks.is_running(task)):
            tasks.start(task, partial(work, judge), settings)
            st.rerun()
    if tasks.outcome(task, settings):  # it may have ended after this page read what it shows
        del st.session_state[task]
        st.rerun()
