"""The profile's sliders. They change how stored evidence is judged, and never run a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal
from uuid import uuid4

import streamlit as st

from dashboard.shell import display, session, stored_profile
from trustworthy_rag.reports.measures import setting
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services import profiles
from trustworthy_rag.signals import signal_title
from trustworthy_rag.verdict.profile import WEIGHTS, Profile, with_weight
from trustworthy_rag.verdict.result import DAMPENERS

_TRUST = {
    "tau": ("τ · trust threshold", "An answer is trusted from this score on."),
    "alpha": ("α · factuality", "How much it counts that the sources support the answer's claims."),
    "beta": ("β · consistency", "How much it counts that the sources agree about the answer."),
    "gamma": ("γ · free of poison", "How much it counts that the answer's sources look untouched."),
    "poison_threshold": ("Poison threshold", "A chunk is flagged from this score on."),
}
_DAMPENERS = {
    field: (title, f"The most that it takes off the score when {when}. At 0 it is off.")
    for name, (title, when) in DAMPENERS.items()
    if hasattr(Profile, field := f"{name}_dampener")
}
_SLIDERS = {
    **_TRUST,
    **_DAMPENERS,
    "corroboration": ("Corroboration", "At 0 the strongest signal is the chunk's score. Above, weaker ones add to it."),
}


def trust_sliders(profile: Profile) -> None:
    own, (label, meaning) = profile.generator_taus, _TRUST["tau"]
    for number, (generator, tau) in enumerate(own.items()):
        display.show("line", f"τ · {one_line(generator)}")
        _slider(f"τ of generator {number + 1}", "generator_taus", generator, tau)
    _slider("τ · any other generator" if own else label, "tau", None, profile.tau, meaning)
    if own:
        st.button("Use one τ for all", on_click=session.moved().update, args=({"generator_taus": {}},))
    _sliders(profile, (*WEIGHTS, "poison_threshold"))


def threshold_slider(profile: Profile) -> None:
    _sliders(profile, ("poison_threshold",))


def dampener_sliders(profile: Profile) -> None:
    with st.expander("Dampeners", key="dampeners", on_change="rerun") as box:
        if box.open:
            _sliders(profile, tuple(_DAMPENERS))


def signal_sliders(profile: Profile, signals: Sequence[str]) -> None:
    with st.expander("Signals", key="signals", on_change="rerun") as box:
        if not box.open:
            return
        for name in signals:
            weight, title = profile.signal_weights.get(name, 1.0), signal_title(name)
            st.toggle(title, weight > 0, key=_key("switch", name, weight > 0))
            if weight:
                _slider(f"Weight of {title}", "signal_weights", name, weight)
        _sliders(profile, ("corroboration",))


def active_profile(preset: str) -> Profile:
    """The box comes first, so that a profile that can no longer be read can be left."""
    active = st.session_state["active_profile"] = session.settings().profile
    st.selectbox(
        "Profile",
        dict.fromkeys([*session.workspace().profiles.names(), active]),
        format_func=one_line,
        key="active_profile",
        on_change=lambda: session.activate(st.session_state["active_profile"]),
        disabled=session.shared() and "profile" in session.set_from_outside(),
        help="It governs every page and the commands. α, β and γ always sum to 1: move one, and the others follow.",
    )
    _take_moves(stored := profiles.find(active, preset, session.workspace()))
    stored_profile.warn_of_stale_moves(active)
    profile = replace(stored, **session.moved())
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Save", type="primary" if session.moved() else "secondary", key=session.key_of("save")):
            stored_profile.save_form(profile, preset)
        st.button("Reset", on_click=session.moved().clear, disabled=not session.moved(), icon=":material/restart_alt:")
    if warning := profile.misfit(preset):
        display.notice("warn", warning)
    return profile


def _sliders(profile: Profile, names: tuple[str, ...]) -> None:
    for name in names:
        label, meaning = _SLIDERS[name]
        _slider(label, name, None, getattr(profile, name), meaning)


@dataclass
class _Drawn:
    key: str
    value: float


def _drawn() -> dict[tuple[str, str | None], _Drawn]:
    """By the profile's field, and the entry in it."""
    drawn: dict[tuple[str, str | None], _Drawn] = st.session_state.setdefault("sliders", {})
    return drawn


def _key(field: str, entry: str | None, value: float) -> str:
    """A control that something else has moved is replaced by a new one.

    The browser sends every control's value with each move. Were β only set when α moves, a quick next move would still
    carry β's old value, which would count as a move too.
    """
    drawn = _drawn().get((field, entry))
    if not drawn or drawn.value != round(value, 2):
        drawn = _drawn()[field, entry] = _Drawn(f"slider-{uuid4().hex}", round(value, 2))
    return drawn.key


def _slider(label: str, field: str, entry: str | None, value: float, meaning: str | None = None) -> None:
    shown: Literal["visible", "collapsed"] = "visible" if entry is None else "collapsed"
    key = _key(field, entry, value)
    st.slider(label, 0.0, 1.0, round(float(value), 2), 0.01, key=key, help=meaning, label_visibility=shown)
    if round(value, 2) != round(value, 7):  # a calibration or a click on the curve needed more decimals
        st.caption(f"Exactly {setting(value)}")


def _take_moves(stored: Profile) -> None:
    """By comparing values, since Streamlit drops a widget's callback when a later move overtakes its run."""
    for (field, entry), drawn in _drawn().items():
        if (value := round(st.session_state.get(drawn.key, drawn.value), 2)) != drawn.value:
            profile = replace(stored, **session.moved())
            _move(profile, "signal_weights" if field == "switch" else field, entry, float(value))
            drawn.value = value


def _move(profile: Profile, field: str, entry: str | None, value: float) -> None:
    if field in WEIGHTS:
        balanced = with_weight(profile, field, value)
        session.moved().update({weight: getattr(balanced, weight) for weight in WEIGHTS})
    else:
        session.moved()[field] = value if entry is None else {**getattr(profile, field), entry: value}
