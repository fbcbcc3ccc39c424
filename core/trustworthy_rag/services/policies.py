"""What audits and analysts have settled about a knowledge base, as it stands at this moment."""

from dataclasses import dataclass

from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.errors import InputError
from trustworthy_rag.workspace.workspace import Workspace


@dataclass(frozen=True)
class Policy:
    decisions: Decisions


def of_stored(name: str, workspace: Workspace) -> Policy:
    """Call it for each request, so that a new decision holds at once. `name` is never taken for a path."""
    if not (base := workspace.bases.named(name)):
        raise InputError(f"There is no stored knowledge base called {name}: audit it with --name first.")
    return Policy(workspace.bases.decisions(base.id))
