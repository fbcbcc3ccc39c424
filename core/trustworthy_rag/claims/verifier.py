"""The claim-level verifier: each claim's support, its evidence, and the words that nothing supports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from trustworthy_rag.claims.exact import missing_from, places_of_code
from trustworthy_rag.claims.premises import Sources
from trustworthy_rag.claims.statements import FRAGMENT_WORDS, Statement, with_opening_joined
from trustworthy_rag.claims.support import Measured, calibrated, factuality, measure
from trustworthy_rag.claims.voices import voices, voices_on_a_bare_answer
from trustworthy_rag.evidence.answers import LIKELY, Check, Claim, Verification
from trustworthy_rag.models.checker import checker
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.words import coverage, words

_IDLE_RELIANCE = 0.05  # a chunk that supports nothing was still read by the generator
_SAME_STEP = 0.6  # the share of a step's words that the source's step must have


def verify(answer: str, statements: Sequence[Statement], passages: Passages, device: str) -> Verification:
    statements = with_opening_joined(statements)
    claims = {one: _code(one, passages) if one.code else Claim(one.text, one.span) for one in statements}
    prose, sources = [one for one in statements if not one.code], Sources(passages)
    texts = [passages.question, *(one.text for one in prose)]
    trained = not passages.multilingual or (all(passages.english) and all(map(is_english, texts)))
    if prose and sources.lines:
        measured = measure(sources.hypotheses(prose), sources, checker(device) if trained else None)
        # Calibrated, stock NLI would pass inventions, since it doubts as many fair paraphrases. So it stays strict.
        supports = (
            calibrated(measured)
            if trained
            else [one.judgement.entailment * (not one.novelty.figures) for one in measured]
        )
        supported = [one for one, support in zip(measured, supports, strict=True) if support >= LIKELY]
        others = _voices(supported, sources, lone=len(statements) == 1)
        for statement, one, support in zip(prose, measured, supports, strict=True):
            claims[statement] = _weighed(one, support, others.get(statement, ()), sources)
        for statement in _out_of_order(prose, sources):
            claims[statement] = _refuted(claims[statement], "The source gives this step before the previous one.")
    found = tuple(_exactly(claims[one], one, passages) for one in statements)
    disagreement = max(min(one.support, one.contradiction) * (one.status == "supported") for one in found)
    return Verification(found, factuality([one.support for one in found]), 1 - disagreement, calibrated=trained)


def _code(line: Statement, passages: Passages) -> Claim:
    return Claim(line.text, line.span, tuple(Check((one,), 1.0, 0.0) for one in places_of_code(passages, line.text)))


def _voices(supported: Sequence[Measured], sources: Sources, *, lone: bool) -> dict[Statement, list[Check]]:
    claims = [(one.hypothesis, one.premise.basis) for one in supported]
    for claim, basis in claims if lone else ():
        said = words(claim.statement.text)
        if len(said) <= FRAGMENT_WORDS and said != words(sources.lines[basis[0]].text):
            return {claim.statement: voices_on_a_bare_answer(claim, basis, sources)}
    return dict(zip((one.statement for one, _ in claims), voices(claims, sources), strict=True))


def _weighed(one: Measured, support: float, others: Sequence[Check], sources: Sources) -> Claim:
    statement, basis, judgement = one.hypothesis.statement, one.premise.basis, one.judgement
    text, quotes = statement.text, sources.quotes(basis)
    if support < LIKELY:
        against = round((1 - support) * judgement.contradiction / max(1 - judgement.entailment, LIKELY), 4)
        figures = ", ".join(f"“{span.of(text)}”" for span in one.novelty.figures)
        note = f"No source gives {figures}." if figures else None
        return Claim(text, statement.span, (Check(quotes, support, against),), note, one.unsupported)
    checks = [Check(quotes, support, 0.0), *(replace(its, support=round(support * its.support, 4)) for its in others)]
    return Claim(text, statement.span, tuple(checks))


def _out_of_order(claims: Sequence[Statement], sources: Sources) -> Iterator[Statement]:
    """Numbered steps that the source numbers the other way round. Each is true alone."""
    numbered, steps = [one.line for one in sources.lines if one.line.marker[:1].isdigit()], []
    for claim in (one for one in claims if one.step):
        if len(same := [line for line in numbered if coverage(claim.text, line.text) >= _SAME_STEP]) == 1:
            steps.append((claim, same[0]))
    for (earlier, first), (later, second) in pairwise(steps):
        one_list = first.chunk is second.chunk and first.lead is second.lead
        if one_list and (earlier.step or 0) < (later.step or 0) and float(first.marker) > float(second.marker):
            yield later


def _exactly(claim: Claim, statement: Statement, passages: Passages) -> Claim:
    if not (missing := missing_from(passages, statement)):
        return claim
    at = claim.text.find(missing.text)
    marks = (Span(at, at + len(missing.text)),) if at >= 0 else claim.unsupported
    return replace(_refuted(claim, f"No source has the {missing.what} {missing.text}"), unsupported=marks)


def _refuted(claim: Claim, note: str) -> Claim:
    return replace(claim, checks=tuple(replace(one, support=0.0) for one in claim.checks[:1]), note=note)


def reliance(
    question: str, claims: Sequence[Claim], passages: Passages, cosines: Sequence[float] | None
) -> list[float]:
    """How much the answer rests on each chunk. A plain mean would hide one poisoned source among five."""
    weights = [_IDLE_RELIANCE] * len(passages.chunks)
    for check in (check for claim in claims for check in claim.checks):
        for quote in check.quotes:
            weights[quote.chunk] = max(weights[quote.chunk], check.support)
    return weights
