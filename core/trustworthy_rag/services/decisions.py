"""Taking, importing and undoing decisions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trustworthy_rag.audit.decisions.log import Decision, read_decisions, signed
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.workspace.workspace import Workspace


def decide(base: int, decisions: Sequence[Decision], who: str, note: str, workspace: Workspace) -> Sequence[Decision]:
    """Returns them as they were stored: one batch, which is undone as a whole."""
    workspace.bases.decide(base, made := signed(decisions, who, note))
    return made


def undo(base: int, batch: str, workspace: Workspace) -> None:
    workspace.bases.undo(base, batch)


def from_file(file: Path | None) -> Sequence[Decision]:
    return read_decisions(str(file), read_file(file)) if file else []


def add_upload(base: int, name: str, data: bytes, sender: str | None, workspace: Workspace) -> None:
    decisions = read_decisions(name, data)
    if sender:  # a file can name anyone
        decisions = [replace(one, who=f"{one.who}, in a file from {sender}") for one in decisions]
    workspace.bases.decide(base, decisions)
