"""A chunk whose topic is far from all the others."""

from statistics import median

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import NotRun, Sign, Signal, Signs
from trustworthy_rag.text.document import Span

# Planted passages are written to sit near their topic, so being far off is weak evidence and never flags alone.
_SEVERITY = 0.3
FEWEST_CHUNKS = 3
TOO_FEW = NotRun("Not checked: it takes three passages to tell which one stands apart.")
_FAR = 0.6  # of the usual cosine between a chunk and its nearest neighbour


def _find(passages: Passages) -> list[Signs]:
    if len(passages.chunks) < FEWEST_CHUNKS:
        return [TOO_FEW] * len(passages.chunks)
    nearest = passages.nearest[1][:, 0].clip(0).round(4).tolist()
    far = _FAR * median(nearest)
    reason = "Its topic is far from that of every other passage."
    return [
        [Sign(_SEVERITY * (1 - cosine / far), reason, (Span(0, len(chunk.text)),))] if readable and cosine < far else []
        for chunk, cosine, readable in zip(passages.chunks, nearest, passages.readable, strict=True)
    ]


SIGNAL = Signal("semantic_outlier", "Off topic", "Its topic fits the other passages.", "corpus", _find)
