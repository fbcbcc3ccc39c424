"""Can this answer be trusted?"""

import streamlit as st

from dashboard import asking, session, sliders
from dashboard.answer_view import show_answer
from trustworthy_rag.evaluation.result import judge

st.title("Ask")
asking.question_box()
evidence = asking.current_answer()
with st.sidebar:
    sliders.trust_sliders(evidence.preset if evidence else session.settings().preset)
if evidence:
    show_answer(judge(evidence, session.profile(evidence.preset)))
else:
    asking.invitation()
asking.history()
