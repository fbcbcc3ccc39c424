"""Which documents are stored?"""

import streamlit as st

from dashboard.components.stored_bases import base_choice, base_status, sample_offer
from dashboard.knowledge_bases import importing, manage, updating
from dashboard.shell import session

st.title("Knowledge bases")
bases = session.workspace().bases.all()
if not bases:
    where = "Everyone who can sign in will see them." if session.shared() else "They stay on this computer."
    st.write(f"Add your team's documents to audit them and to ask about them. {where}")
    importing.create_form()
    sample_offer()
    st.stop()

manage.overview(bases)
forms = {
    "Update": updating.update_form,
    "Remove a document": updating.removal_form,
    "Search": manage.search,
    "Delete": manage.delete_form,
}
actions = ["Create", *forms]
action = st.segmented_control("Action", actions, default="Create", required=True, label_visibility="collapsed")
if action == "Create":
    with st.container():  # a double click on the form's button stays on this page
        base_status(next((one for one in bases if one.id == session.chosen_base()), bases[0]))
    importing.create_form()
else:
    base = base_choice(bases)
    base_status(base)
    forms[action](session.workspace().bases.get(base.id))
