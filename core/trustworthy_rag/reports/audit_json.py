"""An audit as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from trustworthy_rag.audit.commits.commit import LastCommit
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.evidence import FoundChange, FoundConflict, FoundLink
from trustworthy_rag.audit.page_pairs import PagePair, sides
from trustworthy_rag.audit.review import Finding, Review, Reviewed
from trustworthy_rag.reports.audit_wording import Detail, in_force, listed_in, notes_of, places_of
from trustworthy_rag.reports.differences import differing_words
from trustworthy_rag.reports.formats import chunk_fields


def audit_fields(review: Review, detail: Detail) -> dict[str, object]:
    overview = review.overview
    fields: dict[str, object] = {
        "name": overview.name,
        "detail": detail,
        "summary": asdict(review.summary),
        "preset": overview.preset,
        "models": dict(overview.models),
        "profile": asdict(review.profile),
        "sha256": overview.sha256,
    }
    if detail == "summary":
        return fields
    listed = listed_in(review, detail)
    quoted = {finding.judged.scored.chunk.document for finding in listed}
    return fields | {
        "chunks": [_finding_fields(one) | {"state": one.state} | _standing(one) for one in listed],
        "conflicts": [_pair_fields(one, review) for one in review.page_pairs],
        "groups": [review.audit.index["document"].iloc[list(group)].tolist() for group in overview.groups],
        "changes": [its for at, edit in enumerate(review.edits) for its in _change_fields(edit, at)],
        "links": [_link_fields(one) for one in overview.links or () if detail == "everything" or one.score or one.new],
        "replacements": [
            {"documents": review.audit.index["document"].iloc[list(pair)].tolist()}
            for pair in overview.replaced.items()
        ],
        "gone": [_finding_fields(one) for one in review.gone],
        "gone_conflicts": [one.sentences for one in review.gone_conflicts],
        "not_read": [asdict(one) for one in overview.unread],
        "notes": notes_of(review),
        "decisions": [_decision_fields(one) for one in in_force(review)],
        "documents": [asdict(one) for one in overview.documents if detail == "everything" or one.id in quoted],
    }


def _finding_fields(finding: Finding) -> dict[str, object]:
    return chunk_fields(finding.judged) | _commit_field(finding.last_commit)


def _commit_field(commit: LastCommit | None) -> dict[str, object]:
    return {"last_commit": commit and asdict(commit)}


def _link_fields(link: FoundLink) -> dict[str, object]:
    return {name: value for name, value in vars(link).items() if name != "chunks"}


def _decision_fields(decision: Decision) -> dict[str, object]:
    """Without its text, which may be from a page that this report does not quote."""
    return {name: value for name, value in vars(decision).items() if name not in ("quote", "anchors", "seen")}


def _standing(one: Finding | PagePair | Reviewed[FoundConflict] | Reviewed[FoundChange]) -> dict[str, object]:
    return {"trend": one.trend, "decision": one.decision and one.decision.choice}


def _pair_fields(pair: PagePair, review: Review) -> dict[str, object]:
    """Its `places` and `sentences` are those of the gravest of its `pairs`."""
    both = sides(pair, review)
    pairs = [
        {
            "places": [asdict(place) for place in places_of(one.found, review)],
            "sentences": one.found.sentences,
            "differing": differing_words(*one.found.sentences),
            "score": one.found.conflict.score,
            "llm_opinion": one.found.opinion and asdict(one.found.opinion),
            "added_by_llm": one.found.added_by_llm,
        }
        | _standing(one)
        for one in pair.conflicts
    ]
    return {
        "documents": [side.document for side in both],
        "places": pairs[0]["places"],
        "sentences": pairs[0]["sentences"],
        "score": pair.score,
        "kind": pair.kind,
        "stake": pair.stake or None,
        "sides": [asdict(side) for side in both],
        "pairs": pairs,
        "diff": pair.copy and pair.copy.differences,
    } | _standing(pair)


def _change_fields(edit: SameEdit, number: int) -> Iterator[dict[str, object]]:
    for one in edit.changes:
        shared = {"flagged": edit.flagged, "stake": one.found.stake or None, "finding": number, "state": edit.state}
        yield asdict(one.found.change) | shared | _standing(one) | _commit_field(one.found.last_commit)
