"""The live charts of the Tune page, and the samples whose verdict just flipped."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.components.assessment import labelled_chunks, show_overview
from dashboard.shell import display, session, sliders
from trustworthy_rag.reports.charts.chart import Chart
from trustworthy_rag.reports.charts.tuning import weight_triangle
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.labelled import default_profile
from trustworthy_rag.tuning.weights import weight_map, weights_of


def without_fading() -> None:
    """Streamlit starts to fade all that a rerun will replace, which is over a third of the browser's work on a move."""
    st.html('<style>[data-stale="true"] { opacity: 1 !important; transition: none !important; }</style>')


@st.fragment
def under_sliders(id: int, view: Callable[[Run, Assessment], None]) -> None:
    """A fragment, so that a slider redraws this and nothing else."""
    with display.errors_shown():
        run = session.workspace().runs.get(id)
        with st.sidebar:
            profile = sliders.active_profile(run.preset)
        labelled = labelled_chunks(run) if run.kind == "audit" else stored_runs.labelled(run)
        try:
            view(run, Assessment(labelled, profile))
        finally:  # last, so that the browser draws the curves before any slider that has to follow
            with st.sidebar:
                if run.kind == "audit":
                    sliders.threshold_slider(profile)
                else:
                    sliders.trust_sliders(profile)
                    sliders.dampener_sliders(profile)
                sliders.signal_sliders(profile, labelled.signals)
        samples.show_opened(run)


def show_charts(run: Run, assessment: Assessment) -> None:
    show_overview(assessment, partial(_triangle, assessment), partial(_pick, assessment))
    _flipped(run, assessment)


def _pick(assessment: Assessment, picked: str) -> None:
    fields = {name: float(value) for name, value in (one.split("=") for one in picked.split())}
    session.moved().update(fields)
    if "tau" in fields and assessment.own_taus:  # the curve is that of one τ for all
        session.moved()["generator_taus"] = {}


def _triangle(assessment: Assessment) -> Chart | None:
    """Neither the weights nor any τ changes its AUCs."""
    labelled, start = assessment.labelled, default_profile(assessment.labelled.preset)
    rest = replace(assessment.profile, alpha=start.alpha, beta=start.beta, gamma=start.gamma, tau=0, generator_taus={})
    found = session.kept("weight_map", (labelled, rest), partial(weight_map, labelled, rest))
    return weight_triangle(found, weights_of(assessment.profile)) if found else None


def _flipped(run: Run, assessment: Assessment) -> None:
    earlier, last = st.session_state.get("assessments", (assessment, assessment))
    if last.labelled.keys is not assessment.labelled.keys:  # another run
        earlier = assessment
    elif last.profile != assessment.profile:
        earlier = last
    st.session_state["assessments"] = (earlier, assessment)
    st.subheader("Just flipped")
    if earlier.profile == assessment.profile:
        st.caption("Move a slider, or click the ROC curve, and the verdicts that change are listed here.")
        return
    places = assessment.flipped(earlier.alarms)
    st.caption(f"The last change flipped {count(len(places), 'verdict')}.")
    if places:
        samples.listing(run, assessment, places, "flipped", ("Was", lambda at: earlier.sample(at).verdict))
