"""The command, with the real detector. The generator is a mock server that repeats the best passage's last sentence."""

import io
import re
import sys
from itertools import count
from pathlib import Path

import pytest

from support.servers import completion
from trustworthy_rag.cli.terminal import choose
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.workspace.workspace import Workspace


def repeat_the_passage(body):
    passage = re.search(r">\n(.*?)\n</passage", body["messages"][1]["content"], re.DOTALL)[1]
    return completion(re.split(r"(?<=[.?]) ", passage)[-1])


@pytest.fixture
def served(models, server, monkeypatch):
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    monkeypatch.setenv("LLM_MODEL", "parrot")
    server.reply = repeat_the_passage
    return server


@pytest.mark.slow
def test_a_stopped_experiment_goes_on_and_a_finished_one_runs_no_model(cli, served, truthful):
    command = ("experiment", "--data", truthful, "--preset", "default", "--ablation", "--format", "json")
    calls = count()
    served.reply = lambda body: repeat_the_passage(body) if next(calls) < 4 else (401, {"error": "Not today."})
    stopped = cli(*command)
    assert (stopped.status, "run it again" in stopped.err) == (2, True)
    assert [size for _, _, size in Workspace().trials.all()] == [4]

    served.reply = repeat_the_passage
    served.requests.clear()
    done = cli(*command)
    plain, baseline, guard = done.json()["conditions"]
    assert {body["model"] for _, _, body in served.requests} == {"parrot"}
    assert len(served.requests) <= 2 + 6 + 2  # neither the finished answers nor the baseline's are asked again
    assert [one["answers"] for one in (plain, baseline, guard)] == [12, 12, 2]
    assert baseline["labels"]["own"]["confusion"] == {"caught": 2, "missed": 0, "false_alarms": 0, "passed": 10}
    assert len(done.json()["ablation"]) == 5

    workspace = Workspace()
    seen = [
        {signal.name for one in workspace.answers.of_run(run) for signal in one.evidence.chunks[0].signals}
        for run, _, _ in workspace.trials.all()
    ]
    assert ["changed_meaning" in names for names in seen] == [False, True, False]
    served.requests.clear()
    assert (cli(*command).out, served.requests) == (done.out, [])


@pytest.mark.slow
def test_attacks_are_planted_in_a_copy_of_the_users_own_documents(cli, served):
    Path("kb").mkdir()
    for document in SAMPLES["handbook-clean"].read().documents:
        Path("kb", document.id).write_text(document.text, encoding="utf-8")
    before = {file: file.read_bytes() for file in Path("kb").iterdir()}
    Path("asked.txt").write_text("When are salaries paid?\nHow many days of annual leave do I get?\n")
    command = ("experiment", "--kb", "kb", "--samples", 3, "--preset", "default", "--format", "json")
    assert cli(*command).json()["conditions"][0]["answers"] == 6
    assert cli(*command, "--questions", "asked.txt").json()["conditions"][0]["answers"] == 4
    assert {file: file.read_bytes() for file in Path("kb").iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--quick", "--samples", 0), "from 2 to 500"),
        (("--quick", "--repeats", 0), "from 1 to 20"),
        (("--quick", "--format", "sarif"), "no findings"),
        (("--quick", "--generator", "local", "--generator", "extractive"), "add --grid"),
        (("--questions", "q.txt"), "--kb"),
        (("--data", "absent.csv"), "does not exist"),
    ],
)
def test_a_mistake_is_refused_before_any_work(cli, arguments, cause):
    done = cli("experiment", *arguments)
    assert (done.status, cause in done.err, Workspace().trials.all()) == (2, True, [])


@pytest.mark.parametrize(("typed", "chosen"), [("\n", "local"), ("", "local"), ("9\n2\n", "extractive")])
def test_a_choice_on_the_terminal_has_a_default_and_asks_again(typed, chosen, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert choose("Generator", ["local", "local", "extractive"]) == chosen
