"""Audits of which only the summary is kept."""

import streamlit as st

from trustworthy_rag.reports.wording import count
from trustworthy_rag.services.stored import Run


def whole_runs(runs: list[Run]) -> list[Run]:
    """Says how many it leaves out."""
    if pruned := sum(run.pruned for run in runs):
        st.caption(f"Not offered here: {count(pruned, 'older audit')}, of which only the summary is kept.")
    return [run for run in runs if not run.pruned]
