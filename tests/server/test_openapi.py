"""Schemathesis sends what the schema allows and what it forbids, and holds each reply against the schema."""

import subprocess
import sys
from pathlib import Path

import pytest

from trustworthy_rag.server.access import TOKEN

KEY = "a-token-of-23-characters"
# Half of the names are of a knowledge base that exists.
HOOKS = """
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict) and isinstance(kb := case.body.get("kb"), str) and 0 < len(kb) < 256 and len(kb) % 2:
        case.body["kb"] = "team"
"""


@pytest.mark.slow
def test_the_schema_is_true(serve, team, monkeypatch):
    monkeypatch.setenv(TOKEN, KEY)
    Path("hooks.py").write_text(HOOKS)
    monkeypatch.setenv("SCHEMATHESIS_HOOKS", "hooks")
    client, signed = serve(), f"Bearer {KEY}"
    flags = ["--checks", "all", "--seed", "1", "--max-examples", "15", "--phases", "examples,fuzzing", "--no-color"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json", *flags]
    untimed = ["--request-timeout", "600", "--max-response-time", "600"]
    run = subprocess.run([*command, *untimed, "--header", f"Authorization: {signed}"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    counted = client.get("/metrics", headers={"Authorization": signed}).text
    for route in ("screen", "check", "ask"):
        assert all(f'route="/v1/{route}",status="{status}"' in counted for status in (200, 422)), run.stdout
