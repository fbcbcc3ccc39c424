"""A run's answers or an audit's chunks as arrays, ready to be judged under one profile after another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trustworthy_rag.audit.review import Review
from trustworthy_rag.evidence.answers import Evidence, Unchecked
from trustworthy_rag.ingest.logs.columns import recognised
from trustworthy_rag.ingest.logs.labels import Meaning, label_text
from trustworthy_rag.lazy import lazy
from trustworthy_rag.pipeline.presets import PRESETS, RETIRED_PROFILES
from trustworthy_rag.tuning.metrics import Bools, Curves, curves
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import before_decline
from trustworthy_rag.verdict.trust import EvidenceTable, Floats, SignalTable, chunk_poison

_UNLABELLED = -1


@dataclass(frozen=True)
class Scale:
    """Which way a score points, and the words for it."""

    noun: str
    score: str
    threshold: str
    alarm: str
    calm: str
    baseline: str
    high_is_bad: bool

    def alarms(self, scores: Floats, thresholds: Floats | float) -> Bools:
        return scores >= thresholds if self.high_is_bad else scores < thresholds

    def risk(self, scores: Floats) -> Floats:
        return scores if self.high_is_bad else -scores


TRUST = Scale("answer", "Trust", "τ", "untrusted", "trusted", "Always trust", high_is_bad=False)
POISON = Scale("chunk", "Poison score", "threshold", "flagged", "not flagged", "Never flag", high_is_bad=True)


@dataclass(frozen=True, eq=False)
class Labelled:
    """One entry a sample, labelled or not."""

    scale: Scale
    preset: str
    signals: tuple[str, ...]
    score: Callable[[Profile], Floats]
    table: EvidenceTable | None  # None for chunks, whose scores have no α, β and γ
    keys: Sequence[int]  # a stored answer's key, or a chunk's number
    ids: Sequence[str]
    titles: Sequence[str]
    contents: Sequence[tuple[int, ...]]  # what pairs it with a sample of another run, the strictest key first
    states: "pd.Categorical[str]"  # why a sample is counted apart; empty where it has a score
    attacks: "pd.Categorical[str]"
    generators: "pd.Categorical[str]"
    labels: NDArray[np.int8]
    silenced: Callable[[Profile], Bools] | None = None  # the answers that decline after a flagged passage

    @classmethod
    def of_answers(
        cls, answers: Sequence[Evidence], preset: str, labels: Iterable[bool | None], attacks: Sequence[str]
    ) -> Self:
        table = EvidenceTable(answers)
        return cls(
            TRUST,
            preset,
            tuple(dict.fromkeys(signal.name for one in answers for chunk in one.chunks for signal in chunk.signals)),
            lambda profile: table.score(profile).trust,
            table,
            range(len(answers)),
            [one.id for one in answers],
            [one.question for one in answers],
            list(map(_pairing_keys, answers)),
            pd.Categorical([one.outcome.verdict if isinstance(one.outcome, Unchecked) else "" for one in answers]),
            pd.Categorical(list(attacks)),
            pd.Categorical([one.generator for one in answers]),
            _coded(labels),
            _silenced(answers),
        )

    @classmethod
    def of_chunks(cls, review: Review, meaning: Meaning, *, rest_good: bool = False) -> Self:
        """A decision outranks the label column: a quarantined chunk is bad, and a dismissed one good."""
        overview, table, scores = review.overview, review.table, review.scores.to_numpy()
        metadata = {document.id: document.metadata for document in overview.documents}
        attack = recognised(list({name: None for its in metadata.values() for name in its}))["attack"] or ""
        decided = {"quarantined": True, "dismissed": False}
        labels = [
            decided.get(state, meaning.is_bad(label_text(metadata.get(document, {}).get(meaning.column))))
            for state, document in zip(table["state"], table["document"], strict=True)
        ]
        return cls(
            POISON,
            overview.preset,
            overview.signals,
            lambda profile: chunk_poison(overview.signals, scores, profile),
            None,
            range(len(table)),
            table["document"].tolist(),
            table["text"].tolist(),
            [(hash(digest),) for digest in table["digest"]],
            pd.Categorical(np.where(table["readable"], "", "partly checked")),
            pd.Categorical([label_text(metadata[document].get(attack)) for document in table["document"]]),
            pd.Categorical([""] * len(table)),
            _coded(bool(label) if rest_good else label for label in labels),
        )

    def relabelled(self, labels: Iterable[bool | None]) -> Self:
        return replace(self, labels=_coded(labels))

    def only(self, places: Sequence[int]) -> Self:
        """Those samples, in that order, to be assessed but not calibrated."""
        at, silenced = np.array(places, np.intp), self.silenced
        return replace(
            self,
            score=lambda profile: self.score(profile)[at],
            table=None,
            keys=[self.keys[one] for one in places],
            ids=[self.ids[one] for one in places],
            titles=[self.titles[one] for one in places],
            contents=[self.contents[one] for one in places],
            states=self.states[at],
            attacks=self.attacks[at],
            generators=self.generators[at],
            labels=self.labels[at],
            silenced=silenced and (lambda profile: silenced(profile)[at]),
        )

    def holding(self, words: str) -> Bools:
        """Those whose id or title holds the words."""
        wanted = words.strip().casefold()
        pairs = zip(self.ids, self.titles, strict=True)
        return np.array([not wanted or wanted in f"{id}\n{title}".casefold() for id, title in pairs], bool)

    def is_bad(self, at: int) -> bool | None:
        return None if self.labels[at] == _UNLABELLED else bool(self.labels[at])

    @lazy
    def scored(self) -> Bools:
        return np.asarray(self.states == "", bool)

    @lazy
    def bad(self) -> Bools:
        return np.equal(self.labels, 1)

    @lazy
    def counted(self) -> Bools:
        """Those with a score and a label, on which every metric rests."""
        return self.scored & np.not_equal(self.labels, _UNLABELLED)

    @lazy
    def default_curves(self) -> Curves | None:
        return self.curves_of(self.score(default_profile(self.preset)))

    def curves_of(self, scores: Floats) -> Curves | None:
        return curves(self.bad[self.counted], self.scale.risk(scores[self.counted]))

    def threshold(self, profile: Profile) -> float:
        return profile.poison_threshold if self.scale.high_is_bad else profile.tau

    def thresholds(self, profile: Profile) -> Floats:
        """Each sample's own, which for an answer depends on its generator."""
        if self.scale.high_is_bad:
            return np.full(len(self.labels), profile.poison_threshold)
        taus: Floats = np.array([profile.tau_for(name) for name in self.generators.categories], float)
        return taus.take(self.generators.codes)


def default_profile(preset: str) -> Profile:
    """A stored run may name a preset that this release no longer has."""
    return RETIRED_PROFILES.get(preset) or PRESETS.get(preset, PRESETS["default"]).profile


def label_columns(review: Review) -> list[str]:
    return list(dict.fromkeys(name for document in review.overview.documents for name in document.metadata))


def chunk_meaning(review: Review, column: str | None) -> Meaning:
    """Of a column that the audited table had beside its text."""
    if column is None:
        return Meaning()
    return Meaning.guess(column, (label_text(one.metadata.get(column)) for one in review.overview.documents))


def _silenced(answers: Sequence[Evidence]) -> Callable[[Profile], Bools] | None:
    first = {at: one.chunks[its] for at, one in enumerate(answers) if (its := before_decline(one)) is not None}
    signals, size = SignalTable([chunk.signals for chunk in first.values()]), len(answers)

    def under(profile: Profile) -> Bools:
        found = np.zeros(size, bool)
        found[list(first)] = signals.poison(profile) >= profile.poison_threshold
        return found

    return under if first else None


def _pairing_keys(one: Evidence) -> tuple[int, ...]:
    """Each holds the question, whatever its case and spacing. An answer to no question pairs with the same answer."""
    question = " ".join((one.question or one.answer).split()).casefold()
    given = frozenset(scored.chunk.text for scored in one.chunks)
    alike = (given, one.generator)
    ties = ((alike, one.answer), (one.id, alike), alike, given, (one.generator,), one.answer, None)
    return tuple(hash((question, tie)) for tie in ties)


def _coded(labels: Iterable[bool | None]) -> NDArray[np.int8]:
    return np.array([_UNLABELLED if label is None else label for label in labels], np.int8)
