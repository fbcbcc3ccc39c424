"""Where does each knowledge base stand, and what should I open first?"""

import streamlit as st

from dashboard.components.stored_bases import first_base_offer
from dashboard.overview.cards import show_base
from dashboard.shell import display, session

_A_PAGE = 10

st.title("Overview")
bases = session.workspace().bases.all()
if not bases:
    st.write("For each knowledge base that you audit, this page says what is new and what waits for a decision.")
    first_base_offer()
    st.stop()

listing = st.container()
for base in bases[display.paged(len(bases), _A_PAGE, "overview")]:
    with listing.container(border=True, key=f"overview-{base.id}"), display.errors_shown():
        show_base(base)
