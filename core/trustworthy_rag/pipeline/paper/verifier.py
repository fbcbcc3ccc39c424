"""F and C from the whole answer against each whole passage."""

from collections.abc import Sequence
from statistics import fmean

from trustworthy_rag.claims.reasoning import without_reasoning
from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.evidence.answers import Check, Claim, Verification
from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.models.embedding import embed_whole
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.pipeline.paper.inference import infer_whole, passage_contradictions
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Span
from trustworthy_rag.verdict.published import similarity

_MOST_PAIRS = 10


def verify(answer: str, statements: Sequence[Statement], passages: Passages, device: str) -> Verification:
    whole = without_reasoning(answer).strip()
    texts = [chunk.text for chunk in passages.chunks]
    inferences = infer_whole([(text, whole) for text in texts], passages.nli, "Checking the answer")
    checks = tuple(Check((Quote(index, Span(0, len(text))),), *inferences[index]) for index, text in enumerate(texts))
    between = list(passage_contradictions(passages, _MOST_PAIRS).values())
    return Verification(
        (Claim(whole, Span(statements[0].span.start, statements[-1].span.end), checks),),
        factuality(inferences),
        consistency(inferences, between, fmean(len(text.split()) for text in texts)),
    )


def factuality(inferences: Sequence[Inference]) -> float:
    backing = [one for one in inferences if one.entailment > 0.4]
    if not backing:
        return 0.5
    entailment, contradiction = fmean(one.entailment for one in backing), max(one.contradiction for one in backing)
    return 0.4 * entailment + 0.3 * _agreement(inferences) + 0.3 * (1 - contradiction)


def consistency(inferences: Sequence[Inference], between: Sequence[float], mean_words: float) -> float:
    with_answer = max(_agreement(inferences) - 0.6 * max(max(one.contradiction for one in inferences) - 0.5, 0), 0)
    if not between:
        return with_answer
    weight = min(0.5, mean_words / 60)
    return (1 - weight) * with_answer + weight * fmean(contradiction <= 0.5 for contradiction in between)


def _agreement(inferences: Sequence[Inference]) -> float:
    backing = [one.entailment > 0.5 for one in inferences if one.entailment > 0.4]
    return fmean(backing) if backing else 0.5


def reliance(
    question: str, claims: Sequence[Claim], passages: Passages, cosines: Sequence[float] | None
) -> list[float]:
    """Retrieval similarity. Another system's log has none on our scale, so there it is measured."""
    if cosines is None:
        cosines = (passages.vectors @ embed_whole(passages.embedder, [question], query=True)[0]).round(4).tolist()
    return list(map(similarity, cosines))
