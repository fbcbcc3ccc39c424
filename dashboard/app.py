"""The router. The pages lie outside this folder, so that no deep link can skip this script and its sign-in."""

import logging
import sys
from pathlib import Path

import streamlit as st

import trustworthy_rag.cli.preload  # noqa: F401

ROOT = Path(__file__).parents[1]
if str(ROOT) not in sys.path:
    sys.path.insert(0, str(ROOT))

from dashboard.shell import display, session, sign_in, stored_profile, tasks  # noqa: E402
from trustworthy_rag.errors import TrustworthyRagError  # noqa: E402
from trustworthy_rag.services.stored import Workspace  # noqa: E402

PAGES = {
    "overview": ("Overview", "space_dashboard"),
    "audit": ("Audit", "policy"),
    "evaluate": ("Evaluate", "fact_check"),
    "tune": ("Tune", "tune"),
    "experiments": ("Experiments", "science"),
    "reports": ("Reports", "description"),
    "knowledge_bases": ("Knowledge bases", "folder_open"),
    "settings": ("Settings", "settings"),
}

st.set_page_config(page_title="Trustworthy RAG", page_icon=str(ROOT / "assets" / "icon.svg"), layout="wide")
st.logo(str(ROOT / "assets" / "logo.svg"), size="large")
display.styles()

ask = st.Page("../pages/ask.py", title="Ask", icon=":material/chat:", url_path="home", default=True)
pages = [
    ask,
    *(st.Page(f"../pages/{name}.py", title=title, icon=f":material/{icon}:") for name, (title, icon) in PAGES.items()),
    # Streamlit serves the default page at the root only.
    st.Page(lambda: st.switch_page(ask, query_params=st.query_params.to_dict()), url_path="ask", visibility="hidden"),
]
try:
    admitted = sign_in.admitted()
    # The pages are named even before the sign-in, so that a deep link still leads to its page after it.
    page = st.navigation(pages, position="sidebar" if admitted else "hidden")
    if admitted:
        sign_in.signed_in_as()
        session.work_in(Workspace())
        stored_profile.follow_changes()
        try:
            page.run()
        finally:
            if page.url_path != "overview":  # which may be all that a reader opens, and needs no model
                tasks.warm_up()
except TrustworthyRagError as error:
    display.notice("bad", str(error))
except Exception as error:
    logging.getLogger("trustworthy_rag").exception("A page failed")
    display.notice("bad", display.unexpected(error))
