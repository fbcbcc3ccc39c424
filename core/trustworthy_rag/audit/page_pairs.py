"""The conflicts between two pages as one finding, with what is known of each page. Neither is taken to be true."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from trustworthy_rag.audit.commits.commit import Commits, LastCommit
from trustworthy_rag.audit.decisions.actions import on_chunks, on_conflict
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.evidence import Audit, FoundConflict, FoundCopy
from trustworthy_rag.audit.stake import WEIGHTS, Stake
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.text.values import values

if TYPE_CHECKING:
    from trustworthy_rag.audit.review import Review, Reviewed, Trend


@dataclass(frozen=True)
class Side:
    document: str
    date: str | None  # as its metadata has it
    newer: bool | None  # None unless both pages have dates, and those can be told apart
    in_baseline: Literal["yes", "partly", "no"] | None  # of its sentences in conflict; None without a baseline
    agreeing: tuple[str, ...]  # other pages that say what it says
    last_commits: tuple[LastCommit, ...] = ()  # of its sentences in conflict, in a git checkout


@dataclass(frozen=True)
class PagePair:
    conflicts: tuple["Reviewed[FoundConflict]", ...]  # the gravest first, each with the left page's sentence first
    copy: FoundCopy | None

    @property
    def open(self) -> list[FoundConflict]:
        return [one.found for one in self.conflicts if not one.decision]

    @property
    def decision(self) -> Decision | None:
        """The latest, once all its conflicts are decided."""
        made = [one.decision for one in self.conflicts if one.decision]
        return None if self.open else max(made, key=lambda one: one.when)

    @property
    def trend(self) -> "Trend | None":
        waiting = [one for one in self.conflicts if not one.decision] or self.conflicts
        return "new" if any(one.trend == "new" for one in waiting) else waiting[0].trend

    @property
    def kind(self) -> str:
        return "stale or altered copy" if self.copy else "conflict"

    @property
    def score(self) -> float:
        return max(one.found.conflict.score for one in self.conflicts)

    @property
    def stake(self) -> Stake:
        return max((one.found.stake for one in self.conflicts), key=WEIGHTS.__getitem__)


def page_pairs(review: "Review") -> list[PagePair]:
    """The open ones first, by confidence times stake. Within one page, each conflict is a finding of its own."""
    documents = review.audit.index["document"]
    copies = {one.documents: one for one in review.overview.copies}
    together: defaultdict[tuple[str, str, str], list[Reviewed[FoundConflict]]] = defaultdict(list)
    for one in sorted(review.conflicts, key=lambda one: -_rank(one.found)):
        found = _in_order(one.found)
        left, right = (documents.iat[quote.chunk] for quote in found.quotes)
        together[left, right, found.key if left == right else ""].append(replace(one, found=found))
    pairs = [PagePair(tuple(its), copies.get((left, right))) for (left, right, _), its in together.items()]
    return sorted(pairs, key=lambda pair: not pair.open)


def on_pages(audit: Audit, pair: PagePair, keep: int | None) -> list[Decision]:
    """Settles all that is open. Of a copy, whatever else differs from the page that is kept is quarantined too."""
    decisions = [decision for found in pair.open for decision in on_conflict(audit, found, keep)]
    if keep is None:
        return decisions
    names = [audit.index["document"].iat[quote.chunk] for quote in pair.open[0].quotes]
    about = f"{names[keep]} is kept, not {names[1 - keep]}"
    if pair.copy:
        in_conflict = {one.found.quotes[1 - keep].chunk for one in pair.conflicts}  # an earlier decision on one holds
        decisions += on_chunks(audit, sorted(set(pair.copy.chunks[1 - keep]) - in_conflict), "quarantine", whole=True)
    return [replace(one, about=about) if one.choice == "one_side" else one for one in decisions]


def sides(pair: PagePair, review: "Review") -> list[Side]:
    found, table = [one.found for one in pair.conflicts], review.table
    chunks = [review.audit.chunks[quote.chunk].scored.chunk for quote in found[0].quotes]
    names, dates = [one.document for one in chunks], [page_facts(one.metadata.items()).get("date") for one in chunks]
    told, known = [], review.overview.commits or Commits()
    for side in (0, 1):
        others = table.iloc[[at for one in found for at in (one.conflict.with_first, one.conflict.with_second)[side]]]
        others = others[(others["state"] != "quarantined") & ~others["document"].isin(names)]
        newer, approved = _is_later(dates[side], dates[1 - side]), _in_baseline(found, side, review)
        commits = dict.fromkeys(filter(None, (known.of_quote(one.quotes[side]) for one in found)))
        told.append(Side(names[side], dates[side], newer, approved, tuple(others["document"].unique()), (*commits,)))
    return told


def _rank(found: FoundConflict) -> float:
    return (1.0 if found.confirmed else found.conflict.score) * WEIGHTS[found.stake]


def _in_order(found: FoundConflict) -> FoundConflict:
    one = found.conflict
    if one.first.chunk <= one.second.chunk:
        return found
    turned = replace(one, first=one.second, second=one.first, with_first=one.with_second, with_second=one.with_first)
    return replace(found, conflict=turned, sentences=found.sentences[::-1])


def _is_later(date: str | None, other: str | None) -> bool | None:
    """03/04/2024 has two readings, and a date may lack its day: all that they could mean must agree."""
    own, its = (
        [reading for value in values(text or "") if value.kind == "date" for reading in value.readings]
        for text in (date, other)
    )
    answers = set[bool | None]()
    for ours, theirs in ((ours, theirs) for ours in own for theirs in its):
        a, b = next(((a, b) for a, b in zip(ours, theirs, strict=True) if a != b or a is None), (None, None))
        answers.add(None if a is None or b is None else a > b)
    return answers.pop() if len(answers) == 1 else None


def _in_baseline(found: Sequence[FoundConflict], side: int, review: "Review") -> Literal["yes", "partly", "no"] | None:
    if review.overview.changes is None:
        return None
    edited = []
    for one in found:
        quote, sentence = one.quotes[side], " ".join(one.sentences[side].split())
        span = quote.span.shifted(review.audit.index["start"].iat[quote.chunk])
        near = (its.change for its in review.overview.changes if quote.chunk in its.chunks and its.change.after)
        over = (change for change in near if change.span and change.span.overlaps(span))
        edited.append(any(sentence not in " ".join(change.before.split()) for change in over))
    return "no" if all(edited) else "partly" if any(edited) else "yes"
