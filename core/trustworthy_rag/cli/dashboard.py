"""trustworthy-rag, with no command: serves the dashboard."""

import json
import os
import re
import secrets
import socket
import threading
import time
import tomllib
from argparse import Namespace
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError, needs_extra
from trustworthy_rag.folders import app_folder
from trustworthy_rag.services import sharing
from trustworthy_rag.settings import DASHBOARD_FLAGS, Settings, environment

_EVERY_ADDRESS = ("0.0.0.0", "::", "")
_PROXIES = "FORWARDED_ALLOW_IPS"  # Uvicorn's


def run(arguments: Namespace) -> int:
    flags = settings_of(arguments)
    Settings.load(**flags)  # a mistake is reported here, not in a browser
    sign_in = sharing.sign_in()
    # Streamlit would look for this file in the user's folder. As flags, it also outranks their own Streamlit settings.
    config = tomllib.loads((app_folder() / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    config["server"] |= _server(arguments, sign_in, config["server"]["allowedHosts"])
    if arguments.host in _EVERY_ADDRESS:  # given no name to print, Streamlit asks an outside service for one
        config["browser"]["serverAddress"] = socket.gethostname()
    os.environ[DASHBOARD_FLAGS] = json.dumps(flags)
    # By default Uvicorn believes X-Forwarded-For from loopback, and a proxy there may pass on a forged one.
    os.environ[_PROXIES] = environment().get(_PROXIES, "")
    if isinstance(sign_in, sharing.Oidc):
        _set_up_oidc(sign_in)

    from streamlit.web.cli import main

    threading.Thread(target=_preload, daemon=True).start()
    script = app_folder() / "dashboard" / ("gated.py" if sign_in else "app.py")
    main(["run", str(script), *_as_flags(config)], prog_name="streamlit", standalone_mode=False)
    return 0


def _preload() -> None:
    """Once the server is up, which it would otherwise hold back."""
    from streamlit import runtime

    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.05)
    import_module("trustworthy_rag.cli.preload")


def _server(arguments: Namespace, sign_in: sharing.SignIn | None, own_names: list[str]) -> dict[str, object]:
    options: dict[str, object] = {"headless": "true"} if arguments.no_browser else {}
    if arguments.port is not None:
        if not 0 < arguments.port < 2**16:
            raise InputError(f"There is no port {arguments.port}: give a number from 1 to 65535.")
        options["port"] = arguments.port
    if prefix := (arguments.path_prefix or "").strip("/"):
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)+", f"/{prefix}", re.ASCII):
            raise InputError(f"--path-prefix {arguments.path_prefix} is not a plain path: give one such as /rag.")
        options["baseUrlPath"] = prefix
    if arguments.host is not None:
        _refuse_unusable(arguments.host, sign_in)
        options |= {"address": arguments.host, "allowedHosts": [*own_names, arguments.host]}
    if sign_in:  # a team reaches it under names that are not known here
        options["allowedHosts"] = ["*"]
    return options


def _refuse_unusable(host: str, sign_in: sharing.SignIn | None) -> None:
    if sharing.is_loopback(host):
        return
    if not sign_in:
        raise InputError(
            f"--host {host} would let anyone on the network in: set {sharing.PASSWORD}, or the TRUSTWORTHY_RAG_OIDC_ "
            "variables, and start it again."
        )
    try:
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        raise InputError(f"This computer has no address {host}: give one of its own, or 0.0.0.0 for all.") from error
    say("The dashboard speaks plain HTTP: outside a network that you trust, put a TLS proxy in front of it.")


def _set_up_oidc(oidc: sharing.Oidc) -> None:
    """In memory, where `st.login` would have them in a secrets.toml. A restart signs everyone out."""
    if not find_spec("authlib"):
        raise InputError(needs_extra("OIDC", "oidc"))

    import streamlit as st

    auth = {
        "server_metadata_url": oidc.metadata_url,
        "client_id": oidc.client_id,
        "client_secret": oidc.client_secret,
        "redirect_uri": oidc.redirect_uri,
        "cookie_secret": secrets.token_urlsafe(32),
    }
    st.secrets.merge_programmatic_secrets({"auth": {**auth}})


def _as_flags(table: Mapping[str, object], prefix: str = "--") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _as_flags(value, f"{prefix}{name}.")
        else:
            yield from (f"{prefix}{name}={item}" for item in (value if isinstance(value, list) else [value]))
