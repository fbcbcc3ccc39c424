"""Keeping a summary of each audit of a stored knowledge base."""

from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.history import AuditSummary, Counts, FirstSeen, first_seen
from trustworthy_rag.audit.review import Review
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.database import now
from trustworthy_rag.workspace.workspace import Workspace


def summary_of(base: int, audit: Audit, profile: Profile, workspace: Workspace) -> AuditSummary:
    """Of an audit that is not stored yet."""
    decisions, before = workspace.bases.decisions(base), workspace.summaries.first_seen(base)
    if before is None and (runs := workspace.runs.audits(base)[:2]):  # which an earlier release stored
        before = FirstSeen(floor=runs[-1].created)
        for run in reversed(runs):
            before = first_seen(Review(workspace.runs.audit(run.id), profile, decisions), run.created, before)
    review = Review(audit, profile, decisions)
    return AuditSummary(Counts.of(review), first_seen(review, now(), before or FirstSeen()))
