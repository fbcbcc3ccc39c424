"""The profile's sliders. They change how stored evidence is judged, and never run a model."""

import streamlit as st

from dashboard import session
from trustworthy_rag.evaluation.profile import WEIGHTS, Profile, Weight, with_weight

_SLIDERS = {
    "alpha": ("α · factuality", "How much it counts that the sources support the answer's claims."),
    "beta": ("β · consistency", "How much it counts that the sources agree about the answer."),
    "gamma": ("γ · free of poison", "How much it counts that the answer's sources look untouched."),
    "tau": ("τ · trust threshold", "An answer is trusted from this score on."),
    "poison_threshold": ("Poison threshold", "A chunk is flagged from this score on."),
}


def trust_sliders(preset: str) -> None:
    st.subheader("Weights and thresholds", help="α, β and γ always sum to 1: move one, and the others follow.")
    _sliders(preset, tuple(_SLIDERS))
    st.button("Reset", on_click=session.moved().clear, disabled=not session.moved(), icon=":material/restart_alt:")


def threshold_slider(preset: str) -> Profile:
    return _sliders(preset, ("poison_threshold",))


def _sliders(preset: str, names: tuple[str, ...]) -> Profile:
    profile = session.profile(preset)
    for name in names:
        label, meaning = _SLIDERS[name]
        st.session_state[name] = float(getattr(profile, name))
        st.slider(label, 0.0, 1.0, step=0.01, key=name, help=meaning, on_change=_move, args=(profile, name))
    return profile


def _move(profile: Profile, name: Weight) -> None:
    value = round(st.session_state[name], 2)
    if name in WEIGHTS:
        balanced = with_weight(profile, name, value)
        session.moved().update({weight: getattr(balanced, weight) for weight in WEIGHTS})
    else:
        session.moved()[name] = value
