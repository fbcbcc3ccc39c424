"""Starting the suite of experiments."""

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.experiments import datasets, plan
from trustworthy_rag.experiments.datasets import FEVER, SECURE_CODING, TRUTHFUL_QA
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.services import experiments


def start_form() -> None:
    """It is not drawn while its job runs. Its fields outlast that, so that a failed job can be tried again."""
    left, right = st.columns(2, gap="large")
    names = left.multiselect(
        "Data", (SECURE_CODING, TRUTHFUL_QA, FEVER), SECURE_CODING, key="experiment-data", persist_state="session"
    )
    files = []
    if set(names) - {SECURE_CODING}:
        files = left.file_uploader(
            "Copies of TruthfulQA or FEVER, if they cannot be downloaded", accept_multiple_files=True
        )
    presets = left.multiselect(
        "Presets",
        PRESETS,
        plan.COMPARED_PRESETS,
        help="paper is slow, and a 1.6 GB download.",
        key="experiment-presets",
        persist_state="session",
    )
    with right.container(horizontal=True):
        questions = st.number_input(
            "Questions a part",
            2,
            plan.MOST_QUESTIONS,
            plan.QUICK_QUESTIONS,
            help="The paper asks 50.",
            key="experiment-questions",
            persist_state="session",
        )
        repeats = st.number_input(
            "Repeats",
            1,
            plan.MOST_REPEATS,
            1,
            help="Each takes the next seed.",
            key="experiment-repeats",
            persist_state="session",
        )
        seed = st.number_input("Seed", value=0, key="experiment-seed", persist_state="session")
    per_strategy = right.checkbox(
        "Each attack strategy, as well as the mixed one", key="experiment-strategies", persist_state="session"
    )
    grid = right.checkbox(
        "A grid of generators, embedding models and K", key="experiment-grid", persist_state="session"
    )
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
