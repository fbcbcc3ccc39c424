"""Fields that show a saved setting.

A widget that is given the setting as its default is replaced when the setting is saved, and loses its next edit. So
these have a key and no default, and are set only when the setting was changed elsewhere, such as in another tab.
"""

import streamlit as st

_SEEN = "saved_values"


def key(name: str, saved: object) -> str:
    widget, seen = f"setting-{name}", st.session_state.setdefault(_SEEN, {})
    if widget not in st.session_state or seen.get(widget, saved) != saved:
        st.session_state[widget] = saved
    seen[widget] = saved
    return widget


def saved_here() -> None:
    """The fields already show what was saved, or an edit made since."""
    st.session_state.pop(_SEEN, None)
