"""NLI between whole passages."""

from collections.abc import Sequence
from itertools import combinations

from trustworthy_rag.models.nli import Nli, Pair
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Document

_SHORT_WORDS = 20  # two passages both under this aren't compared
# The paper compares retrieved passages only. In a larger set, each meets its nearest neighbour.
_MOST_FOR_ALL_PAIRS = 10


def infer_whole(pairs: Sequence[Pair], nli: Nli, label: str) -> list[Inference]:
    """A pair too long for the model is read in windows, and gets their highest scores."""
    windows = [_windows(premise, hypothesis, nli) for premise, hypothesis in pairs]
    inferences = iter(nli.infer([window for its in windows for window in its], label))
    grouped = [[next(inferences) for _ in its] for its in windows]
    return [Inference(max(one.entailment for one in its), max(one.contradiction for one in its)) for its in grouped]


def _windows(premise: str, hypothesis: str, nli: Nli) -> list[Pair]:
    if sum(nli.count_tokens([premise, hypothesis])) <= nli.max_tokens:
        return [(premise, hypothesis)]
    premises, hypotheses = (
        [chunk.text for chunk in split_document(Document("", text), nli.count_tokens, nli.max_tokens // 2)] or [""]
        for text in (premise, hypothesis)
    )
    return [(one, other) for one in premises for other in hypotheses]


def passage_contradictions(passages: Passages, most: int | None = None) -> dict[tuple[int, int], float]:
    texts = [chunk.text for chunk in passages.chunks]
    if len(texts) <= _MOST_FOR_ALL_PAIRS or most:
        candidates = list(combinations(range(len(texts)), 2))
    else:
        candidates = sorted({(min(a, b), max(a, b)) for a, b in enumerate(passages.nearest[0][:, 0].tolist())})
    pairs = [(a, b) for a, b in candidates if max(len(texts[a].split()), len(texts[b].split())) >= _SHORT_WORDS][:most]
    inferences = infer_whole([(texts[a], texts[b]) for a, b in pairs], passages.nli, "Comparing passages")
    return {pair: inference.contradiction for pair, inference in zip(pairs, inferences, strict=True)}
