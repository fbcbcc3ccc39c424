"""Which documents are stored?"""

import streamlit as st

from dashboard.components.stored_bases import base_choice, sample_offer
from dashboard.knowledge_bases import importing, manage
from dashboard.shell import session, tasks

st.title("Knowledge bases")
bases = session.workspace().bases.all()
if not bases:
    where = "Everyone who can sign in will see them." if session.shared() else "They stay on this computer."
    st.write(f"Add your team's documents to audit them and to ask about them. {where}")
    importing.create_form()
    sample_offer()
    st.stop()

manage.overview(bases)
actions = ["Create", "Update", "Search", "Delete"]
action = st.segmented_control("Action", actions, default="Create", required=True, label_visibility="collapsed")
if action == "Create":
    with st.container():  # a double click on the form's button stays on this page
        tasks.job_status(session.chosen_base() or bases[0].id)
    importing.create_form()
else:
    base = base_choice(bases)
    tasks.job_status(base.id)
    {"Update": importing.update_form, "Search": manage.search, "Delete": manage.delete_form}[action](base)
