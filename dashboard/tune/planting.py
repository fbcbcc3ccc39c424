"""Attacks on a copy of the user's own knowledge base, which make a labelled run for Tune."""

from functools import partial

import streamlit as st

from dashboard.components import stored_runs
from dashboard.shell import display, session, tasks
from trustworthy_rag.experiments import plan
from trustworthy_rag.experiments.runner import JOB
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services import experiments

_PLANTED = "planted_runs"


def planting_form() -> None:
    """For an analyst with no labels."""
    bases = session.workspace().bases.all()
    titles: dict[int | str, str] = {base.id: one_line(base.name) for base in bases if base.chunks}
    titles |= {name: f"Sample: {sample.title}" for name, sample in SAMPLES.items() if not sample.planted}
    st.caption(
        "Questions are asked before and after harmless attacks are planted in a copy of the knowledge base, and the "
        "labelled run opens here. Your documents are not changed. Poison that is already there counts as clean."
    )
    source = st.selectbox("Knowledge base", titles, 0, titles.__getitem__, **session.lasting("experiment-base"))
    hint = "Leave it empty to draw them from the chunks"
    typed = st.text_area("Your questions, one a line", placeholder=hint, **session.lasting("experiment-typed"))
    limits = (2, plan.MOST_QUESTIONS, plan.QUESTIONS)
    most = st.number_input("At most this many questions", *limits, **session.lasting("experiment-most"))
    if st.button("Plant attacks and ask", type="primary"):
        questions = [line for line in typed.splitlines() if line.strip()]
        engine, workspace = session.engine(), session.workspace()
        # Before the start, since a second click stops the script at any use of the session's state.
        session.clear("plant")
        runs = st.session_state[_PLANTED] = []
        with display.errors_shown():
            planning = partial(experiments.planting, source, questions, most, engine, workspace)
            experiments.start(planning, engine.settings, workspace, runs.extend)
            st.rerun()


def watch_planting() -> None:
    """Shows the job that this tab started, and then opens its run."""
    if _PLANTED not in st.session_state or tasks.job_status(JOB, session.workspace().experiment_jobs):
        return
    for run in st.session_state.pop(_PLANTED):
        stored_runs.tune_on(run)
        st.session_state["tuned"] = "Answers"
