"""Running experiments, on public data or on a copy of the user's own knowledge base."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments.custom_dataset import custom_dataset
from trustworthy_rag.experiments.plan import Plan, main_trial
from trustworthy_rag.experiments.runner import JOB, run_plan
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import indexes
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.workspace import Workspace


def run_now(plan: Plan, settings: Settings, workspace: Workspace) -> list[int]:
    """Returns each trial's run."""
    with workspace.experiment_jobs.running(JOB):
        return run_plan(plan, settings, workspace)


def start(
    planning: Callable[[], Plan], settings: Settings, workspace: Workspace, done: Callable[[list[int]], object] = list
) -> None:
    """In the background, planning included, which may download. `done` gets the runs."""
    workspace.experiment_jobs.start(JOB, lambda: done(run_plan(planning(), settings, workspace)))


def stopped(workspace: Workspace) -> str | None:
    """What the last experiment runs on, if it has not finished."""
    return workspace.trials.kept("data")


def resume(settings: Settings, workspace: Workspace) -> None:
    """With the data and the models that it was started with. `settings` give the server and the profile."""
    if not (body := workspace.trials.kept("plan")):
        raise InputError("The last experiment has finished or was deleted: start another.")
    start(lambda: serialization.load(Plan, body), settings, workspace)


def form_values(workspace: Workspace) -> dict[str, Any]:
    return dict(json.loads(workspace.trials.kept("form") or "{}"))


def keep_form_values(values: Mapping[str, object], workspace: Workspace) -> None:
    workspace.trials.keep("form", json.dumps(values))


def planting(base: indexes.BaseId, questions: Sequence[str], most: int, engine: Engine, workspace: Workspace) -> Plan:
    """One mixed attack on a copy, which gives a labelled run to someone who has no labels."""
    found = indexes.by_id(base, engine, workspace)
    name = base if isinstance(base, str) else workspace.bases.get(base).name
    dataset = custom_dataset(name, found.retriever, questions, found.base)
    return Plan({dataset.name: dataset}, (main_trial(dataset, engine.settings, most, 0),))


def delete_all(workspace: Workspace) -> None:
    workspace.trials.delete_all()
