"""The sign-in of a shared dashboard. Until it is passed, no page runs."""

import json
import threading
import time

import streamlit as st

from dashboard.shell import display, gate, session
from trustworthy_rag.services import sharing

_TRIES, _TRIES_SECONDS = 5, 60  # wrong passwords from one address
_LONGEST_NAME = 80
# Streamlit reads cookies, but sets none. Without one, the gate would refuse downloads, uploads and new tabs.
_KEEP = """
export default function ({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : ""
  document.cookie = `${data}; SameSite=Strict${secure}`
}
"""
_guesses: list[tuple[str | None, float]] = []  # the address, and when
_guessing = threading.Lock()


def admitted() -> bool:
    """Draws the sign-in where the visitor has yet to pass it."""
    if not (sign_in := sharing.sign_in()):
        return True
    if isinstance(sign_in, sharing.Oidc) and not gate.held():
        _admit_account(sign_in)
    held = gate.held()
    st.session_state[session.VISITOR] = held and held.name
    if not held:
        with st.columns([1, 2, 1])[1]:
            st.title("Sign in")
            if isinstance(sign_in, sharing.Password):
                _password_form(sign_in)
            else:
                _provider_offer(sign_in)
    return held is not None


def signed_in_as() -> None:
    if not session.shared() or not (held := gate.held()):
        return
    with st.sidebar, st.container(horizontal=True, vertical_alignment="center"):
        display.show("line", "", held.name)
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=_sign_out, args=(held,))
    cookie = f"{gate.COOKIE}={held.token}; Path={gate.prefix()}; Max-Age={gate.PASS_SECONDS}"
    st.components.v2.component("pass", js=_KEEP)(key="keep_pass", data=cookie)


def _password_form(password: sharing.Password) -> None:
    with st.form("sign_in", border=False):
        name = st.text_input("Your name", max_chars=_LONGEST_NAME, help="Your decisions are signed with it.").strip()
        typed = st.text_input("The team's password", type="password")
        if not st.form_submit_button("Sign in", type="primary"):
            return
    if refusal := _refusal(password, typed) if name else "Give your name too.":
        display.notice("bad", refusal)
        return
    gate.admit(name[:_LONGEST_NAME])
    st.rerun()


def _refusal(password: sharing.Password, typed: str) -> str | None:
    now, address = time.time(), st.context.ip_address
    with _guessing:
        _guesses[:] = [one for one in _guesses if now - one[1] < _TRIES_SECONDS]
        if sum(guesser == address for guesser, _ in _guesses) >= _TRIES:
            return "There were too many wrong passwords: wait a minute, and try again."
        if password.admits(typed):
            return None
        _guesses.append((address, now))
    return "That is not the password."


def _admit_account(oidc: sharing.Oidc) -> None:
    claims = st.user.to_dict()
    if claims.get("is_logged_in") and oidc.admits(claims):
        name = str(claims.get("email") or claims.get("name") or claims.get("sub"))
        gate.admit(name, login=json.dumps([claims.get(one) for one in ("sub", "iat", "nonce")]))


def _provider_offer(oidc: sharing.Oidc) -> None:
    if st.user.get("is_logged_in") and not oidc.admits(st.user.to_dict()):
        display.notice("bad", f"{st.user.get('email') or 'This account'} is not among this dashboard's verified users.")
        st.button("Use another account", on_click=st.logout)
    else:
        st.button("Sign in with your organisation's account", type="primary", on_click=st.login)


def _sign_out(held: gate.Pass) -> None:
    held.end()
    st.session_state.clear()
    st.logout()  # with a password too, since it loads the page anew
