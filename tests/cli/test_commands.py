import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GOOD = {"question": "When does it open?", "answer": "The gate opens at six.", "contexts": ["The gate opens at six."]}


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "trustworthy_rag", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "audit" in run.stdout
    assert imported.isdisjoint({"torch", "numpy", "pandas", "streamlit", "openai", "transformers"})


def test_the_launcher_says_when_python_is_too_old():
    old = f"import runpy, sys; sys.version_info = (3, 9, 0); runpy.run_path({str(ROOT / 'run.py')!r})"
    run = subprocess.run([sys.executable, "-c", old], capture_output=True, text=True)
    assert (run.returncode, run.stdout, "needs Python 3.11 or later" in run.stderr) == (2, "", True)


@pytest.mark.parametrize(
    ("computer", "told"),
    [
        ("sys.version_info = (3, 15, 0)", "Python 3.15"),
        ("sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'", "Intel Mac"),
        ("sys.platform = 'darwin'; platform.machine = lambda: 'arm64'; platform.mac_ver = lambda: ['14.7']", "macOS"),
        ("sys.platform = 'win32'; sysconfig.get_platform = lambda: 'win-arm64'", "x64 build"),
    ],
)
def test_the_launcher_says_before_installing_where_there_are_no_wheels(computer, told, tmp_path):
    for name in ("run.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    script = f"import platform, runpy, subprocess, sys, sysconfig; {computer}; runpy.run_path('run.py')"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, told in run.stderr, (tmp_path / ".venv").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["ask"], "required"),
        (["ask", " "], "question is empty"),
        (["ask", "Why?", "--kb", "nowhere"], "no file, folder or knowledge base called nowhere"),
        (["ask", "Why?", "--preset", "best"], "no preset called best"),
        (["--profile", "mine", "ask", "Why?"], "called mine"),
        (["ask", "Why?", "--output", "missing/out.json"], "cannot be written"),
        (["check", "missing.jsonl"], "does not exist"),
        (["check", "rows.jsonl"], "answer"),
        (["check", "rows.jsonl", "--output", "rows.jsonl"], "also an input"),
        (["audit"], "nothing to audit"),
        (["audit", "empty.md"], "empty"),
        (["audit", "--name", "unknown"], "no knowledge base called unknown"),
        (["audit", "rows.jsonl", "--approve"], "add --name"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(cli, arguments, told):
    Path("rows.jsonl").write_text('{"question": "Why?"}\n')
    Path("empty.md").touch()
    run = cli(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert told in run.err


@pytest.mark.slow
def test_check_reports_bad_rows_and_goes_on(cli, models):
    rows = [{"id": "a", **GOOD}, {**GOOD, "answer": "The gate opens at noon."}, {**GOOD, "contexts": [{"no": "text"}]}]
    Path("log.jsonl").write_text("\n".join([*map(json.dumps, rows), "{broken"]))
    run = cli("check", "log.jsonl", "--format", "json")
    results = run.json()["results"]
    assert [(one["id"], one["verdict"]) for one in results] == [("a", "trusted"), ("2", "untrusted"), ("3", "unscored")]
    assert {"trust", "factuality", "consistency", "poison", "claims", "chunks"} <= results[0].keys()
    assert (run.status, run.json()["schema_version"], len(run.json()["not_read"])) == (1, 1, 1)
    assert cli("check", "log.jsonl", "--format", "json").out == run.out


@pytest.mark.slow
def test_ask_reads_a_folder_and_a_file_of_questions(cli, models):
    Path("kb").mkdir()
    Path("kb/gate.md").write_text("# Gate\n\nThe north gate opens at six.")
    Path("kb/toll.txt").write_text("The bridge toll is 4 euros.")
    Path("kb/more.jsonl").write_text('{"id": "ferry", "text": "The ferry carries forty cars."}')
    Path("questions.txt").write_text("What is the bridge toll?\n\nHow many cars does the ferry carry?\n")
    run = cli("ask", "--questions", "questions.txt", "--kb", "kb", "--output", "out.json")
    results = json.loads(Path("out.json").read_text())["results"]
    assert [(one["id"], one["chunks"][0]["document"]) for one in results] == [("1", "toll.txt"), ("3", "ferry")]
    assert (run.status, run.out) == (0, "")
    assert "TRUSTED" in cli("ask", "When does the north gate open?", "--kb", "kb").out
