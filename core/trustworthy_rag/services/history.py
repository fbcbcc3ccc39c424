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
    if before is None and (runs := workspace.runs.audits(base)):
        before = without_history(Review(workspace.runs.audit(runs[0].id), profile, decisions), runs[0].created)
    review = Review(audit, profile, decisions)
    return AuditSummary(Counts.of(review), first_seen(review, now(), before or FirstSeen()))


def without_history(review: Review, created: str) -> FirstSeen:
    """All that an audit with no summary can tell: its findings are at least as old as it is."""
    return first_seen(review, created, FirstSeen(floor=created))
