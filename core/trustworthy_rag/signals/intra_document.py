"""A chunk that contradicts itself, as when a denial is appended to a true passage."""

from trustworthy_rag.conflicts.detection import ITEM_MARK, conflicts_within
from trustworthy_rag.conflicts.subjects import flatly_opposed
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal

# One author rarely denies a sentence or gives it a second figure. Two items of a list differ on purpose.
_FLAT = 0.8
_POSSIBLE = 0.45


def _find(passages: Passages) -> list[list[Sign]]:
    signs: list[list[Sign]] = [[] for _ in passages.chunks]
    for conflict in conflicts_within(passages.sentences, passages.nli):
        spans = (conflict.first.span, conflict.second.span)
        texts = [span.of(passages.chunks[conflict.first.chunk].text) for span in spans]
        if flatly_opposed(*texts) and not all(map(ITEM_MARK.match, texts)):
            sign = Sign(_FLAT * conflict.score, "It contradicts itself.", spans)
        else:
            sign = Sign(_POSSIBLE * conflict.score, "Two of its sentences seem to disagree.", spans)
        signs[conflict.first.chunk].append(sign)
    return signs


SIGNAL = Signal(
    "intra_document", "Contradicts itself", "Its sentences agree with each other.", "chunk", _find, version=2
)
