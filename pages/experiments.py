"""How well does detection work, beside the paper's method?"""

import streamlit as st

from dashboard import display, experiment_form, experiment_view, waiting
from trustworthy_rag.experiments.runner import JOB
from trustworthy_rag.workspace.workspace import Workspace

st.title("Experiments")
busy = waiting.job_status(JOB, Workspace().experiment_jobs)
findings = experiment_view.findings()
if not findings.conditions and not busy:
    display.notice(
        "plain",
        "An experiment asks questions of a clean corpus, poisons 30% of it, asks again, and counts what was caught. "
        "The quick one below needs no data and no key.",
    )
experiment_view.show_headline(findings, busy=busy)
if not busy:
    with st.expander("Start an experiment", expanded=not findings.conditions):
        experiment_form.start_form()
if findings.conditions:
    experiment_view.show_findings(findings, busy=busy)
