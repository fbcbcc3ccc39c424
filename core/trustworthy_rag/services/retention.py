"""How much of a knowledge base's history stays whole."""

from trustworthy_rag.services.decisions import conflicts_decided_on
from trustworthy_rag.workspace.workspace import Workspace


def prune(base: int, keep: int, workspace: Workspace) -> None:
    """All but the latest `keep` audits are left their summary. One that a decision still refers to stays whole."""
    runs = workspace.runs.audits(base)
    if older := {run.id for run in runs[keep:]}:
        workspace.runs.prune(older - conflicts_decided_on(runs, workspace.bases.decisions(base)))
