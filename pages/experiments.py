"""How well does detection work, under our method and the paper's?"""

import streamlit as st

from dashboard.experiments import form, results
from dashboard.shell import display

st.title("Experiments")
busy = form.show_status()
findings = results.findings()
if not findings.conditions and not busy:
    display.notice(
        "plain",
        "An experiment asks questions of a clean corpus, poisons 30% of it, asks again, and counts what was caught. "
        "The quick one below needs no data and no key.",
    )
results.show_headline(findings)
if not busy:
    with st.expander("Start an experiment", expanded=not findings.conditions):
        form.start_form()
if findings.conditions:
    results.show_findings(findings, busy=busy)
