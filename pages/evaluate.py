"""Which of my own system's answers should not be trusted?"""

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.evaluate import log_form, results
from dashboard.shell import display, session, sliders, tasks
from trustworthy_rag.tuning.assessment import Assessment

st.title("Evaluate")
ways = {"Upload a log": log_form.upload_form, "Paste one answer": log_form.paste_form}
with st.container(border=True):
    way = st.segmented_control("From", ways, default="Upload a log", required=True, label_visibility="collapsed")
    ways[way]()

runs = stored_runs.answer_runs()
if not runs:
    display.notice("plain", "Nothing has been evaluated yet. Upload a log, paste an answer, or look at the sample.")
    stored_runs.sample_offer()
    st.stop()

run = stored_runs.run_choice(runs)
with st.sidebar:
    sliders.trust_sliders(profile := sliders.active_profile(run.preset))
if tasks.job_status(run.id, session.workspace().run_jobs):
    st.stop()
run = session.workspace().runs.get(run.id)  # its job may have ended since it was listed
stored_runs.about(run)
results.resume_offer(run)
if run.size:
    results.show_results(run, Assessment(stored_runs.labelled(run), profile))
results.show_reading(run)
samples.show_opened(run)
