"""The same edit on many pages as one finding."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from trustworthy_rag.audit.changes.diff import gaps
from trustworthy_rag.audit.decisions.actions import on_change
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.evidence import Audit, FoundChange
from trustworthy_rag.audit.stake import WEIGHTS, Stake
from trustworthy_rag.text.addresses import blanked, find_addresses

if TYPE_CHECKING:
    from trustworthy_rag.audit.review import Review, Reviewed, Trend

# set aside: the chunks that it flagged were dismissed or excepted.
EditState = Literal["open", "change rejected", "change accepted", "set aside", "not flagged"]


@dataclass(frozen=True)
class SameEdit:
    changes: tuple["Reviewed[FoundChange]", ...]
    state: EditState
    flagged: bool

    @property
    def decision(self) -> Decision | None:
        return self.changes[0].decision

    @property
    def trend(self) -> "Trend | None":
        return "new" if any(one.trend == "new" for one in self.changes) else self.changes[0].trend

    @property
    def severity(self) -> float:
        return max(one.found.change.severity for one in self.changes)

    @property
    def stake(self) -> Stake:
        return max((one.found.stake for one in self.changes), key=WEIGHTS.__getitem__)

    @property
    def wordings(self) -> list[list[FoundChange]]:
        """Its changes, with those of one sentence together."""
        together: defaultdict[tuple[str, ...], list[FoundChange]] = defaultdict(list)
        for found in (one.found for one in self.changes):
            together[_unwrapped(found.change.before, found.change.after)].append(found)
        return list(together.values())


def same_edits(review: "Review") -> list[SameEdit]:
    """The open ones first and the decided ones last, and among those by stake."""
    waiting = {id(one) for one in review.open_changes}
    together: defaultdict[tuple[EditState, bool, Hashable], list[Reviewed[FoundChange]]] = defaultdict(list)
    for one in review.changes:
        change, flagged = one.found.change, review.alters_meaning(one.found)
        state: EditState = "open" if id(one) in waiting else "set aside" if flagged else "not flagged"
        if one.decision:
            state = "change accepted" if one.decision.choice == "accept" else "change rejected"
        swapped = change.kind == "changed" and _swapped_names(change.before, change.after)
        edit = swapped or _unwrapped(change.before, change.after)
        together[state, flagged, (edit, change.field, one.decision and one.decision.batch)].append(one)
    edits = [SameEdit(tuple(its), state, flagged) for (state, flagged, _), its in together.items()]
    return sorted(edits, key=lambda one: (bool(one.decision), one.state != "open", -WEIGHTS[one.stake], -one.severity))


def on_edit(audit: Audit, edit: SameEdit, choice: Literal["accept", "reject"]) -> list[Decision]:
    return [decision for one in edit.changes for decision in on_change(audit, one.found, choice)]


def _unwrapped(*texts: str) -> tuple[str, ...]:
    return tuple(" ".join(text.split()) for text in texts)


@lru_cache(maxsize=20_000)
def _swapped_names(before: str, after: str) -> frozenset[tuple[str, str]] | None:
    """The addresses or names that took the place of others, if nothing else changed.

    Such an edit is the same in any sentence. "14" to "30" is not: it may be a refund here, and a password's age there.
    """
    addresses, rest = [], []
    for text in (before, after):
        found = find_addresses(text)
        addresses.append([one.value + one.path for one in found])
        rest.append([word.rstrip(".,;:") for word in blanked(text, [one.span for one in found]).split()])
    if len(addresses[0]) != len(addresses[1]):
        return None
    swaps = {(old, new) for old, new in zip(*addresses, strict=True) if old != new}
    for gap in gaps(*rest):
        was, now = (side[run.start : run.stop] for side, run in zip(rest, gap, strict=True))
        if not (gap.old.start and was and now and all(word.istitle() and word.isalpha() for word in was + now)):
            return None
        swaps.add((" ".join(was), " ".join(now)))
    return frozenset(swaps)
