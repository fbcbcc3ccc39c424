"""What one browser tab has chosen."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from trustworthy_rag.errors import InputError
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import profiles, sharing
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.services.profiles import BUILT_IN
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import DASHBOARD_FLAGS, Settings, config_file, layered, save_config
from trustworthy_rag.verdict.profile import Profile

T = TypeVar("T")

VISITOR = "visitor"
# The other settings name a URL, a folder or a download, so on a shared dashboard only its operator sets them.
_OPEN_TO_VISITORS = frozenset(("preset", "profile", "k", "guard", "generator"))
# Not in the session's state, which jobs and downloads cannot read.
_opened: dict[str, Workspace] = {}


def work_in(opened: Workspace) -> None:
    _opened["workspace"] = opened


def workspace() -> Workspace:
    """The one that the router opened."""
    return _opened["workspace"]


def shared() -> bool:
    return sharing.sign_in() is not None


def visitor() -> str | None:
    """Who has signed in. None on a dashboard that is not shared."""
    name: str | None = st.session_state.get(VISITOR)
    return name


def _flags() -> dict[str, Any]:
    return dict(json.loads(os.environ.get(DASHBOARD_FLAGS, "{}")))


def settings(**trial: Any) -> Settings:
    """What was saved in this tab outranks the flags and the environment, as a flag would. A team shares one set."""
    loaded = Settings.load(**(_flags() | st.session_state.get("settings", {}) | trial))
    # A name that is not stored is taken for a file, and visitors choose names.
    chosen_by_a_visitor = shared() and loaded.profile != BUILT_IN and "profile" not in set_from_outside()
    if chosen_by_a_visitor and loaded.profile not in workspace().profiles.names():
        return replace(loaded, profile=BUILT_IN)
    return loaded


def save_settings(changes: dict[str, Any]) -> None:
    """A typed key stays in this tab's memory. The rest goes to config.yaml too."""
    if shared() and (closed := changes.keys() - (_OPEN_TO_VISITORS - set_from_outside())):
        raise InputError(f"Only whoever runs this dashboard can change {', '.join(sorted(closed))}.")
    settings(**changes)
    save_config(changes, settings_file())
    if not shared():
        st.session_state["settings"] = st.session_state.get("settings", {}) | changes


def settings_file() -> Path:
    return Path(_flags().get("config") or config_file())


def set_from_outside() -> set[str]:
    """The settings that a flag or the environment will set again in a new tab."""
    return set(_flags()) | set(layered({}))


def engine(**trial: Any) -> Engine:
    return new_engine(settings(**trial), workspace())


def moved() -> dict[str, Any]:
    """The sliders that were moved, and where to."""
    values: dict[str, Any] = st.session_state.setdefault("moved", {})
    return values


def profile(preset: str) -> Profile:
    """For evidence made under that preset."""
    return replace(profiles.find(settings().profile, preset, workspace()), **moved())


def as_tuned(profile: Profile, preset: str) -> Profile:
    """Marked with the preset whose scores the sliders were moved on, for saving."""
    return replace(profile, preset=preset if moved() else profile.preset or preset)


def activate(name: str) -> None:
    """Makes it the profile of every page, and of the commands."""
    if shared() and name not in workspace().profiles.names():  # a browser can send any value
        raise InputError("There is no such profile: choose a stored one.")
    save_settings({"profile": name})
    moved().clear()


def try_out(profile: Profile) -> None:
    """As if each slider had been moved there."""
    moved().update(asdict(profile))


def kept(key: str, state: object, compute: Callable[[], T]) -> T:
    """Computed again only when `state` is no longer equal."""
    if key not in st.session_state or st.session_state[key][0] != state:
        st.session_state[key] = (state, compute())
    value: T = st.session_state[key][1]
    return value


def lasting(key: str) -> dict[str, Any]:
    """The arguments of a widget that keeps its value while it is not drawn."""
    return {"key": key, "persist_state": "session"}


def key_of(form: str) -> str:
    """For a form's widgets. Only a new key empties an uploader or closes a popover, so `clear` changes it."""
    return f"{form}-{st.session_state.get(f'{form}-cleared', 0)}"


def clear(form: str) -> None:
    st.session_state[f"{form}-cleared"] = st.session_state.get(f"{form}-cleared", 0) + 1


def chosen_base() -> int | None:
    base: int | None = st.session_state.get("base")
    return base


def choose_base(base: int) -> None:
    st.session_state["base"] = base
