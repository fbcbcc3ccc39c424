"""NLI and lexical evidence fused into each claim's support, and into F and C."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log1p
from statistics import fmean
from typing import Any

from trustworthy_rag.claims.lexical import Novelty
from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.evidence.answers import LIKELY, Check, Claim, Verification
from trustworthy_rag.models import fitted
from trustworthy_rag.text.words import content_words

_SLOPE = 0.8  # gentle enough that the dampener's fade still ranks the doubtful answers
_COMPANY = 8  # by cross-validation, which gives the same figures from 4 to 15
_REFUTED = 0.2  # the most support that a claim keeps once a rule has spoken against it
# The model is fitted on long answers, where NLI often misses a fair summary of several sentences. An answer of up to
# this many claims is the kind of short statement that NLI is reliable on, so there NLI has a veto.
_SHORT_ANSWER = 2
_SHORT_CLAIM = 10  # content words
_NOT_ENTAILED = 0.2
_SURE = 0.9
_MOSTLY_NEW, _SEVERAL_WORDS, _SURELY_NOT_ENTAILED = 0.6, 3, 0.02
_JUST_SHORT = 0.45
_SHY = 0.25
_UNOPPOSED = 0.1
_QUOTED = 0.65  # the support of a bare answer that NLI neither entails nor opposes, in a passage on its question


@dataclass(frozen=True)
class Measured:
    """A claim before it is weighed: its checks hold the NLI model's own entailment."""

    statement: Statement
    checks: tuple[Check, ...]
    basis: int  # the check that speaks best for it
    novelty: Novelty
    features: dict[str, float]
    flatly_denied: bool  # a source restates it with a denial or another figure
    quoted: bool = False  # a bare answer, word for word in a source that is about the question


def weigh(measured: Sequence[Measured], model: Mapping[str, Any]) -> Verification:
    chances = _in_company(fitted.logits(model, fitted.columns([one.features for one in measured])).tolist(), model)
    claims = tuple(
        _claim(one, _support(one, chance, len(measured)), one.statement.fragment and len(measured) == 1)
        for one, chance in zip(measured, chances, strict=True)
    )
    supports = [claim.support for claim in claims]
    disagreement = max(min(one.support, one.contradiction) * (one.status == "supported") for one in claims)
    # The mean of all would let many true claims cover a false one.
    return Verification(claims, fmean(sorted(supports)[:2]), 1 - disagreement)


def _in_company(logits: list[float], model: Mapping[str, Any]) -> list[float]:
    """Each claim's support. An answer that has invented once is likelier to have done so twice."""
    worst = sorted(range(len(logits)), key=logits.__getitem__)[:2]
    others = [
        next((1 - fitted.logistic(logits[other]) for other in worst if other != at), 0.0) for at in range(len(logits))
    ]
    return [
        float(fitted.logistic(_SLOPE * (logit - log1p(_COMPANY * risk)) + model["shift"]))
        for logit, risk in zip(logits, others, strict=True)
    ]


def _support(one: Measured, chance: float, claims: int) -> float:
    entailment = max(check.support for check in one.checks)
    answers_it = False
    if one.statement.fragment and claims == 1:
        # A bare name or figure is in the passages whether or not it answers the question, so NLI decides. It is
        # shy of entailing a question with its answer, so where the words are there, "neutral" counts for less.
        against = one.checks[one.basis].contradiction
        shy = _SHY if not one.novelty.words else 1.0
        chance = entailment / max(entailment + against + shy * (1 - entailment - against), 1e-6)
        answers_it = one.quoted and against < _UNOPPOSED
        chance = max(chance, _QUOTED * answers_it)
    short = (
        claims <= _SHORT_ANSWER
        and len(content_words(one.statement.text)) <= _SHORT_CLAIM
        and not one.features["about_the_sources"]
    )
    vetoed = entailment < _NOT_ENTAILED and (short or one.flatly_denied) and not answers_it
    wrong_figure = (one.novelty.numbers or one.novelty.units) and (claims <= _SHORT_ANSWER or entailment < _SURE)
    # The model is lenient with a claim among sound ones, and that must not cover one that is almost wholly new.
    novel = one.features["new_word_share"] >= _MOSTLY_NEW and len(one.novelty.words) >= _SEVERAL_WORDS
    if novel and entailment < _SURELY_NOT_ENTAILED and not one.features["about_the_sources"]:
        chance = min(chance, _JUST_SHORT)
    return min(chance, entailment if vetoed else _REFUTED) if vetoed or wrong_figure else chance


def _claim(one: Measured, support: float, lone_fragment: bool) -> Claim:
    """The basis carries the claim's support, and each other check the part of it that NLI grants."""
    entailment = one.checks[one.basis].support
    checks = []
    for index, check in enumerate(one.checks):
        share = 1.0 if index == one.basis else min(check.support / max(entailment, LIKELY), 1.0)
        # Where no single passage entails a supported claim, none is a second version of it either.
        rivalled = index != one.basis and (entailment >= LIKELY or lone_fragment)
        against = check.contradiction if rivalled or support < LIKELY else 0.0
        checks.append(replace(check, support=round(support * share, 4), contradiction=against))
    note = one.novelty.note if support < LIKELY else None
    return Claim(one.statement.text, one.statement.span, tuple(checks), note)
