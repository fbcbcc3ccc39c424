"""Where a knowledge base stands: its latest audit under today's decisions, and the summaries of the audits before."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.history import Counts, FirstSeen
from trustworthy_rag.audit.review import Review, Summary
from trustworthy_rag.audit.waiting import Waiting, to_open_first, waiting
from trustworthy_rag.ingest.reading import Unread


@dataclass(frozen=True)
class Wait:
    finding: Waiting
    since: str
    at_least: bool  # it may be older, since the audits before then kept no date for it


@dataclass(frozen=True)
class Standing:
    """It holds no chunk, so that many can be kept in memory."""

    name: str
    run: int
    audited: str
    audited_before: str | None
    current: bool  # False once the documents or the baseline have changed since the audit
    threshold: float
    summary: Summary
    newly_unchecked: int
    waits: tuple[Wait, ...]  # the gravest first
    first: tuple[Wait, ...]
    trend: tuple[tuple[str, Counts], ...]  # the oldest first
    decisions: tuple[Decision, ...]  # that were not undone, the oldest first
    unread: tuple[Unread, ...]


def waits(review: Review, times: Sequence[str], seen: FirstSeen) -> tuple[tuple[Wait, ...], tuple[Wait, ...]]:
    """All of them, and those to open first. `times` are of the audit and of any before it."""

    def dated(finding: Waiting) -> Wait:
        if known := min(filter(None, map(seen.get, finding.keys)), default=None):
            return Wait(finding, known, at_least=known == seen.floor)
        # Flagged only under today's profile, or by an audit that kept no dates.
        return Wait(finding, times[0] if finding.new else times[1], at_least=not finding.new)

    findings = waiting(review)
    return tuple(map(dated, findings)), tuple(map(dated, to_open_first(findings, review)))
