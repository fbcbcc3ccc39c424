"""A run's figures and charts, laid out as its report has them."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components import stored_runs
from dashboard.components.charts import show_chart
from dashboard.components.reading import column_choice, meaning_choice
from dashboard.shell import display, session
from trustworthy_rag.ingest.logs.columns import recognised
from trustworthy_rag.reports.charts import tuning
from trustworthy_rag.reports.charts.chart import Chart
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.labelled import Labelled, chunk_meaning, label_columns

OnPick = Callable[[str], object] | None

_FIRST_ALONE = 0.1  # seconds. Whatever arrives while the browser draws the ROC curve holds back its painting.


def show_overview(
    assessment: Assessment, weights_chart: Callable[[], Chart | None] = lambda: None, on_pick: OnPick = None
) -> None:
    """The curves are sent first, and the chart of the weights, which is the slowest to work out, near the end."""
    above, charts = st.container(), tuning.overview(assessment)
    _row(charts[:3], on_pick, _FIRST_ALONE if on_pick else 0)
    with above:
        display.show("tuning.summary", assessment)
    left, middle, right = st.columns(3)
    with left:
        display.show("tuning.confusion", assessment)
        display.show("tuning.breakdown", assessment)
    if weights := weights_chart():
        with middle:
            show_chart(weights, "weights", on_pick)
    for chart in charts[3:]:
        with right if weights else middle:
            show_chart(chart, "reliability")
    display.show("tuning.method", assessment)


def show_compared(names: tuple[str, str], first: Assessment, second: Assessment) -> None:
    display.show("tuning.compared", names, first, second)
    with _row(tuning.compared(first, second)):
        display.show("tuning.differences", first.profile.differences(second.profile))


def _row(charts: Sequence[Chart], on_pick: OnPick = None, pause: float = 0) -> DeltaGenerator:
    """Returns the last of its three columns."""
    columns = st.columns(3)
    for place, chart in enumerate(charts):
        with columns[place]:
            show_chart(chart, f"chart-{place}", on_pick)
        time.sleep(0 if place else pause)
    return columns[-1]


def labelled_chunks(run: Run, *, named: bool = False) -> Labelled:
    """Asks where the labels come from."""
    review, key = stored_runs.review(run), f"chunk-labels-{run.id}"
    columns = label_columns(review)
    with st.expander(f"Where the labels of run {run.id} come from" if named else "Where the labels come from"):
        st.caption(
            "A quarantined chunk is bad, and a dismissed one good. Where there is no decision, a column can say."
        )
        column = column_choice("Label column", columns, recognised(columns)["label"], **session.lasting(key))
        meaning = st.session_state.get(f"meaning-{run.id}-{column!r}") or chunk_meaning(review, column)
        meaning_choice(meaning, key, partial(st.session_state.__setitem__, f"meaning-{run.id}-{column!r}"))
        rest_good = st.toggle(
            "Count every other chunk as good",
            **session.lasting(f"{key}-rest"),
            help="Decisions cover mostly what was flagged. This fills in the rest, and hides any attack not yet found.",
        )
    state = (meaning, rest_good, review.decisions.log)
    return session.kept(f"{key}-kept", state, partial(Labelled.of_chunks, review, meaning, rest_good=rest_good))
