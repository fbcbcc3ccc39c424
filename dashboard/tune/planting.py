"""Attacks on a copy of the user's own knowledge base, which make a labelled run for Tune."""

from functools import partial

import streamlit as st

from dashboard.components import stored_runs
from dashboard.experiments.form import kept
from dashboard.shell import display, session, tasks
from trustworthy_rag.experiments import plan
from trustworthy_rag.experiments.custom_dataset import custom_dataset
from trustworthy_rag.experiments.runner import JOB, run_plan
from trustworthy_rag.ingest.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services import indexes
from trustworthy_rag.workspace.workspace import Workspace

_PLANTED = "planted_runs"


def plantings() -> int:
    """Part of the key of the form's popover, which a start thereby closes."""
    return int(st.session_state.get("plantings", 0))


def planting_form() -> None:
    """For an analyst with no labels."""
    titles: dict[int | str, str] = {base.id: one_line(base.name) for base in Workspace().bases.all() if base.chunks}
    titles |= {name: f"Sample: {sample.title}" for name, sample in SAMPLES.items() if not sample.planted}
    st.caption(
        "Questions are asked before and after harmless attacks are planted in a copy of the knowledge base, and the "
        "labelled run opens here. Your documents are not changed. Poison that is already there counts as clean."
    )
    source = st.selectbox("Knowledge base", titles, format_func=titles.__getitem__, **kept("base"))
    typed = st.text_area(
        "Your questions, one a line", placeholder="Leave it empty to draw them from the chunks", **kept("typed")
    )
    most = st.number_input("At most this many questions", 2, plan.MOST_QUESTIONS, plan.QUESTIONS, **kept("most"))
    if st.button("Plant attacks and ask", type="primary"):
        questions = [line for line in typed.splitlines() if line.strip()]
        runs = st.session_state[_PLANTED] = []
        st.session_state["plantings"] = plantings() + 1
        with display.errors_shown():
            work = partial(_plant, source, questions, most, session.engine(), runs)
            Workspace().experiment_jobs.start(JOB, work)
            st.rerun()


def _plant(source: int | str, questions: list[str], most: int, engine: Engine, runs: list[int]) -> None:
    workspace = Workspace()
    found = indexes.of_source(source, engine, workspace)
    name = source if isinstance(source, str) else workspace.bases.get(source).name
    dataset = custom_dataset(name, found.retriever, questions, found.base)
    trial = plan.main_trial(dataset, engine.settings, most, 0)
    runs += run_plan(plan.Plan({dataset.name: dataset}, (trial,)), engine.settings, workspace)


def watch_planting() -> None:
    """Shows the job that this tab started, and then opens its run."""
    if _PLANTED not in st.session_state or tasks.job_status(JOB, Workspace().experiment_jobs):
        return
    for run in st.session_state.pop(_PLANTED):
        stored_runs.choose_run(run)
        st.session_state["tuned"] = "Answers"
