"""The `serve` command as a process, and `check -`."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import openpyxl
import pytest

from support.servers import COMMAND, completion, free_port, serving
from trustworthy_rag.server.access import TOKEN

ROW = {"question": "When does it open?", "answer": "The gate opens at six.", "contexts": "The gate opens at six."}


@pytest.mark.parametrize(
    ("arguments", "variables", "told"),
    [
        (["serve", "--host", "0.0.0.0"], {}, f"set {TOKEN}"),
        (["--host", "", "serve"], {TOKEN: " "}, f"set {TOKEN}"),
        (["serve"], {TOKEN: "hunter2"}, "at least 16"),
        (["serve", "--port", "70000"], {}, "no port 70000"),
        (["--no-browser", "serve"], {}, "for the dashboard"),
        (["serve"], {"LLM_MODEL": "any"}, "No server is set"),
    ],
)
def test_a_mistake_stops_it_before_it_listens(cli, monkeypatch, arguments, variables, told):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    run = cli(*arguments)
    assert (run.status, run.err.count("\n"), told in run.err, "hunter2" in run.err) == (2, 1, True, False)


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "--port", port := taken.getsockname()[1])
    assert (run.status, f"port {port} (Address already in use)" in run.err) == (2, True)


@pytest.mark.slow
def test_it_ends_if_a_model_cannot_be_loaded(tmp_path):
    bare = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = [*COMMAND, "serve", "--port", str(free_port())]
    run = subprocess.run(command, env=bare, capture_output=True, text=True, timeout=600)
    assert (run.returncode, "Error: " in run.stderr, "Ready" in run.stderr) == (2, True, False), run.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_on_a_signal_it_finishes_the_request_in_hand_and_has_logged_no_secret(cli, models, server, tmp_path):
    Path("gate.md").write_text("The north gate opens at six.")
    cli("audit", "gate.md", "--name", "team")
    asked, signalled, key = Event(), Event(), "a-token-of-23-characters"
    server.reply = lambda body: (asked.set(), signalled.wait(120), completion("It opens at six."))[-1]
    url, log = f"http://127.0.0.1:{(port := free_port())}", tmp_path / "log"
    variables = os.environ | {TOKEN: key, "LLM_BASE_URL": server.url, "LLM_MODEL": "any"}
    body, signed = {"question": "When does the north gate open?", "kb": "team"}, {"Authorization": f"Bearer {key}"}
    command = [*COMMAND, "serve", "--port", str(port), "--record"]
    with serving(command, f"{url}/readyz", log, variables) as process, ThreadPoolExecutor() as pool:
        reply = pool.submit(httpx.post, f"{url}/v1/ask?north", json=body, headers=signed, timeout=600, trust_env=False)
        assert asked.wait(600)
        process.send_signal(signal.SIGTERM)
        signalled.set()
        assert (reply.result().json()["verdict"], process.wait(120)) == ("trusted", 0)
    assert log.read_text().splitlines()[0].startswith(f"Listening on {url}")
    assert not [word for word in (key, "north", "Traceback") if word in log.read_text()]
    assert key.encode() not in (tmp_path / "home" / "workspace.sqlite").read_bytes()


def as_xlsx():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(ROW))
    book.active.append(list(ROW.values()))
    book.save(data)
    return data.getvalue()


@pytest.mark.slow
def test_check_reads_from_stdin_what_it_reads_from_a_file(cli, models, monkeypatch):
    Path("log.jsonl").write_text(json.dumps(ROW))
    wanted = cli("check", "log.jsonl", "--format", "json").json()["results"]
    table = "\r\n".join(map(",".join, (ROW, ROW.values())))
    for data in (
        f"{json.dumps(ROW)}\n".encode(),
        f"\n{json.dumps([ROW], indent=1)}".encode("utf-8-sig"),
        json.dumps(ROW, indent=2).encode("utf-16"),  # as Windows PowerShell writes it
        table.encode(),
        table.replace(",", "\t").encode("utf-16"),
        as_xlsx(),
    ):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        run = cli("check", "-", "--format", "json")
        assert (run.status, run.json()["name"]) == (0, "stdin")
        assert [one | {"id": "1"} for one in run.json()["results"]] == wanted


def test_an_empty_pipe_is_an_error_and_not_a_pass():
    run = subprocess.run([*COMMAND, "check", "-"], input="\n", capture_output=True, text=True)
    assert (run.returncode, "Nothing came on stdin" in run.stderr) == (2, True)
