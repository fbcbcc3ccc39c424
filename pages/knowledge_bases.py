"""Which documents are stored?"""

import streamlit as st

from dashboard import importing, session, stored_bases, waiting
from trustworthy_rag.workspace.workspace import Workspace

st.title("Knowledge bases")
bases = Workspace().bases.all()
if not bases:
    where = "Everyone who can sign in will see them." if session.shared() else "They stay on this computer."
    st.write(f"Add your team's documents to audit them and to ask about them. {where}")
    importing.create_form()
    importing.sample_offer()
    st.stop()

stored_bases.overview(bases)
actions = ["Create", "Update", "Search", "Delete"]
action = st.segmented_control("Action", actions, default="Create", required=True, label_visibility="collapsed")
if action == "Create":
    with st.container():  # a double click on the form's button stays on this page
        waiting.job_status(session.chosen_base() or bases[0].id)
    importing.create_form()
else:
    base = stored_bases.base_choice(bases)
    waiting.job_status(base.id)
    {"Update": importing.update_form, "Search": stored_bases.search, "Delete": stored_bases.delete_form}[action](base)
