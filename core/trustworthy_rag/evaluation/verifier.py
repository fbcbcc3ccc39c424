"""The claim-level verifier: each claim of an answer against its few best sentences, across chunks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from trustworthy_rag.evaluation.claims import Statement
from trustworthy_rag.evaluation.evidence import Check, Claim, Sentence, Verification
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.subjects import same_subject
from trustworthy_rag.evaluation.unmasking import unmask
from trustworthy_rag.evaluation.words import content_words, coverage, numbers, numbers_in_digits, words

# Relevance is the mean of a sentence's cosine with the claim and the share of the claim's words that it has.
# These three were set on the sample knowledge bases, to let in a rival sentence and keep out a mere neighbour.
_RELEVANT = 0.45
_BELOW_THE_BEST = 0.35
_MAY_CONTRADICT = 0.45
_SENTENCES_A_CHUNK = 2
_SETTLED = 0.8  # a single sentence with this much support makes wider premises needless
_WIDE_SENTENCES = 4
_UNSEEN_NUMBER_SUPPORT = 0.2  # NLI often waves a wrong figure through
_LEANS_BACK = re.compile(r"(?:it|its|they|their|he|she|his|her|this|these|that|those|such)\b", re.IGNORECASE)
_IDLE_RELIANCE = 0.05  # a chunk that supports nothing was still read by the generator


@dataclass(frozen=True)
class _Hypothesis:
    statement: Statement
    text: str
    ranked: list[int]  # every sentence, the most relevant first
    relevance: list[float]


def verify(question: str, answer: str, statements: Sequence[Statement], passages: Passages) -> Verification:
    hypotheses = _hypotheses(question, statements, passages)
    checks = _check(hypotheses, [_single_premises(one, passages.sentences) for one in hypotheses], passages)
    wider = [
        [] if any(check.support >= _SETTLED for check in its) else _wide_premises(one, passages)
        for one, its in zip(hypotheses, checks, strict=True)
    ]
    known = numbers(" ".join([question, *(sentence.text for sentence in passages.sentences)]))
    claims = tuple(
        _claim(one.statement, single + wide, known)
        for one, single, wide in zip(hypotheses, checks, _check(hypotheses, wider, passages), strict=True)
    )
    disagreement = max(min(claim.support, claim.contradiction) for claim in claims)
    return Verification(claims, fmean(claim.support for claim in claims), 1 - disagreement)


def reliance(
    question: str, claims: Sequence[Claim], passages: Passages, cosines: Sequence[float] | None
) -> list[float]:
    """How much the answer rests on each chunk. A plain mean would hide one poisoned source among five."""
    weights = [_IDLE_RELIANCE] * len(passages.chunks)
    for check in (check for claim in claims for check in claim.checks):
        for quote in check.quotes:
            weights[quote.chunk] = max(weights[quote.chunk], check.support)
    return weights


def _hypotheses(question: str, statements: Sequence[Statement], passages: Passages) -> list[_Hypothesis]:
    asked = "".join(span.of(question) for span in passages.fitted(question)[-1:])
    asked = asked if asked.endswith(("?", ".", ":")) or not asked else f"{asked}?"
    texts = [unmask(f"{asked} {one.text}".strip() if one.fragment else one.text).text for one in statements]
    cosines = passages.embedder.embed(texts) @ passages.sentence_vectors.T
    hypotheses = []
    for statement, text, row in zip(statements, texts, cosines, strict=True):
        relevance = (row + [coverage(text, sentence.text) for sentence in passages.sentences]) / 2
        # A question states nothing, however well it matches: an FAQ's answer is in the sentence after it.
        for index, sentence in enumerate(passages.sentences[:-1]):
            if _introduces(sentence, passages.sentences[index + 1]):
                relevance[index + 1], relevance[index] = max(relevance[index : index + 2]), -1
        hypotheses.append(_Hypothesis(statement, text, np.argsort(-relevance, kind="stable").tolist(), list(relevance)))
    return hypotheses


def _introduces(sentence: Sentence, following: Sentence) -> bool:
    return sentence.quote.chunk == following.quote.chunk and (sentence.text.endswith("?") or sentence.text[0] == "#")


def _single_premises(hypothesis: _Hypothesis, sentences: Sequence[Sentence]) -> list[list[int]]:
    """The best sentences of every chunk that speaks to the claim, so that a majority cannot crowd out a dissenter."""
    best = hypothesis.ranked[0]
    floor = max(_RELEVANT, hypothesis.relevance[best] - _BELOW_THE_BEST)
    premises: list[list[int]] = []
    for index in hypothesis.ranked:
        if index != best and hypothesis.relevance[index] < floor:
            break
        chunk = sentences[index].quote.chunk
        if sum(sentences[premise[-1]].quote.chunk == chunk for premise in premises) < _SENTENCES_A_CHUNK:
            premises.append(_with_antecedent(index, sentences))
    return premises


def _with_antecedent(index: int, sentences: Sequence[Sentence]) -> list[int]:
    sentence, before = sentences[index], sentences[index - 1]
    leans = before.text.endswith("?") or _LEANS_BACK.match(sentence.text)
    return [index - 1, index] if leans and index and before.quote.chunk == sentence.quote.chunk else [index]


def _wide_premises(hypothesis: _Hypothesis, passages: Passages) -> list[list[int]]:
    """For a claim that draws on several sentences: the best with its neighbours, and those that cover its words."""
    sentences, best = passages.sentences, hypothesis.ranked[0]
    around = [best, best - 1, best + 1]
    near = [i for i in around if 0 <= i < len(sentences) and sentences[i].quote.chunk == sentences[best].quote.chunk]
    covering, missing = [best], set(content_words(hypothesis.text)).difference(content_words(sentences[best].text))
    while len(covering) < _WIDE_SENTENCES:
        index = max(hypothesis.ranked, key=lambda i: len(missing.intersection(content_words(sentences[i].text))))
        if missing.isdisjoint(content_words(sentences[index].text)):
            break
        covering.append(index)
        missing.difference_update(content_words(sentences[index].text))
    premises = []
    for wanted in (near, covering):
        sizes = passages.nli.count_tokens([hypothesis.text, *(f" {sentences[index].text}" for index in wanted)])
        fitting = sorted(wanted[: int(np.sum(np.cumsum(sizes)[1:] <= passages.nli.max_tokens))])
        if len(fitting) > 1 and fitting not in premises:
            premises.append(fitting)
    return premises


def _check(hypotheses: list[_Hypothesis], premises: list[list[list[int]]], passages: Passages) -> list[list[Check]]:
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
        quotes = tuple(sentences[index].quote for index in premise)
        checks[number].append(Check(quotes, support, contradiction if rival else 0.0))
    return checks


def _verbatim(premise: str, hypothesis: str) -> bool:
    return premise.rstrip(".").casefold() == hypothesis.rstrip(".").casefold() and bool(words(premise))


def _claim(statement: Statement, checks: list[Check], known: set[float]) -> Claim:
    unseen = sorted(numbers_in_digits(statement.text) - known)
    if not unseen:
        return Claim(statement.text, statement.span, tuple(checks))
    capped = tuple(replace(check, support=min(check.support, _UNSEEN_NUMBER_SUPPORT)) for check in checks)
    listed = ", ".join(f"{number:.15g}" for number in unseen)
    return Claim(statement.text, statement.span, capped, f"No source has the number {listed}.")
