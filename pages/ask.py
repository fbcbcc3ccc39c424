"""Can this answer be trusted?"""

import streamlit as st

from dashboard import asking, session, sliders
from dashboard.answer_view import show_answer
from trustworthy_rag.evaluation.result import judge

st.title("Ask")
asking.question_box()
asked = asking.current_question()
preset = asked.evidence.preset if asked else session.settings().preset
with st.sidebar:
    sliders.dampener_sliders(sliders.trust_sliders(preset))
if asked:
    asking.about(asked)
    result = judge(asked.evidence, session.profile(preset))
    show_answer(result, asking.guard_controls(asked, result))
else:
    asking.invitation()
asking.history()
