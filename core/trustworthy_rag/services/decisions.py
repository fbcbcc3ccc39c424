"""Taking, importing and undoing decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trustworthy_rag.audit.decisions.actions import on_chunks
from trustworthy_rag.audit.decisions.alike import Alike as Alike
from trustworthy_rag.audit.decisions.alike import find_alike
from trustworthy_rag.audit.decisions.log import Decision, Decisions, read_decisions, signed
from trustworthy_rag.audit.decisions.settled import carried
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.workspace.runs import AuditRun
from trustworthy_rag.workspace.workspace import Workspace


@dataclass(frozen=True)
class Offer:
    """The open findings like those that an analyst has just dismissed."""

    after: Decision
    findings: tuple[Alike, ...]


def decide(base: int, decisions: Sequence[Decision], who: str, note: str, workspace: Workspace) -> Sequence[Decision]:
    """Returns them as they were stored: one batch, which is undone as a whole."""
    workspace.bases.decide(base, made := signed(decisions, who, note))
    return made


def offer_after(dismissal: Decision, review: Review) -> Offer:
    """Decides nothing."""
    return Offer(dismissal, tuple(find_alike(review, dismissal.batch)))


def dismiss_alike(
    base: int, offer: Offer, chosen: Sequence[Alike], review: Review, who: str, note: str, workspace: Workspace
) -> Sequence[Decision]:
    """A batch of its own, whose note names the dismissal that it follows. With no note, it repeats that one's."""
    numbers = [number for one in chosen for number in one.numbers]
    note = f"Like the finding dismissed in {offer.after.about}. {note.strip() or offer.after.note}"
    return decide(base, on_chunks(review.audit, numbers, "dismiss"), who, note, workspace)


def carry_over(base: int, audit: Audit, workspace: Workspace) -> None:
    """Extends the decisions on conflicts to an audit that is not stored yet. What the last one left open stays open."""
    runs, decisions = workspace.runs.audits(base), workspace.bases.decisions(base)
    if not (decided_on := conflicts_decided_on(runs, decisions)):
        return
    known = decisions.subjects | {one.key for one in workspace.runs.overview(runs[0].id).conflicts}
    for run in sorted(decided_on, reverse=True):
        if new := [one for one in audit.overview.conflicts if one.key not in known]:
            workspace.bases.decide(base, copies := list(carried(decisions, workspace.runs.audit(run), audit, new)))
            known.update(one.subject for one in copies)


def conflicts_decided_on(runs: Sequence[AuditRun], decisions: Decisions) -> set[int]:
    """The audits that were the latest when a conflict was decided. `runs` has the latest first."""
    times = {one.when[:19] for one in decisions.log if one.choice in ("one_side", "both_hold") and not one.undone}
    return {next((run.id for run in runs if run.created[:19] <= when), 0) for when in times} - {0}


def undo(base: int, batch: str, workspace: Workspace) -> None:
    workspace.bases.undo(base, batch)


def from_file(file: Path | None) -> Sequence[Decision]:
    return read_decisions(str(file), read_file(file)) if file else []


def add_upload(base: int, name: str, data: bytes, sender: str | None, workspace: Workspace) -> None:
    decisions = read_decisions(name, data)
    if sender:  # a file can name anyone
        decisions = [replace(one, who=f"{one.who}, in a file from {sender}") for one in decisions]
    workspace.bases.decide(base, decisions)
