"""Against a real cluster on loopback: a head with no core, and two workers with one each."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import servers
from trustworthy_rag.folders import app_folder

pytestmark = pytest.mark.slow

KB = app_folder() / "assets" / "samples" / "secure-coding"
CASES = Path(__file__).parents[1] / "pipeline" / "answer_cases.jsonl"
NAMING_ITS_TASKS = """
import sys
from trustworthy_rag.cli.main import main
from trustworthy_rag.memo import Task

def named(task, *given, encoded=Task.encoded):
    with open("tasks", "a") as file:
        print(task.label, file=file)
    return encoded(task, *given)

Task.encoded = named
main(sys.argv[1:])
"""


@contextmanager
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # every node is 127.0.0.1
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    utils = pytest.importorskip("ray.cluster_utils", reason="Ray is not installed: pip install '.[ray]'")
    small = {"object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
    started = utils.Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **small})
    try:
        yield started.address, [started.add_node(num_cpus=1, **small) for _ in range(2)]
    finally:
        started.shutdown()


def busy_worker(node):
    """The process that runs our task on that node, if there is one."""
    parent = node.all_processes["raylet"][0].process.pid
    found = subprocess.run(["pgrep", "-P", str(parent), "-f", "ray::_work"], capture_output=True, text=True)
    return next(map(int, found.stdout.split()), None)


def is_midway(home):
    """The files have been read and cut, and the models are next."""
    return any(b"directory:_addresses" in file.read_bytes() for file in home.glob("memos/*/memo.sqlite"))


def test_results_match_one_process_also_when_a_worker_is_killed(cli, models, model_cache, tmp_path, monkeypatch):
    Path("log.jsonl").write_text("".join(CASES.read_text("utf-8").splitlines(keepends=True)[:6]), encoding="utf-8")
    commands = (["audit", str(KB / "clean"), str(KB / "planted")], ["check", "log.jsonl"])
    wanted = [cli(*command, "--format", "json").json() for command in commands]

    (tmp_path / "cold").mkdir()
    (tmp_path / "cold" / "onnx").symlink_to(model_cache / "onnx")
    for name in ("HOME", "CACHE"):
        monkeypatch.setenv(f"TRUSTWORTHY_RAG_{name}", str(tmp_path / "cold"))
    with cluster(monkeypatch) as (address, nodes):
        audit, check = ([*servers.COMMAND, *one, "--ray", address, "--output", f"{one[0]}.json"] for one in commands)
        with subprocess.Popen([sys.executable, "-c", NAMING_ITS_TASKS, *audit[len(servers.COMMAND) :]]) as running:
            while not (is_midway(tmp_path / "cold") and (victim := busy_worker(nodes[0]) or busy_worker(nodes[1]))):
                assert running.poll() is None, "The audit ended, and no worker had taken a task."
                time.sleep(0.02)
            os.kill(victim, signal.SIGKILL)
        subprocess.run(check, check=False)
    audited, checked = (json.loads(Path(f"{one[0]}.json").read_text()) for one in commands)
    assert (audited["chunks"], audited["conflicts"]) == (wanted[0]["chunks"], wanted[0]["conflicts"])
    assert any(chunk["flagged"] for chunk in audited["chunks"])
    assert set(Path("tasks").read_text().splitlines()) == {"Looking for groups"}  # it needs the whole base's vectors
    assert checked == wanted[1]
