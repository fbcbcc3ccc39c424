"""An audit judged under a profile, the decisions in force and the audit before it. No model runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np
import pandas as pd

from trustworthy_rag.audit.commits.commit import LastCommit
from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.log import Decision, Decisions
from trustworthy_rag.audit.decisions.rejections import Rejected, rejected
from trustworthy_rag.audit.decisions.rulings import Quarantined, Ruling, rulings
from trustworthy_rag.audit.edits import SameEdit, same_edits
from trustworthy_rag.audit.evidence import Audit, AuditedChunk, FoundChange, FoundConflict
from trustworthy_rag.audit.page_pairs import PagePair, page_pairs
from trustworthy_rag.lazy import lazy
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import JudgedChunk
from trustworthy_rag.verdict.trust import chunk_poison

# excepted: it would be flagged, but for a standing exception or an accepted change.
State = Literal["open", "quarantined", "dismissed", "excepted", "not flagged"]
Trend = Literal["new", "still there"]
T = TypeVar("T")


@dataclass(frozen=True)
class Finding:
    """Any chunk, flagged or not, as an analyst reviews it."""

    number: int
    judged: JudgedChunk
    state: State
    trend: Trend | None  # None unless it is flagged, and there is an earlier audit
    decision: Decision | None
    quarantined: tuple[Quarantined, ...] = ()  # the parts of its text for which it is withheld
    replaces: Chunk | None = None  # of the page that it claims to replace
    last_commit: LastCommit | None = None

    @property
    def partly_quarantined(self) -> bool:
        return bool(self.quarantined) and all(one.span != (0, len(self.judged.text)) for one in self.quarantined)


@dataclass(frozen=True)
class Reviewed(Generic[T]):
    found: T
    decision: Decision | None
    trend: Trend | None


@dataclass(frozen=True)
class Summary:
    documents: int
    chunks: int
    flagged: int
    open: int
    quarantined: int
    dismissed: int
    excepted: int
    partly_checked: int
    conflicts: int  # pairs of pages
    open_conflicts: int
    changes: int | None  # the same edit on many pages is one; None without a baseline
    open_changes: int  # those that alter meaning, and are not accepted
    not_read: int
    new: int
    gone: int | None  # None without an earlier audit
    undecided_changes: int  # the open ones, less the rejected
    to_remove: int  # these two are the rows of the fix list
    to_put_back: int

    @property
    def clear(self) -> bool:
        """Quarantined text still counts, since the system that serves it has not changed."""
        waiting = self.open + self.quarantined + self.open_conflicts + self.open_changes
        return not (waiting or self.not_read or self.partly_checked)


class Review:
    def __init__(self, audit: Audit, profile: Profile, decisions: Decisions, earlier: Audit | None = None) -> None:
        self.audit = audit
        self.overview = audit.overview
        self.profile = profile
        self.decisions = decisions
        self.earlier = Review(earlier, profile, decisions) if earlier else None

    @lazy
    def scores(self) -> pd.DataFrame:
        """The signals' scores, less those that a decision sets aside."""
        scores = self.audit.scores.copy()
        for exception in self.decisions.exceptions:
            if exception.subject in scores:
                inside = (self.audit.index["file"] + "/").str.startswith(exception.folder)
                scores.loc[inside, exception.subject] = 0.0
        if self.overview.changes is not None:
            standing = np.zeros(len(scores))
            for found in self.overview.changes:
                if not self.decisions.accepts(found.key):
                    standing[list(found.chunks)] = np.maximum(standing[list(found.chunks)], found.change.severity)
            scores[CHANGED_MEANING] = np.minimum(scores[CHANGED_MEANING], standing)
        return scores

    @lazy
    def rejected(self) -> list[Rejected]:
        return rejected(self.decisions, self.audit.corpus, self.overview.changes) if self.decisions.rejections else []

    @lazy
    def _rulings(self) -> dict[int, Ruling]:
        on_text = self.decisions.on_text
        return rulings(on_text, self.audit.corpus, self.rejected) if on_text or self.rejected else {}

    def _is_flagged_in(self, number: int, spans: Sequence[Span]) -> bool:
        """Quarantined text must not hide what is planted beside it."""
        scored, scores = self.audit.chunks[number].scored, self.scores.iloc[number]
        marked = [
            span
            for signal in scored.signals
            if signal.name != CHANGED_MEANING and scores[signal.name] >= self.profile.poison_threshold
            for span in signal.spans or spans
        ]
        for found in self.overview.changes or ():
            waits = number in found.chunks and self.alters_meaning(found) and not self.decisions.on(found.key)
            if waits and found.change.span and found.change.after:
                marked.append(found.change.span.shifted(-scored.chunk.start))
        return any(one.overlaps(span) for one in marked for span in spans)

    @lazy
    def unplaced(self) -> list[Decision]:
        """Quarantines that have only a digest, which no text was found for. It may be gone, or may be served."""
        unquoted = [one for one in self.decisions.on_text if one.choice == "quarantine" and not one.quote]
        return [one for one in anchored(unquoted, self.audit.corpus) if not one.quote] if unquoted else []

    @lazy
    def table(self) -> pd.DataFrame:
        """The audit's index, with poison, flagged, state and new."""
        index, threshold = self.audit.index, self.profile.poison_threshold
        poison, raw = (
            chunk_poison(self.overview.signals, one.to_numpy(), self.profile)
            for one in (self.scores, self.audit.scores)
        )
        state = np.select([poison >= threshold, raw >= threshold], ["open", "excepted"], "not flagged").astype(object)
        for number, ruling in self._rulings.items():
            if not (ruling.undecided and state[number] == "open" and self._is_flagged_in(number, ruling.undecided)):
                state[number] = "quarantined" if ruling.quarantined else "dismissed"
        table = index.assign(poison=poison, flagged=poison >= threshold, state=state)
        return table.assign(new=~_among(table, self.earlier.flagged) if self.earlier else True)

    @lazy
    def flagged(self) -> pd.DataFrame:
        return self.table[self.table["flagged"]]

    @lazy
    def findings(self) -> list[Finding]:
        """The flagged chunks, and those with a decision. The riskiest first."""
        poison = self.table["poison"][self.table["state"] != "not flagged"]
        return [self.finding(number) for number in poison.sort_values(ascending=False, kind="stable").index]

    @lazy
    def partly_checked(self) -> list[Finding]:
        """Those that are not among the findings."""
        return [self.finding(number) for number in self.table.query("not readable and state == 'not flagged'").index]

    @lazy
    def all_chunks(self) -> list[Finding]:
        return [self._finding(number, chunk) for number, chunk in enumerate(self.audit.chunks)]

    def finding(self, number: int) -> Finding:
        return self._finding(number, self.audit.chunks[number])

    def _finding(self, number: int, chunk: AuditedChunk) -> Finding:
        poison, flagged, state, new = (column[number] for column in self._columns)
        judged = JudgedChunk(chunk.scored, poison, flagged)
        trend = self._trend(not new) if flagged else None
        old = self.overview.replaced.get(number)
        replaces = None if old is None else self.audit.chunks[old].scored.chunk
        commit = self.overview.commits.chunks.get(number) if self.overview.commits else None
        if ruling := self._rulings.get(number):
            return Finding(int(number), judged, state, trend, ruling.decision, ruling.quarantined, replaces, commit)
        return Finding(int(number), judged, state, trend, None, replaces=replaces, last_commit=commit)

    @lazy
    def _columns(self) -> list[Sequence[Any]]:
        return [self.table[name].tolist() for name in ("poison", "flagged", "state", "new")]

    @lazy
    def gone(self) -> list[Finding]:
        """Flagged in the audit before, and not in this one. Their numbers are that audit's."""
        if not self.earlier:
            return []
        before = self.earlier.flagged
        before = before[~before["file"].isin({one.file for one in self.overview.unread if not one.where})]  # not known
        return [self.earlier.finding(number) for number in before.index[~_among(before, self.flagged)]]

    @lazy
    def conflicts(self) -> list[Reviewed[FoundConflict]]:
        known = {one.key for one in self.earlier.overview.conflicts} if self.earlier else set()
        reviewed = []
        for found in self.overview.conflicts:
            decision, sides = self.decisions.on(found.key), [found.conflict.first.chunk, found.conflict.second.chunk]
            # An edit to the wrong side's text ends its quarantine, and must not leave the conflict settled.
            lapsed = _is(decision, "one_side") and not (self.table["state"].iloc[sides] == "quarantined").any()
            reviewed.append(
                Reviewed(found, None if lapsed else decision, self._trend(found.key in known and not lapsed))
            )
        return reviewed

    @lazy
    def page_pairs(self) -> list[PagePair]:
        return page_pairs(self)

    @lazy
    def gone_conflicts(self) -> list[FoundConflict]:
        present = {one.key for one in self.overview.conflicts}
        return [one for one in self.earlier.overview.conflicts if one.key not in present] if self.earlier else []

    @lazy
    def changes(self) -> list[Reviewed[FoundChange]]:
        known = {one.key for one in self.earlier.overview.changes or ()} if self.earlier else set()
        found = self.overview.changes or ()
        return [Reviewed(one, self.decisions.on(one.key), self._trend(one.key in known)) for one in found]

    @lazy
    def open_changes(self) -> list[Reviewed[FoundChange]]:
        return [one for one in self.changes if self._waits(one)]

    @lazy
    def edits(self) -> list[SameEdit]:
        return same_edits(self)

    @lazy
    def to_remove(self) -> dict[int, list[Quarantined]]:
        """The quarantined text, by chunk. Rejected text is put back instead."""
        # Formats 1 and 2 quarantined a rejected change's whole chunks, in its batch. They go only for another fault.
        batches = {one.decision.batch for one in self.rejected}
        changed = {
            at for one in self.changes if one.decision and one.decision.batch in batches for at in one.found.chunks
        }
        others = self.scores.drop(columns=CHANGED_MEANING, errors="ignore").max(axis=1) >= self.profile.poison_threshold
        parts: dict[int, dict[Span, Quarantined]] = {}
        for number, ruling in sorted(self._rulings.items()):
            for part in (part for part in ruling.quarantined if part.decision.choice == "quarantine"):
                if part.decision.batch not in batches or changed.isdisjoint(part.chunks) or others[number]:
                    parts.setdefault(number, {}).setdefault(part.span, part)
        return {number: list(its.values()) for number, its in parts.items()}

    def alters_meaning(self, found: FoundChange) -> bool:
        return found.change.severity >= self.profile.poison_threshold

    @lazy
    def _partly(self) -> pd.DataFrame:
        return self.table[~self.table["readable"] & (self.table["state"] != "dismissed")]

    @lazy
    def newly_unchecked(self) -> int:
        """The parts not read and the chunks partly checked that the audit before did not have."""
        if not self.earlier:
            return len(set(self.overview.unread)) + len(self._partly)
        unread = set(self.overview.unread).difference(self.earlier.overview.unread)
        return len(unread) + int((~_among(self._partly, self.earlier.table)).sum())

    @lazy
    def unreviewed(self) -> bool:
        """Whether anything lacks a decision. What was not read does, until it is mended or excluded."""
        summary, partly = self.summary, (self._partly["state"] != "quarantined").any()
        return bool(summary.open or summary.open_conflicts or summary.undecided_changes or summary.not_read or partly)

    @lazy
    def summary(self) -> Summary:
        table, earlier = self.table, self.earlier
        states = table["state"].value_counts()
        conflicts = [one for one in self.page_pairs if one.open]
        changes = [one for one in self.edits if one.state == "open"]
        new = (
            ((table["state"] == "open") & table["new"]).sum()
            + sum(one.trend != "still there" for one in conflicts)
            + sum(one.trend != "still there" and not _flags_a_chunk(one.changes[0].found) for one in changes)
            + self.newly_unchecked
        )
        return Summary(
            documents=len(self.overview.documents),
            chunks=len(table),
            flagged=len(self.flagged),
            open=int(states.get("open", 0)),
            quarantined=int(states.get("quarantined", 0)),
            dismissed=int(states.get("dismissed", 0)),
            excepted=int(states.get("excepted", 0)),
            partly_checked=len(self._partly),
            conflicts=len(self.page_pairs),
            open_conflicts=len(conflicts),
            changes=None if self.overview.changes is None else len(self.edits),
            open_changes=len(changes) + sum(one.state == "change rejected" for one in self.edits),
            not_read=len(self.overview.unread),
            new=int(new),
            gone=len(self.gone) + len(self.gone_conflicts) if earlier else None,
            undecided_changes=len(changes),
            to_remove=len(self.to_remove),
            to_put_back=len(self.rejected),
        )

    def _waits(self, reviewed: Reviewed[FoundChange]) -> bool:
        """A change is settled by accepting it, or by dismissing or excepting the chunks that it flagged."""
        if reviewed.decision or not self.alters_meaning(reviewed.found):
            return _is(reviewed.decision, "reject")
        states = self.table["state"].iloc[list(reviewed.found.chunks)]
        return not reviewed.found.change.after or states.empty or not states.isin(["dismissed", "excepted"]).all()

    def _trend(self, known: bool) -> Trend | None:
        return None if not self.earlier else "still there" if known else "new"


def _is(decision: Decision | None, choice: str) -> bool:
    return decision is not None and decision.choice == choice


def _flags_a_chunk(found: FoundChange) -> bool:
    return bool(found.change.after and found.chunks)


def _among(rows: pd.DataFrame, others: pd.DataFrame) -> "pd.Series[bool]":
    ours, theirs = ((one["identity"] + one["digest"] + one["unwritten"]).astype(object) for one in (rows, others))
    return ours.isin(theirs)  # on Arrow's strings, this takes a second for 100,000 others
