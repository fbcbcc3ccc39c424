"""trustworthy-rag, with no command: serves the dashboard."""

import json
import os
import tomllib
from argparse import Namespace
from collections.abc import Iterator, Mapping

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.errors import InputError
from trustworthy_rag.folders import app_folder
from trustworthy_rag.settings import DASHBOARD_FLAGS, Settings


def run(arguments: Namespace) -> int:
    flags = settings_of(arguments)
    Settings.load(**flags)  # a mistake is reported here, not in a browser
    os.environ[DASHBOARD_FLAGS] = json.dumps(flags)
    # Streamlit would look for this file in the user's folder. As flags, it also outranks their own Streamlit settings.
    config = tomllib.loads((app_folder() / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    options = list(_as_flags(config))
    if arguments.port is not None:
        if not 0 < arguments.port < 2**16:
            raise InputError(f"There is no port {arguments.port}: give a number from 1 to 65535.")
        options.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        options.append("--server.headless=true")

    from streamlit.web.cli import main

    main(["run", str(app_folder() / "dashboard" / "app.py"), *options], prog_name="streamlit", standalone_mode=False)
    return 0


def _as_flags(table: Mapping[str, object], prefix: str = "--") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _as_flags(value, f"{prefix}{name}.")
        else:
            yield from (f"{prefix}{name}={item}" for item in (value if isinstance(value, list) else [value]))
