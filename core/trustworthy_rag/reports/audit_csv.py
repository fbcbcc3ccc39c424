"""An audit as rows of a table."""

from collections.abc import Iterator, Sequence

from trustworthy_rag.audit.commits.authors import commits_of
from trustworthy_rag.audit.commits.commit import LastCommit
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.audit_wording import (
    Detail,
    about,
    against,
    listed_in,
    places_of,
    quoted_lines,
    reasons_of,
    state_of,
)


def audit_rows(review: Review, detail: Detail) -> Iterator[tuple[object, ...]]:
    """One for each finding that the dashboard lists."""
    for one in listed_in(review, detail):
        chunk, partly = one.judged.scored.chunk, one.judged.scored.partly_checked
        place = (chunk.document, str(chunk.place), one.judged.poison)
        state = "partly checked" if partly and one.state == "not flagged" else one.state
        reason = " ".join(filter(None, [one.judged.reason, partly]))
        commits = _commit_cells(commits_of(one, review))
        yield "chunk", *place, state, one.trend, reason, chunk.text, *_signature(one.decision), "", *commits
    for pair in review.page_pairs:
        first = pair.conflicts[0].found
        where = (review.audit.index["document"].iat[first.conflict.first.chunk], str(places_of(first, review)[0]))
        told = (state_of(pair.decision), pair.trend, about(pair, review), "\n".join(quoted_lines(pair)))
        commits = _commit_cells(commits_of(pair, review))
        yield "conflict", *where, pair.score, *told, *_signature(pair.decision), pair.stake, *commits
    for edit in review.edits:
        changes = [one.found.change for one in edit.changes]
        where = ("\n".join(one.document for one in changes), "\n".join(one.where for one in changes))
        text = "\n".join(f"Before: {one.change.before}\nAfter: {one.change.after}" for one, *_ in edit.wordings)
        told = (edit.state, edit.trend, reasons_of(edit), text)
        commits = _commit_cells(commits_of(edit, review))
        yield changes[0].kind, *where, edit.severity, *told, *_signature(edit.decision), edit.stake, *commits
    none = _commit_cells(())
    for gone in review.gone:
        chunk = gone.judged.scored.chunk
        place = (chunk.document, str(chunk.place), gone.judged.poison)
        yield "chunk", *place, "", "gone", gone.judged.reason, chunk.text, "", "", "", "", *none
    for found in review.gone_conflicts:
        yield "conflict", "", "", found.conflict.score, "", "gone", "", against(found), "", "", "", found.stake, *none
    for unread in review.overview.unread:
        yield "not read", unread.file, unread.where, None, "", "", unread.reason, "", "", "", "", "", *none


def _signature(decision: Decision | None) -> tuple[str, str, str]:
    return (decision.who, decision.when, decision.note) if decision else ("", "", "")


def _commit_cells(commits: Sequence[LastCommit]) -> tuple[str, ...]:
    """A line for each. Where no commit is named, its state stands for it."""
    lines = [(one.commit or one.state, one.signed, one.date or "") for one in commits]
    return tuple("\n".join(line[column] for line in lines) for column in range(3))
