"""Which weights and thresholds tell bad from good best?"""

import streamlit as st

from dashboard.components import stored_runs
from dashboard.components.pruned import whole_runs
from dashboard.shell import display, session
from dashboard.tune import curves, planting
from dashboard.tune.calibration import show_calibration
from dashboard.tune.profiles import show_profiles
from dashboard.tune.run_choice import run_to_tune

views = {"Charts": curves.show_charts, "Calibrate": show_calibration, "Profiles": show_profiles}

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Tune")
    st.session_state.setdefault("tune_view", "Charts")
    view = st.segmented_control("View", views, required=True, key="tune_view", label_visibility="collapsed")
    with st.popover("No labels? Plant attacks", icon=":material/science:", key=session.key_of("plant")):
        planting.planting_form()
st.session_state.setdefault("tuned", "Answers")
planting.watch_planting()
top = st.container(horizontal=True, vertical_alignment="bottom")
subject = top.segmented_control("On", ["Answers", "Chunks"], required=True, key="tuned")
runs = [run for run in stored_runs.all_runs() if run.size and (run.kind == "audit") == (subject == "Chunks")]
runs = whole_runs(runs)
if not runs:
    first_step = "Audit a knowledge base" if subject == "Chunks" else "Evaluate a labelled log"
    display.notice("plain", f"There is nothing to tune on yet. {first_step}, or try the sample.")
    stored_runs.sample_offer()
    st.stop()

run = run_to_tune(runs, top)
stored_runs.about(run)
curves.without_fading()
curves.under_sliders(run.id, views[view or "Charts"])
