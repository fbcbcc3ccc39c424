"""What has been measured, and how do I pass it on?"""

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.reports.views import show_comparison, show_deletion, show_report
from dashboard.shell import display, sliders
from trustworthy_rag.services.stored import PRUNED

views = {"Report": show_report, "Compare": show_comparison, "Delete": show_deletion}

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Reports")
    view = st.segmented_control("View", views, default="Report", required=True, label_visibility="collapsed")
runs = stored_runs.all_runs()
if not runs:
    display.notice("plain", "No run is stored yet. Ask a question, audit a knowledge base, or evaluate a log.")
    stored_runs.sample_offer()
    st.stop()

run = stored_runs.run_choice(runs)
with st.sidebar:
    (sliders.threshold_slider if run.kind == "audit" else sliders.trust_sliders)(sliders.active_profile(run.preset))
stored_runs.about(run)
if run.pruned and view != "Delete":
    display.notice("plain", PRUNED)
    st.stop()
views[view](run)
if not run.pruned:
    samples.show_opened(run)
