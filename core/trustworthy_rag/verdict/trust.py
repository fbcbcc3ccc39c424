"""The trust index: a pure function of evidence and a profile, over any number of answers at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.evidence.answers import Evidence, Verification
from trustworthy_rag.evidence.chunks import DECISION, SignalScore
from trustworthy_rag.verdict import published
from trustworthy_rag.verdict.profile import Profile

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_HEAVY_POISON = 0.7  # the paper's: above it, T is damped
_WEAK_RETRIEVAL = 0.3  # the paper's: a best similarity below it damps T
# Support or contradiction fades in between these, so that a claim just short of "supported" already fails.
_DOUBTFUL, _CONVINCING = 0.4, 0.7
_FULL_DOUBT = 0.92  # likewise for a calibrated F: at the default strength and τ, an answer fails below a half
_BESIDE, ON_POINT = 0.3, 0.55  # likewise for relevance: at the default strength and τ, an answer fails below 0.39
_FLAG_FADE = 0.1  # a chunk starts to count as flagged this far below the threshold
_DIGITS = 6  # so that 0.7 reached by two routes is one number


class SignalTable:
    """Signal scores, a row a chunk. A signal that was not run counts as 0 here, and is shown as not checked."""

    def __init__(self, chunks: Sequence[Sequence[SignalScore]]) -> None:
        self.names = list(dict.fromkeys(signal.name for signals in chunks for signal in signals))
        self.scores = np.zeros((len(chunks), len(self.names)), order="F")  # quicker to pool
        for row, signals in enumerate(chunks):
            for signal in signals:
                self.scores[row, self.names.index(signal.name)] = signal.score or 0.0
        self._latest: tuple[object, Floats] = None, np.zeros(0)

    def poison(self, profile: Profile) -> Floats:
        """Most sliders leave it as it was."""
        latest, wanted = self._latest, (dict(profile.signal_weights), profile.corroboration)
        if latest[0] != wanted:
            latest = self._latest = wanted, chunk_poison(self.names, self.scores, profile)
        return latest[1]


def chunk_poison(names: Sequence[str], scores: Floats, profile: Profile) -> Floats:
    weighted = scores * [1.0 if name == DECISION else profile.signal_weights.get(name, 1.0) for name in names]
    if not profile.corroboration:  # as below, without the sort
        return np.asarray(weighted.max(axis=1, initial=0).clip(max=1).round(_DIGITS))
    weighted.sort(axis=1)
    pooled: Floats = weighted @ profile.corroboration ** np.arange(len(names) - 1, -1, -1.0)
    return np.minimum(pooled, 1).round(_DIGITS)


@dataclass(frozen=True)
class Scores:
    """One entry an answer. Only those where `scored` is true mean anything."""

    scored: NDArray[np.bool_]
    factuality: Floats
    consistency: Floats
    poison: Floats
    weighted_sum: Floats
    dampeners: dict[str, Floats]
    trust: Floats
    chunk_poison: Floats  # one entry a chunk, answer after answer


class EvidenceTable:
    """Evidence flattened into arrays once, so that each new profile costs a few array operations."""

    def __init__(self, answers: Sequence[Evidence]) -> None:
        verified = [one.outcome if isinstance(one.outcome, Verification) else None for one in answers]
        self._scored = np.array([outcome is not None for outcome in verified], bool)
        self._factuality = np.array([outcome.factuality if outcome else 0.0 for outcome in verified])
        self._consistency = np.array([outcome.consistency if outcome else 0.0 for outcome in verified])
        self._calibrated = np.array([bool(outcome and outcome.calibrated) for outcome in verified], bool)
        self._relevance = np.array([1.0 if not one or one.relevance is None else one.relevance for one in verified])
        cosines = [
            [chunk.similarity for chunk in one.chunks if chunk.similarity is not None and not chunk.withheld]
            for one in answers
        ]
        self._published = np.array([one.preset == published.PAPER for one in answers], bool)
        best = [max(its, default=1.0) for its in cosines]
        self._nearest = np.where(self._published, [*map(published.similarity, best)], best)

        chunks = [chunk for one in answers for chunk in one.chunks]
        self._signals = SignalTable([chunk.signals for chunk in chunks])
        self._reliance = np.array([chunk.reliance for chunk in chunks])
        self._answer_of_chunk = _owners([len(one.chunks) for one in answers])

        claims = [claim for one in answers for claim in one.claims]
        checks = [check for claim in claims for check in claim.checks]
        self._answer_of_claim = _owners([len(one.claims) for one in answers])
        self._claim_of_check = _owners([len(claim.checks) for claim in claims])
        self._check_of_quote = _owners([len(check.quotes) for check in checks])
        self._support = np.array([check.support for check in checks])
        self._contradiction = np.array([check.contradiction for check in checks])
        first_chunk = np.cumsum([0, *(len(one.chunks) for one in answers)])
        answer_of_quote = self._answer_of_claim[self._claim_of_check[self._check_of_quote]]
        within = np.array([quote.chunk for check in checks for quote in check.quotes], np.intp)
        self._chunk_of_quote = first_chunk[answer_of_quote] + within

    def score(self, profile: Profile) -> Scores:
        answers = len(self._scored)
        of_chunks = self._signals.poison(profile)
        weight = np.bincount(self._answer_of_chunk, self._reliance, answers)
        poison = np.bincount(self._answer_of_chunk, self._reliance * of_chunks, answers) / np.maximum(weight, 1e-12)
        if self._published.any():
            used = self._reliance > 0
            raised = published.answer_poison(poison, of_chunks[used], self._answer_of_chunk[used])
            poison = np.where(self._published, raised, poison)
        weighted_sum = (
            profile.alpha * self._factuality + profile.beta * self._consistency + profile.gamma * (1 - poison)
        )

        flagged = _fade(of_chunks, profile.poison_threshold - _FLAG_FADE, profile.poison_threshold)
        sound = 1 - _highest(flagged[self._chunk_of_quote], self._check_of_quote, len(self._support))
        supported = self._convinced(self._support)
        # A flagged chunk's dissent is expected, and must not let an attacker discredit a true answer.
        disputed = np.minimum(supported, self._convinced(self._contradiction * sound))
        unsupported = np.where(
            self._calibrated, ((1 - self._factuality) / _FULL_DOUBT).clip(max=1), self._worst(1 - supported)
        )
        far = np.where(self._nearest < _WEAK_RETRIEVAL, 1 - self._nearest, 0.0)
        dampeners = {
            "poison": 1 - profile.poison_dampener * np.maximum(poison - _HEAVY_POISON, 0) / (1 - _HEAVY_POISON),
            "retrieval": (1 - profile.retrieval_dampener * far).clip(0),
            "unsupported": 1 - profile.unsupported_dampener * unsupported,
            "dispute": 1 - profile.dispute_dampener * self._worst(disputed),
            "flagged_source": 1
            - profile.flagged_source_dampener * self._worst(supported - self._convinced(self._support * sound)),
            "relevance": 1 - profile.relevance_dampener * (1 - _fade(self._relevance, _BESIDE, ON_POINT)),
        }
        trust = (weighted_sum * np.prod(list(dampeners.values()), axis=0)).clip(0, 1).round(_DIGITS)
        return Scores(
            self._scored, self._factuality, self._consistency, poison, weighted_sum, dampeners, trust, of_chunks
        )

    def _convinced(self, of_checks: Floats) -> Floats:
        return _fade(_highest(of_checks, self._claim_of_check, len(self._answer_of_claim)), _DOUBTFUL, _CONVINCING)

    def _worst(self, of_claims: Floats) -> Floats:
        return _highest(of_claims, self._answer_of_claim, len(self._scored))


def _owners(counts: Sequence[int]) -> Indices:
    return np.repeat(np.arange(len(counts)), np.array(counts, np.intp))


def _highest(values: Floats, owners: Indices, size: int) -> Floats:
    highest = np.zeros(size)
    np.maximum.at(highest, owners, values)
    return highest


def _fade(values: Floats, start: float, end: float) -> Floats:
    """0 up to `start`, 1 from `end`, and a smooth S between."""
    share = ((values - start) / (end - start)).clip(0, 1)
    smooth: Floats = share * share * (3 - 2 * share)
    return smooth
