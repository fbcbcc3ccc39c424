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
    """The edited fields already show what is being saved, so the change must not count as made elsewhere."""
    seen = st.session_state[_SEEN]
    st.session_state[_SEEN] = {widget: old for widget, old in seen.items() if st.session_state.get(widget) == old}
