"""Opening, labelling and deleting stored runs."""

from dataclasses import replace

from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.services.sample_run import add_sample
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.runs import AuditRun, Run
from trustworthy_rag.workspace.workspace import Workspace


def labelled_run(run: Run, workspace: Workspace) -> Labelled:
    answers = workspace.answers.of_run(run.id)
    labelled = Labelled.of_answers(
        [one.evidence for one in answers],
        run.preset,
        (one.is_bad(run.log.meaning) for one in answers),
        [one.attack for one in answers],
    )
    return replace(labelled, keys=[one.key for one in answers])


def decisions_on(run: Run, workspace: Workspace) -> Decisions:
    return Decisions() if run.base is None else decisions_for(run.base, run, workspace)


def decisions_for(base: int, run: Run | AuditRun, workspace: Workspace) -> Decisions:
    decisions = workspace.bases.decisions(base)
    return decisions if run.revision == workspace.bases.get(base).revision else decisions.for_audit_of(run.created)


def review_of(run: Run, profile: Profile, workspace: Workspace) -> Review:
    return Review(workspace.runs.audit(run.id), profile, decisions_on(run, workspace))


def named(name: str, workspace: Workspace) -> Run:
    """The latest of that name, which may be the sample."""
    add_sample(workspace)
    runs = workspace.runs.all()
    if not (found := next((one for one in runs if one.name.casefold() == name.casefold()), None)):
        names = ", ".join(dict.fromkeys(one.name for one in runs)) or "check --name to store one"
        raise InputError(f"There is no stored run called {name}: use {names}.")
    return found


def mark(answer: int, bad: bool | None, workspace: Workspace) -> None:
    workspace.answers.mark(answer, bad)


def set_meaning(run: Run, meaning: Meaning, workspace: Workspace) -> None:
    workspace.runs.set_meaning(run, meaning)


def delete(run: int, workspace: Workspace) -> None:
    workspace.runs.delete(run)
