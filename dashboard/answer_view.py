"""One answer in full: the verdict, the evidence, and its report."""

from functools import partial

import streamlit as st

from dashboard import charts, display, usage_view
from trustworthy_rag.evaluation.result import Result
from trustworthy_rag.reports.answers import answers_report


def show_answer(result: Result, unguarded: Result | None = None) -> None:
    if unguarded:
        for column, title, one in zip(
            st.columns(2), ("With the guard", "Without it"), (result, unguarded), strict=True
        ):
            with column:
                st.subheader(title)
                display.show("verdict", one)
    else:
        display.show("verdict", result)
    passages, claims = st.columns([4, 3], gap="medium")
    with passages:
        st.subheader("Retrieved passages")
        display.show("chunks", result)
        usage_view.of_flagged(result)
    with claims:
        if result.trust is not None:
            st.subheader("Claims")
            display.show("claims", result)
            st.subheader(
                "How the score was made",
                help="F: how well the sources support the claims. C: how far they agree about them. "
                "P: how suspicious the passages behind the answer are. A dampener then multiplies the sum.",
            )
            display.show("breakdown", result)
        st.subheader("Report")
        with st.container(horizontal=True):
            for format, kind in (("html", "text/html"), ("json", "application/json")):
                report, name = partial(answers_report, format, [result]), f"answer-{result.evidence.id}.{format}"
                st.download_button(format.upper(), report, name, kind, icon=":material/download:", on_click="ignore")
    if result.chunks:
        st.subheader("Signals by passage")
        charts.signal_heat_map(result)
        with st.expander("Every signal's reason"):
            for number, chunk in enumerate(result.chunks, 1):
                display.show("line", f"{number}. {chunk.source}")
                display.show("signals", chunk)
