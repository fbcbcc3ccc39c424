"""Which knowledge base an answer came from, and whether it has changed since."""

from dataclasses import replace

from trustworthy_rag.evidence.answers import Evidence, Provenance
from trustworthy_rag.workspace.database import now
from trustworthy_rag.workspace.runs import Run
from trustworthy_rag.workspace.workspace import Workspace


def of_now(source: str | int, workspace: Workspace) -> Provenance:
    """`source` is a stored knowledge base's id, or the name of a sample or a path."""
    if isinstance(source, str):
        return Provenance(source, asked_at=now())
    return Provenance(workspace.bases.get(source).name, source, now(), state_of(source, workspace), changed=False)


def state_of(base: int, workspace: Workspace) -> str:
    """Decisions count too: a quarantine changes the answers, and leaves the revision as it is."""
    log = workspace.bases.decisions(base).log
    return f"{workspace.bases.get(base).revision}.{len(log)}.{sum(one.undone for one in log)}"


def checked(evidence: Evidence, workspace: Workspace) -> Evidence:
    """With `changed` as it stands now."""
    made = evidence.provenance
    if not made or made.base is None:
        return evidence
    return replace(evidence, provenance=replace(made, changed=made.state != state_of(made.base, workspace)))


def base_changed(run: Run, first: int | None, workspace: Workspace) -> bool:
    """Since its audit, or since its first answer, which has the key `first`."""
    if run.base is None:
        return False
    if run.kind == "audit":
        return run.revision != workspace.bases.get(run.base).revision
    if first is not None and (made := checked(workspace.answers.get(first).evidence, workspace).provenance):
        return bool(made.changed)
    return workspace.bases.get(run.base).updated > run.created
