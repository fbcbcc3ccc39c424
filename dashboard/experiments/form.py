"""Starting the suite of experiments."""

from typing import Any

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.experiments import datasets, plan
from trustworthy_rag.experiments.datasets import FEVER, SECURE_CODING, TRUTHFUL_QA
from trustworthy_rag.experiments.runner import JOB
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.services import experiments

_DEFAULTS = {
    "data": [SECURE_CODING],
    "presets": list(plan.COMPARED_PRESETS),
    "questions": plan.QUICK_QUESTIONS,
    "repeats": 1,
    "seed": 0,
    "strategies": False,
    "grid": False,
}


def start_form() -> None:
    """Its values are kept in the workspace, so they outlast the page, the tab and the process."""
    for name, value in (_DEFAULTS | experiments.form_values(session.workspace())).items():
        st.session_state.setdefault(_key(name), value)
    left, right = st.columns(2, gap="large")
    names = left.multiselect("Data", (SECURE_CODING, TRUTHFUL_QA, FEVER), **_field("data"))
    label = "Copies of TruthfulQA or FEVER, if they cannot be downloaded"
    files = left.file_uploader(label, accept_multiple_files=True) if set(names) - {SECURE_CODING} else []
    presets = left.multiselect("Presets", PRESETS, **_field("presets", f"paper: {PRESETS['paper'].description}"))
    with right.container(horizontal=True):
        asked = _field("questions", "The paper asks 50.")
        questions = st.number_input("Questions a part", 2, plan.MOST_QUESTIONS, **asked)
        repeats = st.number_input("Repeats", 1, plan.MOST_REPEATS, **_field("repeats", "Each takes the next seed."))
        seed = st.number_input("Seed", step=1, **_field("seed"))
    per_strategy = right.checkbox("Each attack strategy, as well as the mixed one", **_field("strategies"))
    grid = right.checkbox("A grid of generators, embedding models and K", **_field("grid"))
    st.caption("The generator, the embedding model and K are those on the Settings page. Finished runs are reused.")
    if not st.button("Start", type="primary", disabled=not (names and presets)):
        return
    with display.errors_shown():
        settings, workspace = session.settings(), session.workspace()
        options = plan.Options(tuple(presets), questions, repeats, seed, per_strategy, grid=grid)
        given = {one.name: one for one in (datasets.from_bytes(file.name, file.getvalue()) for file in files)}

        def planning() -> plan.Plan:
            chosen = [given.get(name) or datasets.by_name(name) for name in dict.fromkeys([*names, *given])]
            return plan.plan(chosen, options, settings)

        experiments.start(planning, settings, workspace)
        st.rerun()


def show_status() -> bool:
    """The running experiment, or an offer to resume a stopped one. Says whether one is running."""
    workspace = session.workspace()
    job, data = workspace.experiment_jobs.get(JOB), experiments.stopped(workspace)
    if not data or (job and job.active):
        return tasks.show_job(job, JOB, workspace.experiment_jobs)
    text = f"The experiment on {data} was stopped. Its finished answers are kept. {job.message if job else ''}"
    with display.errors_shown():
        tasks.offer("bad" if job and job.state == "failed" else "warn", text.strip(), "Resume", "experiment", _resume)
    return False


def _resume() -> None:
    experiments.resume(session.settings(), session.workspace())


def _key(name: str) -> str:
    return f"experiment-{name}"


def _field(name: str, help: str | None = None) -> dict[str, Any]:
    return session.lasting(_key(name)) | {"help": help, "on_change": _keep}


def _keep() -> None:
    experiments.keep_form_values({name: st.session_state[_key(name)] for name in _DEFAULTS}, session.workspace())
