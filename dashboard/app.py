"""The router. The pages lie outside this folder, so that no deep link can skip this script."""

import logging
import sys
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).parents[1]
if str(ROOT) not in sys.path:
    sys.path.insert(0, str(ROOT))

from dashboard import display, waiting  # noqa: E402
from trustworthy_rag.errors import TrustworthyRagError  # noqa: E402

st.set_page_config(page_title="Trustworthy RAG", page_icon=str(ROOT / "assets" / "icon.svg"), layout="wide")
st.logo(str(ROOT / "assets" / "logo.svg"), size="large")
display.styles()

page = st.navigation(
    [
        st.Page("../pages/ask.py", title="Ask", icon=":material/chat:", default=True),
        st.Page("../pages/audit.py", title="Audit", icon=":material/policy:"),
        st.Page("../pages/evaluate.py", title="Evaluate", icon=":material/fact_check:"),
        st.Page("../pages/tune.py", title="Tune", icon=":material/tune:"),
        st.Page("../pages/experiments.py", title="Experiments", icon=":material/science:"),
        st.Page("../pages/reports.py", title="Reports", icon=":material/description:"),
        st.Page("../pages/knowledge_bases.py", title="Knowledge bases", icon=":material/folder_open:"),
        st.Page("../pages/settings.py", title="Settings", icon=":material/settings:"),
    ]
)
try:
    page.run()
except TrustworthyRagError as error:
    display.notice("bad", str(error))
except Exception as error:
    logging.getLogger("trustworthy_rag").exception("A page failed")
    display.notice("bad", display.unexpected(error))
finally:
    waiting.warm_up()
