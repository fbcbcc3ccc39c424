"""The sign-in of a shared dashboard. Until it is passed, no page runs."""

import secrets
import threading
import time
from dataclasses import dataclass, field

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.services import sharing

_COOKIE = "trustworthy_rag_pass"
_PASS_SECONDS = 12 * 3600
_TRIES, _TRIES_SECONDS = 5, 60  # wrong passwords from one address
_LONGEST_NAME = 80
# Streamlit reads cookies, but sets none. Without one, every reload and new tab would ask for the password again.
_KEEP = """
export default function ({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : ""
  document.cookie = `${data.name}=${data.value}; Path=/; Max-Age=${data.seconds}; SameSite=Strict${secure}`
}
"""


@dataclass
class _Register:
    """Who has given the password, and who has guessed. In memory, so a restart signs everyone out."""

    passes: dict[str, tuple[str, float]] = field(default_factory=dict)  # by token: the name, and when it ends
    guesses: list[tuple[str | None, float]] = field(default_factory=list)  # the address, and when
    lock: threading.Lock = field(default_factory=threading.Lock)


_register = _Register()


def admitted() -> bool:
    """Draws the sign-in where the visitor has yet to pass it."""
    if not (sign_in := sharing.sign_in()):
        return True
    name = _pass_holder() if isinstance(sign_in, sharing.Password) else _account(sign_in)
    st.session_state[session.VISITOR] = name
    if name is None:
        with st.columns([1, 2, 1])[1]:
            st.title("Sign in")
            if isinstance(sign_in, sharing.Password):
                _password_form(sign_in)
            else:
                _provider_offer()
    return name is not None


def recheck() -> None:
    """For a fragment or a dialog, which reruns without the router, and so could outlive a pass."""
    if isinstance(sharing.sign_in(), sharing.Password) and _pass_holder() is None:
        st.rerun()


def signed_in_as() -> None:
    if (name := session.visitor()) is None:
        return
    with st.sidebar, st.container(horizontal=True, vertical_alignment="center"):
        display.show("line", "", name)
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=_sign_out)
        if token := st.session_state.get("pass"):
            keep = st.components.v2.component("pass", js=_KEEP)
            keep(key="keep_pass", data={"name": _COOKIE, "value": token, "seconds": _PASS_SECONDS})


def _token() -> str:
    return str(st.session_state.get("pass") or st.context.cookies.get(_COOKIE, ""))


def _pass_holder() -> str | None:
    name, ends = _register.passes.get(_token(), ("", 0.0))
    return name if time.time() < ends else None


def _password_form(password: sharing.Password) -> None:
    with st.form("sign_in", border=False):
        name = st.text_input("Your name", max_chars=_LONGEST_NAME, help="Your decisions are signed with it.").strip()
        typed = st.text_input("The team's password", type="password")
        if not st.form_submit_button("Sign in", type="primary"):
            return
    if refusal := _refusal(password, typed) if name else "Give your name too.":
        display.notice("bad", refusal)
        return
    token = st.session_state["pass"] = secrets.token_urlsafe(32)
    _register.passes[token] = (name[:_LONGEST_NAME], time.time() + _PASS_SECONDS)
    st.rerun()


def _refusal(password: sharing.Password, typed: str) -> str | None:
    now, address = time.time(), st.context.ip_address
    with _register.lock:
        _register.guesses = [one for one in _register.guesses if now - one[1] < _TRIES_SECONDS]
        if sum(guesser == address for guesser, _ in _register.guesses) >= _TRIES:
            return "There were too many wrong passwords: wait a minute, and try again."
        if password.admits(typed):
            return None
        _register.guesses.append((address, now))
    return "That is not the password."


def _account(oidc: sharing.Oidc) -> str | None:
    claims = st.user.to_dict()
    if not claims.get("is_logged_in") or not oidc.admits(claims):
        return None
    return str(claims.get("email") or claims.get("name") or claims.get("sub"))


def _provider_offer() -> None:
    if st.user.get("is_logged_in"):
        display.notice("bad", f"{st.user.get('email') or 'This account'} is not among this dashboard's verified users.")
        st.button("Use another account", on_click=st.logout)
    else:
        st.button("Sign in with your organisation's account", type="primary", on_click=st.login)


def _sign_out() -> None:
    _register.passes.pop(_token(), None)
    st.session_state.clear()
    if st.user.get("is_logged_in"):
        st.logout()
