"""Can this answer be trusted?"""

import streamlit as st

from dashboard.ask import controls
from dashboard.components.answer import show_answer
from dashboard.shell import session, sliders
from trustworthy_rag.verdict.result import judge

st.title("Ask")
controls.question_box()
asked = controls.current_question()
preset = asked.evidence.preset if asked else session.settings().preset
with st.sidebar:
    sliders.trust_sliders(profile := sliders.active_profile(preset))
    sliders.dampener_sliders(profile)
if asked:
    controls.about(asked)
    result = judge(asked.evidence, session.profile(preset))
    show_answer(result, int(asked.evidence.id), controls.guard_controls(asked, result))
else:
    controls.invitation()
controls.history()
