"""A chunk that another chunk contradicts."""

from trustworthy_rag.conflicts.detection import PAIRS_BESIDE_AN_ANSWER, conflicts_between, pairs_not_read
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal, strongest

_SEVERITY = 0.5  # the text cannot tell which side lies, so a conflict alone flags neither


def _find(passages: Passages) -> list[list[Sign]]:
    signs: list[list[Sign]] = [[] for _ in passages.chunks]
    for conflict in passages.once(conflicts_between):
        for own, other in ((conflict.first, conflict.second), (conflict.second, conflict.first)):
            rival = passages.chunks[other.chunk]
            reason = f"{rival.document} says otherwise: “{' '.join(other.span.of(rival.text).split())}”"
            signs[own.chunk].append(Sign(_SEVERITY * conflict.score, reason, (own.span,)))
    if left := pairs_not_read(passages):
        capped = (
            f"Of the similar sentences, the likeliest {PAIRS_BESIDE_AN_ANSWER} pairs were compared and {left} were not."
        )
        return [[*its, Sign(0.0, capped)] for its in signs]
    return signs


SIGNAL = Signal(
    "cross_document",
    "Contradicts another",
    "No other passage was found to contradict it.",
    "corpus",
    _find,
    pool=strongest,
)
