"""The commits of a review's findings, and the review narrowed to one author."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

from trustworthy_rag.audit.commits.commit import Commits, LastCommit
from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.evidence import FoundConflict
from trustworthy_rag.audit.page_pairs import PagePair
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.errors import InputError

Listed = Finding | PagePair | SameEdit | FoundConflict


def commits_of(one: Listed, review: Review) -> list[LastCommit]:
    """Each once. There are none outside a git checkout."""
    found: Iterable[LastCommit | None]
    if isinstance(one, Finding):
        found = [one.last_commit]
    elif isinstance(one, SameEdit):
        found = (its.found.last_commit for its in one.changes)
    else:
        conflicts = [its.found for its in one.conflicts] if isinstance(one, PagePair) else [one]
        known = review.overview.commits or Commits()
        found = (known.of_quote(quote) for conflict in conflicts for quote in conflict.quotes)
    return list(dict.fromkeys(filter(None, found)))


def authors_of(listed: Sequence[Listed], review: Review) -> list[str]:
    return sorted({commit.signed for one in listed for commit in commits_of(one, review) if commit.commit})


def by_author(review: Review, author: str) -> Review:
    """Only its lists are narrowed. Anyone can sign with any name, so no count and no exit status may depend on it."""
    if not (review.overview.commits and review.overview.commits.heads):
        raise InputError("These documents have no git history that can be read: leave out --author.")
    narrowed, earlier, wanted = copy(review), review.earlier or review, author.strip().casefold()
    for name, its in (
        *((name, review) for name in ("findings", "partly_checked", "all_chunks", "page_pairs", "edits")),
        *((name, earlier) for name in ("gone", "gone_conflicts")),
    ):
        signers = ((one, authors_of([one], its)) for one in getattr(review, name))
        setattr(narrowed, name, [one for one, names in signers if any(wanted in name.casefold() for name in names)])
    shown, every = (len(one.findings) + len(one.page_pairs) + len(one.edits) for one in (narrowed, review))
    note = f"Listed by the author “{author}”: {shown:,} of {every:,} findings and changes. The counts cover them all."
    narrowed.summary, narrowed.overview = review.summary, replace(review.overview, notes=(note, *review.overview.notes))
    return narrowed
