"""A real nginx on loopback, set up as the manual says."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import servers

MANUAL = Path(__file__).parents[2] / "docs" / "sharing.md"


@contextmanager
def serving(folder, port, upstream_port, forwarded_for=None):
    """Yields the dashboard's URL. `forwarded_for` takes the place of the manual's value for that header."""
    if not (nginx := os.environ.get("NGINX_BIN") or shutil.which("nginx")):
        assert not os.environ.get("REQUIRE_NGINX"), "NGINX_BIN is not set, and there is no nginx on the PATH."
        pytest.skip("No nginx was found: install it, or set NGINX_BIN to its path.")
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    location = location.replace(":8501", f":{upstream_port}").replace("$remote_addr", forwarded_for or "$remote_addr")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; user root; pid nginx.pid; events {}"  # it ignores `user` unless run by root
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    url = f"http://127.0.0.1:{port}/rag"
    command = [nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with servers.serving(command, f"{url}/_stcore/health", folder / "nginx.log"):
        yield url
