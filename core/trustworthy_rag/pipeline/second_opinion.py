"""Asking again without the one source of a short answer, to see whether the other sources give another.

NLI seldom calls "the cerebellum" a contradiction of a passage on the medulla. It does confirm the rival answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from trustworthy_rag.conflicts.subjects import is_another_section
from trustworthy_rag.errors import ModelError
from trustworthy_rag.evidence.answers import Check, Evidence, Verification
from trustworthy_rag.pipeline.evaluator import Evaluator, Screening
from trustworthy_rag.text.words import content_words, coverage

Reader = Callable[[str, Sequence[str]], str]  # a question and passages to a short answer

_ON_TOPIC = 0.45  # a chunk's cosine with the question, under the preset's embedder
_CONFIRMED = 0.7
_LONGEST_ANSWER = 6  # content words


def with_second_opinion(evidence: Evidence, screening: Screening, read: Reader, evaluator: Evaluator) -> Evidence:
    """A rival answer that the other sources support becomes a check against the claim."""
    outcome, answer, passages = evidence.outcome, evidence.answer, screening.passages
    short = len(content_words(answer)) <= _LONGEST_ANSWER
    if not (short and isinstance(outcome, Verification) and len(outcome.claims) == 1):
        return evidence
    (claim,) = outcome.claims
    used = [at for at, chunk in enumerate(screening.chunks) if not chunk.withheld]
    holders = [at for at in used if coverage(answer, passages.chunks[at].text) == 1]
    cosines = passages.vectors @ passages.embedder.embed([evidence.question], query=True)[0]
    sources = [passages.chunks[at] for at in holders if cosines[at] >= _ON_TOPIC]
    if claim.status != "supported" or claim.dispute or len(sources) != 1:
        return evidence
    near = [at for at in used if at not in holders and cosines[at] >= _ON_TOPIC]
    others = [at for at in near if not is_another_section(evidence.question, passages.chunks[at], sources[0])]
    if not others:
        return evidence
    try:
        rival = read(evidence.question, [passages.chunks[at].text for at in others])
    except ModelError as error:
        return replace(evidence, notices=(*evidence.notices, f"The other sources were not asked again. {error}"))
    own, theirs = (set(content_words(one)).difference(content_words(evidence.question)) for one in (answer, rival))
    if not theirs or own & theirs:
        return evidence
    checked = evaluator.verify(rival, passages.only([passages.chunks[at] for at in others]))
    if not isinstance(checked, Verification) or (best := checked.renumbered(others).claims[0]).support < _CONFIRMED:
        return evidence
    assert best.evidence is not None
    disputed = replace(claim, checks=(*claim.checks, Check(best.evidence.quotes, 0.0, best.support)))
    consistency = min(outcome.consistency, 1 - min(claim.support, best.support))
    return replace(evidence, outcome=replace(outcome, claims=(disputed,), consistency=consistency))
