"""Where a stored knowledge base stands. No model runs, and only its last two audits are opened."""

from collections.abc import Callable, Sequence

from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.history import FirstSeen
from trustworthy_rag.audit.review import Review
from trustworthy_rag.audit.standing import Standing, waits
from trustworthy_rag.services.runs import decisions_for
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.runs import AuditRun
from trustworthy_rag.workspace.workspace import Workspace

_AUDITS_IN_A_TREND = 30


def standing_of(
    base: KnowledgeBase, runs: Sequence[AuditRun], profile: Profile, workspace: Workspace, load: Callable[[int], Audit]
) -> Standing:
    """`runs` are its audits, the latest first. `load` opens one by its id, from the workspace or from a cache."""
    audit, *earlier = (load(run.id) for run in runs[:2])
    review = Review(audit, profile, decisions_for(base.id, runs[0], workspace), *earlier)
    every, first = waits(review, [run.created for run in runs], workspace.summaries.first_seen(base.id) or FirstSeen())
    return Standing(
        name=base.name,
        run=runs[0].id,
        audited=runs[0].created,
        audited_before=runs[1].created if earlier else None,
        current=runs[0].revision == base.revision,
        threshold=profile.poison_threshold,
        summary=review.summary,
        newly_unchecked=review.newly_unchecked,
        waits=every,
        first=first,
        trend=tuple(workspace.summaries.counts(base.id, _AUDITS_IN_A_TREND)),
        decisions=tuple(one for one in review.decisions.log if not one.undone and one.choice != "approved"),
        unread=review.overview.unread,
    )
