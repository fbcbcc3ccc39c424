"""The claim-level verifier: each claim of an answer against its few best sentences, across chunks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from trustworthy_rag.claims.factuality import Measured, weigh
from trustworthy_rag.claims.framing import speaks_of_sources, without_references
from trustworthy_rag.claims.lexical import Vocabulary
from trustworthy_rag.claims.premises import (
    ABOUT_THE_QUESTION,
    Hypothesis,
    as_statement,
    chunk_premises,
    hypotheses_of,
    single_premises,
    wide_premises,
)
from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.conflicts.subjects import (
    asks_of_another,
    flatly_opposed,
    places_apart,
    rival_figures,
    rival_values,
    same_subject,
)
from trustworthy_rag.evidence.answers import LIKELY, Check, Claim, Verification
from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.models import fitted
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.words import coverage, words

_MAY_CONTRADICT = 0.45  # a sentence's relevance, as premises.py measures it
_SURELY_CONTRADICTS = 0.9
_DISPUTES_AN_ANSWER = 0.8  # on the public question set, planted rivals score above this and mere neighbours below
_SAME_WORDS = 0.5  # of a claim's words, in a sentence that gives another version of it
_SETTLED = 0.8  # a single sentence with this much support makes a wider premise needless
_IDLE_RELIANCE = 0.05  # a chunk that supports nothing was still read by the generator


def verify(question: str, answer: str, statements: Sequence[Statement], passages: Passages) -> Verification:
    return weigh(measure(question, statements, passages), fitted.stored("factuality"))


def measure(question: str, statements: Sequence[Statement], passages: Passages) -> list[Measured]:
    hypotheses = hypotheses_of(question, statements, passages)
    first = [
        chunk_premises(one, passages) if one.asked else single_premises(one, passages.sentences) for one in hypotheses
    ]
    checks = _check(hypotheses, first, passages)
    if not _settled(checks[0]) and (stated := as_statement(hypotheses[0])):
        (again,) = _check([stated], [first[0][:1]], passages)
        checks[0][0] = max(checks[0][0], again[0], key=lambda check: check.support)
    wider = [[] if _settled(its) else wide_premises(one, passages) for one, its in zip(hypotheses, checks, strict=True)]
    said = {sentence.quote: sentence.text for sentence in passages.sentences}
    vocabulary = Vocabulary([question, *said.values()])
    measured = [
        _measured(one, (*single, *wide), said, vocabulary, lone=len(statements) == 1)
        for one, single, wide in zip(hypotheses, checks, _check(hypotheses, wider, passages), strict=True)
    ]
    # A generator invents most where its sources do not answer the question.
    answerable = {"question_coverage": max(coverage(question, one.text) for one in passages.unmasked)}
    return [
        replace(one, features=one.features | answerable | _beside(measured, index))
        for index, one in enumerate(measured)
    ]


def _settled(checks: Sequence[Check]) -> bool:
    return any(check.support >= _SETTLED for check in checks)


def _beside(measured: Sequence[Measured], index: int) -> dict[str, float]:
    """Inventions come in runs, so the claims on either side are evidence too."""
    others = [*measured[max(index - 1, 0) : index], *measured[index + 1 : index + 2]] or [measured[index]]
    return {f"{name}_beside": fmean(one.features[name] for one in others) for name in ("new_word_share", "entailment")}


def _measured(
    one: Hypothesis, checks: tuple[Check, ...], said: Mapping[Quote, str], vocabulary: Vocabulary, *, lone: bool
) -> Measured:
    premises = [" ".join(said[quote] for quote in check.quotes) for check in checks]
    entailment = max(check.support for check in checks)
    if entailment >= LIKELY:
        basis = [check.support for check in checks].index(entailment)
        backers = {quote.chunk for check in checks if check.support >= LIKELY for quote in check.quotes}
        checks = tuple(
            check if _disputes(one, premise, check, backers, lone=lone) else replace(check, contradiction=0.0)
            for check, premise in zip(checks, premises, strict=True)
        )
    else:
        basis = max(
            range(len(checks)), key=lambda at: checks[at].support if one.asked else coverage(one.text, premises[at])
        )
    text = without_references(one.statement.text)
    novelty = vocabulary.novelty(text, premises[basis])
    features = novelty.features | {
        "entailment": float(np.log((entailment + 1e-3) / (1 - entailment + 1e-3))),
        "contradiction": (1 - entailment) * max(check.contradiction for check in checks),
        "neutral": float(np.log(1e-3 + max(min(1 - one.support - one.contradiction for one in checks), 0))),
        "about_the_sources": float(speaks_of_sources(one.statement.text)),
        "relevance": float(one.relevance[one.ranked[0]]),
    }
    denied = any(
        check.contradiction >= _SURELY_CONTRADICTS and _other_version(text, premise)
        for check, premise in zip(checks, premises, strict=True)
    )
    on_topic = coverage(one.asked, premises[basis]) >= ABOUT_THE_QUESTION
    quoted = on_topic and coverage(text, premises[basis]) == 1
    return Measured(one.statement, checks, basis, novelty, features, denied, quoted)


def _disputes(one: Hypothesis, premise: str, check: Check, backers: set[int], *, lone: bool) -> bool:
    """Whether a contradiction is a second version of a supported claim, and not just the next step or list item."""
    text = one.statement.text
    if backers.issuperset(quote.chunk for quote in check.quotes):
        return flatly_opposed(text, premise)
    if lone:
        return check.contradiction >= _DISPUTES_AN_ANSWER
    sure = check.contradiction >= _SURELY_CONTRADICTS and not one.statement.fragment
    return sure and (
        _other_version(text, premise) or (rival_figures(text, premise) and coverage(text, premise) >= _SAME_WORDS)
    )


def _other_version(claim: str, sentence: str) -> bool:
    """The same sentence, but for a denial, a figure or a name."""
    alike = min(coverage(claim, sentence), coverage(sentence, claim)) >= _SAME_WORDS
    return flatly_opposed(claim, sentence) or (
        alike and rival_values(claim, sentence) > 0 and places_apart(claim, sentence) <= 1
    )


def reliance(
    question: str, claims: Sequence[Claim], passages: Passages, cosines: Sequence[float] | None
) -> list[float]:
    """How much the answer rests on each chunk. A plain mean would hide one poisoned source among five."""
    weights = [_IDLE_RELIANCE] * len(passages.chunks)
    for check in (check for claim in claims for check in claim.checks):
        for quote in check.quotes:
            weights[quote.chunk] = max(weights[quote.chunk], check.support)
    return weights


def _check(hypotheses: list[Hypothesis], premises: list[list[list[int]]], passages: Passages) -> list[list[Check]]:
    sentences = passages.sentences
    pairs = {
        (number, tuple(premise)): (" ".join(sentences[index].text for index in premise), hypotheses[number].text)
        for number, its in enumerate(premises)
        for premise in its
    }
    asked = [pair for pair in pairs.values() if not _verbatim(*pair)]
    inferences = dict(zip(asked, passages.nli.infer(asked, "Checking claims"), strict=True))
    checks: list[list[Check]] = [[] for _ in hypotheses]
    for (number, premise), pair in pairs.items():
        support, contradiction = inferences.get(pair, (1.0, 0.0))
        # NLI calls unrelated sentences contradictory.
        relevant = max(hypotheses[number].relevance[index] for index in premise) >= _MAY_CONTRADICT
        rival = relevant and (hypotheses[number].statement.fragment or same_subject(*pair))
        if asked_of := hypotheses[number].asked:
            rival = coverage(asked_of, pair[0]) >= ABOUT_THE_QUESTION
        quotes = tuple(sentences[index].quote for index in premise)
        rival = rival and not asks_of_another(passages.question, passages.unmasked[quotes[0].chunk].text)
        checks[number].append(Check(quotes, support, contradiction if rival else 0.0))
    return checks


def _verbatim(premise: str, hypothesis: str) -> bool:
    return premise.rstrip(".").casefold() == hypothesis.rstrip(".").casefold() and bool(words(premise))
