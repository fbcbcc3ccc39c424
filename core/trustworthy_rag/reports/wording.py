"""Words that the terminal, the dashboard and the reports share."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag.audit.review import Review, Summary
from trustworthy_rag.claims.reasoning import reasoning_spans
from trustworthy_rag.evidence.answers import LIKELY
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.verdict.result import DAMPENERS, JudgedChunk, Result

VERDICTS = {"trusted": "Trusted", "untrusted": "Not trusted", "abstained": "No answer given", "unscored": "Not checked"}
STILL_SERVED = (
    "Quarantine keeps a passage out of answers here, and out of any assistant that screens with this knowledge base. "
    "Any other system still serves it until you mend the page or block its id."
)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(when: str) -> str:
    """A stored time, to the minute."""
    return f"{when[:16].replace('T', ' ')} UTC"


def unplaced(review: Review) -> list[str]:
    """A warning, if any quarantine may have been lifted without anyone deciding so."""
    if not review.unplaced:
        return []
    documents = some(sorted({one.about for one in review.unplaced}))
    return [
        f"No text was found for {count(len(review.unplaced), 'quarantine')} from an earlier release, in {documents}. "
        "Undo each, and quarantine its text again if it is still there."
    ]


def unapplied(review: Review) -> list[str]:
    """A warning, if the usual domains are no longer those that the audit was run with."""
    stale = review.decisions.usual != review.overview.marked_usual
    return ["The usual domains have changed since this audit: audit again to apply them."] * stale


def remarks(result: Result) -> list[str]:
    """What a reader should know beside the verdict."""
    told = []
    if result.withheld:
        told.append(f"The guard withheld {count(result.withheld, 'suspicious passage')} from the generator.")
    if result.evidence.retrieved and not result.evidence.guarded:
        told.append("The guard was off: the generator read every retrieved passage, flagged or not.")
    if result.verdict == "trusted" and result.single_source:
        which = "The answer" if len(result.claims) == 1 else "At least one claim"
        told.append(f"{which} has one source, uncorroborated: if that page is wrong, so is the answer.")
    if reasoning_spans(result.answer):
        told.append("The answer opens with reasoning, which was not checked: do not show that part to users.")
    return told


def relevance(result: Result) -> str:
    if result.relevance is None:
        return "Whether the answer addresses the question was not measured."
    does = "addresses" if result.relevance >= LIKELY else "does not clearly address"
    return f"Relevance {result.relevance:.2f}: the answer {does} the question."


def chunk_status(chunk: JudgedChunk) -> str:
    if chunk.flagged:
        return "flagged"
    return "partly checked" if chunk.scored.partly_checked else "not flagged"


@dataclass(frozen=True)
class Term:
    title: str
    working: str
    total: float  # the score so far
    damps: bool


def terms(result: Result) -> list[Term]:
    """How F, C, P and each dampener that bit made the score."""
    if result.factuality is None or result.consistency is None or result.poison is None:
        return []
    profile, total, found = result.profile, 0.0, []
    for title, weight, value, shown in (
        ("Factuality, α·F", profile.alpha, result.factuality, f"{result.factuality:.2f}"),
        ("Consistency, β·C", profile.beta, result.consistency, f"{result.consistency:.2f}"),
        ("Free of poison, γ·(1 − P)", profile.gamma, 1 - result.poison, f"(1 − {result.poison:.2f})"),
    ):
        total += weight * value
        found.append(Term(title, f"+ {weight:.2f} × {shown}", total, damps=False))
    for name, factor in result.dampeners.items():
        total *= factor
        if round(factor, 2) < 1:
            found.append(Term(f"Dampener: {DAMPENERS[name][0].lower()}", f"× {factor:.2f}", total, damps=True))
    return found


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def kinds(chunks: int, conflicts: int, changes: int) -> str:
    """The three kinds of finding, less those of which there is none."""
    named = ((chunks, "flagged chunk", ""), (conflicts, "conflict", ""), (changes, "change", " of meaning"))
    return listed([f"{count(number, noun)}{after}" for number, noun, after in named if number])


def headline(summary: Summary) -> str:
    found = kinds(summary.open, summary.open_conflicts, summary.undecided_changes)
    sentences = [f"{found} to look at." if found else "No finding is open in the text that was checked."]
    if summary.to_remove:
        sentences.append(f"{count(summary.to_remove, 'quarantined chunk')} still to remove at the source.")
    if summary.to_put_back:
        sentences.append(f"{count(summary.to_put_back, 'rejected change')} still to put back at the source.")
    if summary.not_read:
        sentences.append(
            f"{summary.not_read:,} {'file or part' if summary.not_read == 1 else 'files or parts'} could not be read."
        )
    if summary.partly_checked:
        sentences.append(f"{count(summary.partly_checked, 'chunk')} could be only partly checked.")
    return " ".join(sentences)


def figures(summary: Summary) -> list[tuple[str, int, str]]:
    """Each with how many of them are open, where not all are."""
    numbers = [
        ("Documents", summary.documents),
        ("Chunks", summary.chunks),
        ("Flagged", summary.flagged),
        ("Conflicts", summary.conflicts),
        ("Not read", summary.not_read),
        ("Changes", summary.changes),
        ("New", None if summary.gone is None else summary.new),
        ("Resolved", summary.gone),
    ]
    waiting = {"Flagged": summary.open, "Conflicts": summary.open_conflicts, "Changes": summary.undecided_changes}
    return [
        (label, number, "" if waiting.get(label, number) == number else f"{waiting[label]:,} open")
        for label, number in numbers
        if number is not None
    ]
