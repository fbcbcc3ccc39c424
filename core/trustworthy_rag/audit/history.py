"""What is kept of an audit once its chunks are gone: enough for a trend, and for how long each finding has waited."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.audit.review import Review
from trustworthy_rag.lazy import lazy
from trustworthy_rag.verdict.result import WORTH_SHOWING

_KEY_LENGTH = 16


@dataclass(frozen=True)
class Counts:
    """Under the profile and the decisions of the day."""

    open_chunks: int
    open_conflicts: int
    open_changes: int
    not_read: int

    @classmethod
    def of(cls, review: Review) -> "Counts":
        summary = review.summary
        return cls(summary.open, summary.open_conflicts, summary.undecided_changes, summary.not_read)

    @property
    def open(self) -> int:
        return self.open_chunks + self.open_conflicts + self.open_changes


@dataclass(frozen=True)
class FirstSeen:
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of findings, by when an audit first had them
    floor: str = ""  # the time of an audit that kept no dates: what it already had may be older

    def get(self, key: str) -> str | None:
        return self._times.get(key[:_KEY_LENGTH])

    @lazy
    def _times(self) -> dict[str, str]:
        return {key: when for when, keys in self.keys.items() for key in keys}


@dataclass(frozen=True)
class AuditSummary:
    counts: Counts
    first_seen: FirstSeen


def chunk_keys(rows: pd.DataFrame) -> list[str]:
    """Two audits have the same finding if a document has the same text, links and hidden text in both."""
    return list(map(digest, *(rows[name].tolist() for name in ("identity", "digest", "unwritten"))))


def first_seen(review: Review, when: str, before: FirstSeen) -> FirstSeen:
    """Decided findings have a date too, since a decision can be undone.

    What is not flagged now keeps the date that it has, so that one audit under a laxer profile resets no wait.
    """
    table = review.table
    rows = table[(table["state"] != "not flagged") | (table["poison"] >= WORTH_SHOWING)]
    found = [
        *zip(chunk_keys(rows), rows["state"] != "not flagged", strict=True),
        *((one.key, True) for one in review.overview.conflicts),
        *((one.key, review.alters_meaning(one)) for one in review.overview.changes or ()),
    ]
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for key, flagged in found:
        if seen := before.get(key) or (flagged and when):
            keys[seen].add(key[:_KEY_LENGTH])
    return FirstSeen({seen: tuple(sorted(its)) for seen, its in keys.items()}, before.floor)
