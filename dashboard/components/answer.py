"""One answer in full: the verdict, the evidence, and its report."""

from functools import partial

import streamlit as st

from dashboard.components import llm_judge, usage
from dashboard.components.charts import show_chart
from dashboard.shell import display, session
from trustworthy_rag.reports.charts.chunks import signal_heat_map
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.services import provenance
from trustworthy_rag.services.exports import answer_report
from trustworthy_rag.services.llm_judge import claim_cases, judge_stored_answer
from trustworthy_rag.verdict.result import Result


def show_answer(result: Result, key: int, unguarded: Result | None = None) -> None:
    """`key` is the stored answer's."""
    if unguarded:
        for column, (title, one) in zip(
            st.columns(2), (("With the guard", result), ("Without it", unguarded)), strict=True
        ):
            with column:
                st.subheader(title)
                display.show("verdict", one)
    else:
        display.show("verdict", result)
    work = partial(judge_stored_answer, key, workspace=session.workspace())
    llm_judge.offer(list(claim_cases(result.evidence).values()), f"answer-{key}", work)
    passages, claims = st.columns([4, 3], gap="medium")
    with passages:
        st.subheader("Retrieved passages")
        display.show("chunks", result)
        usage.of_flagged(result)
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
        _downloads(result)
    if result.chunks:
        st.subheader("Signals by passage")
        show_chart(signal_heat_map(result), "signals")
        with st.expander("Every signal's reason"):
            for number, chunk in enumerate(result.chunks, 1):
                display.show("line", f"{number}. {chunk.source}")
                display.show("signals", chunk)


def _downloads(result: Result) -> None:
    evidence = provenance.checked(result.evidence, session.workspace())
    if made := evidence.provenance:
        stem = file_stem(made.knowledge_base, f"answer-{evidence.id}", made.asked_at, changed=made.changed)
    else:
        stem = file_stem(f"answer {evidence.id}", "", None)  # the id is a log's
    with st.container(horizontal=True):
        report = partial(answer_report, result=result, workspace=session.workspace())
        display.downloads(report, ("html", "markdown", "json"), stem)
