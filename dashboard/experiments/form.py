"""Starting the suite of experiments."""

from typing import Any

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.experiments import datasets, plan
from trustworthy_rag.experiments.datasets import FEVER, SECURE_CODING, TRUTHFUL_QA
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.services import experiments


def start_form() -> None:
    """It is not drawn while its job runs. Its fields outlast that, so that a failed job can be tried again."""
    left, right = st.columns(2, gap="large")
    names = left.multiselect("Data", (SECURE_CODING, TRUTHFUL_QA, FEVER), SECURE_CODING, **_field("data"))
    label = "Copies of TruthfulQA or FEVER, if they cannot be downloaded"
    files = left.file_uploader(label, accept_multiple_files=True) if set(names) - {SECURE_CODING} else []
    slow = "paper is slow, and a 1.6 GB download."
    presets = left.multiselect("Presets", PRESETS, plan.COMPARED_PRESETS, **_field("presets", slow))
    with right.container(horizontal=True):
        limits = (2, plan.MOST_QUESTIONS, plan.QUICK_QUESTIONS)
        questions = st.number_input("Questions a part", *limits, **_field("questions", "The paper asks 50."))
        repeats = st.number_input("Repeats", 1, plan.MOST_REPEATS, 1, **_field("repeats", "Each takes the next seed."))
        seed = st.number_input("Seed", value=0, **_field("seed"))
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


def _field(name: str, help: str | None = None) -> dict[str, Any]:
    return session.lasting(f"experiment-{name}") | {"help": help}
