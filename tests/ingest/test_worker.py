"""A file that stalls, swamps or subverts its parser costs only itself."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from support.reading_checks import only, texts
from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, TrustworthyRagError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.files import read_rows, read_uploads
from trustworthy_rag.ingest.worker import process

# Each takes its parser minutes or more.
SELECTORS = f"<style>x {'div ' * 12}p {{ color: red }}</style>{'<div>' * 1500}<p>Hi".encode()
ATTRIBUTES = f"<p {' '.join(f'a{number}=1' for number in range(600_000))}>Hi".encode()
ONE_LINE = b"ab," * 4 * limits.MEGABYTE
FINE = ("z.txt", b"Fine.")


@pytest.fixture(autouse=True)
def no_worker_waits():
    process.stop_waiting()
    yield
    process.stop_waiting()
    assert workers() == []


def workers():
    children = (one for one in psutil.Process().children() if one.status() != psutil.STATUS_ZOMBIE)
    return [one for one in children if "trustworthy_rag.ingest.worker" in one.cmdline()]


def allow(monkeypatch, suffix, **limit):
    usual = limits.allowance
    monkeypatch.setattr(
        limits, "allowance", lambda its, size: usual(its, size)._replace(**limit if its == suffix else {})
    )


@pytest.mark.parametrize(
    ("name", "data"), [("a.html", SELECTORS), ("a.html", ATTRIBUTES), ("a.csv", ONE_LINE)], ids=range(3)
)
def test_a_file_that_takes_too_long_is_listed_and_the_next_is_read(monkeypatch, name, data):
    allow(monkeypatch, name[1:], seconds=1)
    reading = read_uploads([(name, data), FINE])
    assert texts(reading) == {"z.txt": "Fine."}
    assert [(one.file, "over 1 seconds" in one.reason) for one in reading.unread] == [(name, True)]


def test_a_log_that_takes_too_much_memory_is_refused(monkeypatch):
    allow(monkeypatch, ".csv", memory=100 * limits.MEGABYTE)
    with pytest.raises(InputError, match=r"^a\.csv: .*over 100 MB of memory"):
        read_rows("a.csv", ONE_LINE)


def test_one_worker_reads_every_file_and_is_replaced_if_it_dies():
    only(*FINE)
    [first] = workers()
    assert len(read_uploads([(f"{number}.md", b"Text.") for number in range(20)] + [("empty.md", b"")]).documents) == 20
    assert workers() == [first]
    first.kill()
    process._waiting[psutil.Process().pid]._process.wait()
    assert only(*FINE).text == "Fine."


def test_a_stalled_file_holds_up_no_other_thread_and_can_be_cancelled():
    stalled, cancelled = threading.Event(), threading.Event()
    only(*FINE)

    def stall():
        steps = []

        def listen(step):
            steps.append(step)
            if len(steps) > 1:
                stalled.set()
            if cancelled.is_set():
                raise RuntimeError("cancelled")

        with progress.listening(listen):
            read_uploads([("a.html", SELECTORS)])

    with ThreadPoolExecutor(1) as pool:
        stalling = pool.submit(stall)
        stalled.wait()
        assert only(*FINE).text == "Fine."
        cancelled.set()
        with pytest.raises(RuntimeError, match="cancelled"):
            stalling.result()


def test_a_script_with_no_main_guard_runs_once():
    Path("script.py").write_text(
        "from trustworthy_rag.ingest.files import read_uploads\n"
        "print(read_uploads([('a.txt', b'Hi.')]).documents[0].text)"
    )
    done = subprocess.run([sys.executable, "-W", "error", "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Hi.\n", "")


def impostor(monkeypatch, code):
    """The next worker is this code. Those after it are real."""
    start = subprocess.Popen

    def once(command, **options):
        monkeypatch.setattr(subprocess, "Popen", start)
        return start([sys.executable, "-c", code], **options)

    monkeypatch.setattr(subprocess, "Popen", once)


def result(**document):
    return f"write(out, Kind.RESULT, {json.dumps({'documents': [{'id': 'a', 'text': 'x', **document}]}).encode()})"


@pytest.mark.parametrize(
    "reply",
    [
        "sys.exit(1)",
        "write(out, Kind.RESULT, b'cbuiltins\\nopen\\n(Vmade\\nVw\\ntR.')",
        "write(out, Kind.RESULT, b'[' * 100_000)",
        "out.write(b'\\4' + b'\\xff' * 8); out.flush()",
        "write(out, Kind.REFUSAL, b'{}')",
        result(file="a.txt", text=7),
        result(file="z.txt"),
        result(file="a.txt", hidden=[{"span": [0, 9], "how": "white"}]),
    ],
    ids=["crash", "pickle", "nested", "endless", "no reason", "wrong type", "another file", "outside the text"],
)
def test_a_reply_that_cannot_be_trusted_costs_only_its_file(monkeypatch, reply):
    impostor(
        monkeypatch,
        "import sys; from trustworthy_rag.ingest.worker.frames import *; out = sys.stdout.buffer\n"
        f"write(out, Kind.DATA, b''); read(sys.stdin.buffer, 9999); {reply}; sys.stdin.buffer.read()",
    )
    reading = read_uploads([("a.txt", b"Hostile."), FINE])
    assert (texts(reading), [one.file for one in reading.unread]) == ({"z.txt": "Fine."}, ["a.txt"])


def test_a_worker_that_cannot_start_is_an_error_and_blames_no_file(monkeypatch):
    impostor(monkeypatch, "import missing")
    with pytest.raises(TrustworthyRagError, match="could not start"):
        read_uploads([FINE])
