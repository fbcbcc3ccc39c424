"""What Streamlit serves as a shared dashboard: the router, behind the gate."""

import sys
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

sys.path.insert(0, str(Path(__file__).parents[1]))

from dashboard.shell.gate import Gate

app = st.App(Path(__file__).with_name("app.py"), middleware=[Middleware(Gate)])
