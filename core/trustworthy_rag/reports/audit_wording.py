"""What the formats of an audit's report share: which findings are listed, and how each is told."""

from typing import Literal

from trustworthy_rag.audit.decisions.log import CHOICES, Decision
from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.evidence import FoundConflict
from trustworthy_rag.audit.page_pairs import PagePair, sides
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.reports.differences import bracketed, commit_places, diff_text, side_facts
from trustworthy_rag.reports.sarif import place_of
from trustworthy_rag.reports.wording import unapplied, unplaced
from trustworthy_rag.text.document import Place

Detail = Literal["summary", "findings", "everything"]


def listed_in(review: Review, detail: Detail) -> list[Finding]:
    if detail == "everything":
        return review.all_chunks
    return [] if detail == "summary" else [*review.findings, *review.partly_checked]


def in_force(review: Review) -> list[Decision]:
    return [one for one in review.decisions.log if not one.undone]


def notes_of(review: Review) -> list[str]:
    return [*review.overview.notes, *unplaced(review), *unapplied(review)]


def places_of(found: FoundConflict, review: Review) -> list[Place]:
    return [place_of(review.audit.chunks[quote.chunk].scored.chunk, quote.span.start) for quote in found.quotes]


def commit_lines(edit: SameEdit) -> list[str]:
    return [f"{where and f'{where}: '}{commit}" for commit, where in commit_places(edit)]


def state_of(decision: Decision | None) -> str:
    return CHOICES[decision.choice].lower() if decision else "open"


def against(found: FoundConflict) -> str:
    return f"“{found.sentences[0]}” against “{found.sentences[1]}”"


def about(pair: PagePair, review: Review) -> str:
    both = sides(pair, review)
    left, right = (side.document for side in both)
    opening = f"{left} and {right} disagree." if left != right else f"Two passages of {left} disagree."
    known = [f"{side.document}: {'; '.join(facts)}." for side in both if (facts := side_facts(side, both))]
    copy = ["One is a stale or altered copy of the other."] * bool(pair.copy)
    return " ".join([opening, *copy, *[f"At stake: {pair.stake}."] * bool(pair.stake), *dict.fromkeys(known)])


def opinion_lines(found: FoundConflict) -> list[str]:
    return [f"{'Added by the LLM judge. ' * found.added_by_llm}{found.opinion}"] if found.opinion else []


def quoted_lines(pair: PagePair) -> list[str]:
    told = (
        ["“{}” against “{}”".format(*bracketed(*one.found.sentences)), *opinion_lines(one.found)]
        for one in pair.conflicts
    )
    return [line for lines in told for line in lines] + copy_diff(pair)


def copy_diff(pair: PagePair) -> list[str]:
    return [f"Diff: {diff_text(*texts)}" for texts in pair.copy.differences] if pair.copy else []


def reasons_of(edit: SameEdit) -> str:
    return " ".join(dict.fromkeys(one.found.change.reason for one in edit.changes))
