"""Let the labels choose the thresholds."""

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.calibration import Calibration, Goal, GoalKind, calibrate

_GOALS: dict[GoalKind, tuple[str, str]] = {
    "f1": ("Best F1", "Balances catches and false alarms."),
    "budget": ("False-alarm budget", "Catches the most within it."),
    "percentile": ("Percentile", "Needs only good samples."),
}


def show_calibration(run: Run, assessment: Assessment) -> None:
    goal = _goal(assessment)
    with display.errors_shown():
        with st.spinner("Calibrating…"):
            found = calibrate(assessment.labelled, assessment.profile, goal)
        display.show("tuning.calibration", found)
        if st.button("Move the sliders there", type="primary", on_click=_apply, args=(found,)):
            st.rerun()
        st.caption("Nothing is stored until you save the profile, in the sidebar.")


def _goal(assessment: Assessment) -> Goal:
    captions, start = [caption for _, caption in _GOALS.values()], 0 if assessment.curves else 2
    kind = st.radio("Aim for", _GOALS, start, lambda kind: _GOALS[kind][0], captions=captions, horizontal=True)
    percent, per_generator, search_weights = 10.0, False, False
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if kind != "f1":
            label = "Most false alarms, in %" if kind == "budget" else "Percentile of the good"
            percent = st.number_input(label, 0.0, 99.0, percent, 1.0, "%g", width=200)
        if not assessment.scale.high_is_bad:
            per_generator = st.toggle(
                "A τ for each generator", disabled=not any(assessment.labelled.generators.categories)
            )
            search_weights = st.toggle("Search α, β and γ too", help="For the best AUC, in steps of 0.05.")
    return Goal(kind, percent / 100, per_generator, search_weights)


def _apply(found: Calibration) -> None:
    session.try_out(found.profile)
    st.session_state["tune_view"] = "Charts"
