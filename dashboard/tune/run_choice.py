"""Which run the Tune page shows: the one asked for, or else one with both good and bad labels."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components import stored_runs
from dashboard.shell import display, session
from trustworthy_rag.ingest.logs.columns import recognised
from trustworthy_rag.services.runs import decisions_on
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.labelled import Labelled, chunk_meaning


def run_to_tune(runs: list[Run], row: DeltaGenerator) -> Run:
    """The run that another page shows is followed only if it has curves."""
    by_id, asked = {run.id: run for run in runs}, stored_runs.asked_to_tune()
    if asked not in by_id:
        runs = sorted(runs, key=lambda run: run.id != st.session_state.get("run"))
        asked = session.kept("tunable", runs, partial(_first_tunable, runs)).id
    st.session_state["tuned_run"] = asked
    chosen = row.selectbox(
        "Run",
        by_id,
        format_func=lambda id: stored_runs.title_of(by_id[id]),
        key="tuned_run",
        on_change=lambda: stored_runs.tune_on(st.session_state["tuned_run"]),
    )
    if (elsewhere := by_id.get(st.session_state.get("run", chosen))) and elsewhere.id != chosen:
        display.show("line", "", f"{stored_runs.name_of(elsewhere)} lacks good or bad labels, so this run opened.")
    return by_id[chosen]


def _first_tunable(runs: list[Run]) -> Run:
    return next(filter(_has_both_labels, runs), runs[0])


def _has_both_labels(run: Run) -> bool:
    """A run's evidence is read only if it may have."""
    workspace = session.workspace()
    if run.kind == "audit":
        documents = workspace.runs.overview(run.id).documents
        names = list({name: None for one in documents for name in one.metadata})
        if not (recognised(names)["label"] or decisions_on(run, workspace).log):
            return False
        review = stored_runs.review(run)
        labelled = Labelled.of_chunks(review, chunk_meaning(review, recognised(names)["label"]))
    elif {True, False} <= set(workspace.answers.labels(run.id, run.log.meaning).values()):
        labelled = stored_runs.labelled(run)
    else:
        return False
    return len(set(labelled.bad[labelled.counted])) == 2
