"""A run's answers, the worst first."""

from functools import partial

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.components.charts import show_chart
from dashboard.components.reading import meaning_choice, show_unread
from dashboard.shell import display, session
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.reports.charts.tuning import distribution
from trustworthy_rag.services import evaluations, runs
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment


def resume_offer(run: Run) -> None:
    if run.waiting and st.button("Score the remaining rows", type="primary"):
        with display.errors_shown():
            evaluations.resume(run.id, session.engine(preset=run.preset), session.workspace())
            stored_runs.choose_run(run.id)
            st.rerun()


def show_results(run: Run, assessment: Assessment) -> None:
    tally, chart = st.columns([2, 1])
    with tally:
        display.show("tuning.results", assessment)
    if assessment.histograms:
        with chart:
            show_chart(distribution(assessment), "distribution")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        views = assessment.views
        view = st.selectbox("Show", views, format_func=str.capitalize, key="results_view", width=220)
        words = st.text_input("Question or id holds", key="results_words")
        if st.button("Tune on this run", icon=":material/tune:"):
            stored_runs.tune_on(run.id)
            st.switch_page("../pages/tune.py")
    if places := assessment.worst_first(views[view] & assessment.labelled.holding(words)):
        st.caption(
            f"{len(places):,} listed, the worst first. Open one to see its evidence, and to mark it good or bad."
        )
        samples.listing(run, assessment, places, "answers")
    else:
        display.notice("plain", "No answer matches.")


def show_reading(run: Run) -> None:
    """What the labels mean, and what of the log could not be read."""
    if run.log.meaning.values:
        st.subheader("Labels")
        meaning_choice(run.log.meaning, f"run-{run.id}", partial(runs.set_meaning, run, workspace=session.workspace()))
    if run.log.unread or run.log.notes:
        st.subheader("Not read" if run.log.unread else "Notes on reading")
        show_unread(Reading((), run.log.unread, run.log.notes), f"run-{run.id}")
