"""Saving the sliders as a profile, and keeping every tab on the profile as it is stored."""

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.services import profiles
from trustworthy_rag.verdict.profile import Profile

# No polling: a tab looks again when it gets the focus, or when another tab of this browser says that it saw a change.
_WATCH = """
export default function ({ data: stored, setTriggerValue }) {
  const tabs = (window.profileTabs ??= new BroadcastChannel("profile"))
  if ((tabs.stored ?? stored) !== stored) tabs.postMessage("changed")
  tabs.stored = stored
  const look = () => setTriggerValue("pick", "look")
  tabs.onmessage = window.onfocus = look
  return () => { if (window.onfocus === look) tabs.onmessage = window.onfocus = null }
}
"""


def save_form(profile: Profile, preset: str) -> None:
    """Asks before it replaces a profile."""
    with st.form("save_profile", border=False):
        name = st.text_input("Profile name", key=f"{session.key_of('save')}-name")
        pressed, taken = st.form_submit_button("Save and use it"), profiles.stored_as(name, session.workspace())
        if taken:
            display.notice("warn", f"There is already a profile called {taken}. Replace it, or choose another name.")
            # A name typed since the warning arrives with the press, and has had no warning of its own.
            pressed = st.form_submit_button("Replace it") and st.session_state.get("warned_of") == taken
        st.session_state["warned_of"] = taken
    if pressed:
        with display.errors_shown():
            session.activate(profiles.save(taken or name, session.as_tuned(profile, preset), session.workspace()))
            session.clear("save")
            st.rerun()


def warn_of_stale_moves(active: str) -> None:
    now = active, _content(active)
    if not session.moved():
        st.session_state["moved_from"] = now
    elif st.session_state.setdefault("moved_from", now) != now:
        display.notice("warn", "The profile was changed elsewhere. Your unsaved moves still apply: Reset drops them.")


def follow_changes() -> None:
    """Draws the page again when a profile is saved, deleted or chosen elsewhere."""
    with st.container(key="profile_watch"):
        _watch(_stored())


@st.fragment
def _watch(shown: tuple[str, ...]) -> None:
    if _stored() != shown:
        st.rerun()
    display.component("profile_watch", _WATCH, "profile_watcher", str(hash(shown)), None)


def _stored() -> tuple[str, ...]:
    """The name and content of the profile in force, and the names on offer. The page itself reports any fault."""
    try:
        name = session.settings().profile
        return name, _content(name), *session.workspace().profiles.names()
    except TrustworthyRagError:
        return ()


def _content(name: str) -> str:
    return profiles.profile_file(profiles.find(name, "default", session.workspace()))
