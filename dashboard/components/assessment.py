"""A run's figures and charts, laid out as its report has them."""

from collections.abc import Callable, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.charts import show_chart
from dashboard.shell import display
from trustworthy_rag.reports.charts import tuning
from trustworthy_rag.reports.charts.chart import Chart
from trustworthy_rag.tuning.assessment import Assessment

OnPick = Callable[[str], object] | None


def show_overview(assessment: Assessment, weights: Chart | None = None, on_pick: OnPick = None) -> None:
    display.show("tuning.summary", assessment)
    _row(tuning.overview(assessment), on_pick)
    left, middle, right = st.columns(3)
    with left:
        display.show("tuning.confusion", assessment)
    if weights:
        with middle:
            show_chart(weights, "weights", on_pick)
    with right if weights else middle:
        display.show("tuning.breakdown", assessment)
    display.show("tuning.method", assessment)


def show_compared(names: tuple[str, str], first: Assessment, second: Assessment) -> None:
    display.show("tuning.compared", names, first, second)
    with _row(tuning.compared(first, second)):
        display.show("tuning.differences", first.profile.differences(second.profile))


def _row(charts: Sequence[Chart], on_pick: OnPick = None) -> DeltaGenerator:
    """Returns the last of its three columns."""
    columns = st.columns(3)
    for place, chart in enumerate(charts):
        with columns[place]:
            show_chart(
                chart, f"chart-{place}", on_pick if any(getattr(one, "picks", ()) for one in chart.marks) else None
            )
    return columns[-1]
