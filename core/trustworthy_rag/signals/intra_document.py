"""A chunk that contradicts itself, as when a rival figure is appended to a true passage."""

from trustworthy_rag.conflicts.detection import conflicts_within
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal

# One author rarely repeats a sentence with its sense reversed. A looser disagreement is more often a slip.
_FLAT, _POSSIBLE = 0.8, 0.45


def _find(passages: Passages) -> list[list[Sign]]:
    signs: list[list[Sign]] = [[] for _ in passages.chunks]
    for conflict, repeated in conflicts_within(passages):
        spans = (conflict.first.span, conflict.second.span)
        if repeated:
            sign = Sign(_FLAT * conflict.score, "It contradicts itself.", spans)
        else:
            sign = Sign(_POSSIBLE * conflict.score, "Two of its sentences seem to disagree.", spans)
        signs[conflict.first.chunk].append(sign)
    return signs


SIGNAL = Signal(
    "intra_document", "Contradicts itself", "Its sentences agree with each other.", "chunk", _find, version=4
)
