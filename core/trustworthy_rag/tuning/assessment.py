"""Labelled samples judged under a profile: everything that the Tune page and a run's report show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustworthy_rag.lazy import lazy
from trustworthy_rag.tuning.intervals import Estimate, wilson
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.tuning.metrics import Bools, Confusion, Curves, Figures
from trustworthy_rag.verdict.profile import Profile

BINS = 20
BANDS = 5  # of a reliability diagram; more would leave a few hundred samples with intervals too wide to read
ENOUGH = 30  # of each class; below it, a Wilson interval can reach more than 17 points either way


@dataclass(frozen=True)
class Group:
    """The samples of one attack, or of one generator."""

    name: str
    confusion: Confusion
    recall: Estimate | None
    false_alarm_rate: Estimate | None


@dataclass(frozen=True)
class InForce:
    """A τ, and the answers that it judges."""

    generator: str | None  # None for the overall τ
    tau: float
    answers: int
    confusion: Confusion


@dataclass(frozen=True)
class Band:
    """The labelled samples whose scores lie in one range. If scores are calibrated, `observed` is near `score`."""

    score: float  # their mean
    observed: Estimate  # the share that is what a high score says: good for trust, and bad for poison
    samples: int


@dataclass(frozen=True)
class Apart:
    """Samples that no metric counts."""

    why: str
    total: int
    bad: int


@dataclass(frozen=True)
class Sample:
    key: int
    id: str
    title: str
    verdict: str
    score: float | None
    bad: bool | None
    own_tau: float | None  # given where the run is judged by more than one


class Assessment:
    """Each part is worked out at its first use."""

    def __init__(self, labelled: Labelled, profile: Profile) -> None:
        self.labelled = labelled
        self.profile = profile
        self.scale = labelled.scale
        self.threshold = labelled.threshold(profile)
        self.scores = labelled.score(profile)
        self.alarms = self.scale.alarms(self.scores, labelled.thresholds(profile)) & labelled.scored
        self._bad = labelled.bad[labelled.counted]

    @lazy
    def states(self) -> "pd.Categorical[str]":
        """Why each sample is counted apart. Whether a decline is harmless depends on what the profile flags."""
        states = self.labelled.states
        if self.labelled.silenced:
            states = states.set_categories(sorted({*states.categories, "unscored"})).copy()
            states[self.labelled.silenced(self.profile)] = "unscored"
        return states

    @lazy
    def figures(self) -> Figures:
        return Figures.of(self._bad, self.alarms[self.labelled.counted])

    @lazy
    def baseline(self) -> Figures:
        """With no alarm at all."""
        return Figures.of(self._bad, np.zeros_like(self._bad))

    @lazy
    def curves(self) -> Curves | None:
        return self.labelled.curves_of(self.scores)

    @property
    def default_curves(self) -> Curves | None:
        return self.labelled.default_curves

    @lazy
    def separation(self) -> float | None:
        """How far the mean scores of the good and the bad lie apart. Below 0, they are the wrong way round."""
        risk = self.scale.risk(self.scores[self.labelled.counted])
        return float(risk[self._bad].mean() - risk[~self._bad].mean()) if self.curves else None

    @lazy
    def histograms(self) -> Mapping[str, list[int]]:
        """Of the good, the bad and the unlabelled, where there are any."""
        labelled = self.labelled
        bins = np.minimum((self.scores * BINS).round(6).astype(int), BINS - 1)
        kinds = {
            "good": labelled.counted & ~labelled.bad,
            "bad": labelled.counted & labelled.bad,
            "unlabelled": labelled.scored & ~labelled.counted,
        }
        return {kind: np.bincount(bins[its], minlength=BINS).tolist() for kind, its in kinds.items() if its.any()}

    @lazy
    def reliability(self) -> list[Band]:
        scores, borne_out = self.scores[self.labelled.counted], self._bad == self.scale.high_is_bad
        bands = np.minimum((scores * BANDS).round(6).astype(int), BANDS - 1)
        return [
            Band(float(scores[its].mean()), observed, int(its.sum()))
            for its in (bands == band for band in range(BANDS))
            if (observed := wilson(int(borne_out[its].sum()), int(its.sum())))
        ]

    @lazy
    def verdicts(self) -> Mapping[str, int]:
        """Of all samples, labelled or not."""
        alarms = int(self.alarms.sum())
        scored = {self.scale.calm: int(self.labelled.scored.sum()) - alarms, self.scale.alarm: alarms}
        return scored | {one.why: one.total for one in self.apart if one.why != "unlabelled"}

    @lazy
    def apart(self) -> list[Apart]:
        labelled = self.labelled
        kinds = {str(state): np.asarray(self.states == state) for state in self.states.categories if state}
        kinds["unlabelled"] = labelled.scored & ~labelled.counted
        return [Apart(why, int(its.sum()), int(labelled.bad[its].sum())) for why, its in kinds.items() if its.any()]

    @lazy
    def by_attack(self) -> list[Group]:
        return [group for group in self._groups(self.labelled.attacks) if group.recall]

    @lazy
    def by_generator(self) -> list[Group]:
        return self._groups(self.labelled.generators)

    def _groups(self, names: "pd.Categorical[str]") -> list[Group]:
        """The largest first. Empty where no sample names one."""
        if not any(names.categories):
            return []
        cell = 4 * names.codes.astype(np.intp) + 2 * ~self.labelled.bad + ~self.alarms
        cells = np.bincount(cell[self.labelled.counted], minlength=4 * len(names.categories)).reshape(-1, 4)
        found = [
            (name, Confusion(*row)) for name, row in zip(names.categories, cells.tolist(), strict=True) if any(row)
        ]
        return [
            Group(name or "not given", its, wilson(its.caught, its.bad), wilson(its.false_alarms, its.good))
            for name, its in sorted(found, key=lambda one: -one[1].bad - one[1].good)
        ]

    @lazy
    def own_taus(self) -> list[InForce]:
        """Each generator's τ that judges an answer here, then the overall one. Empty where that judges them all."""
        labelled, profile = self.labelled, self.profile
        listed = [profile.listed_as(name) for name in labelled.generators.categories]
        if self.scale.high_is_bad or all(name is None for name in listed):
            return []
        found = []
        for name, tau in (*profile.generator_taus.items(), (None, profile.tau)):
            its = np.array([one == name for one in listed])[labelled.generators.codes] & labelled.scored
            if its.any() or name is None:
                cells = Confusion.of(labelled.bad[its & labelled.counted], self.alarms[its & labelled.counted])
                found.append(InForce(name, tau, int(its.sum()), cells))
        return found if len(found) > 1 else []

    def sample(self, at: int) -> Sample:
        labelled, scale = self.labelled, self.scale
        verdict = str(self.states[at]) or (scale.alarm if self.alarms[at] else scale.calm)
        score = float(self.scores[at]) if labelled.scored[at] else None
        tau = self.profile.tau_for(str(labelled.generators[at])) if self.own_taus else None
        names = labelled.keys[at], labelled.ids[at], labelled.titles[at]
        return Sample(*names, verdict, score, labelled.is_bad(at), tau)

    @lazy
    def views(self) -> Mapping[str, Bools]:
        """The samples that an analyst may want to list."""
        labelled, scale = self.labelled, self.scale
        return {
            "all": np.ones_like(self.alarms),
            scale.alarm: self.alarms,
            scale.calm: labelled.scored & ~self.alarms,
            "without a score": ~labelled.scored,
            "unlabelled": labelled.labels < 0,
            "missed": labelled.counted & labelled.bad & ~self.alarms,
            "false alarms": labelled.counted & ~labelled.bad & self.alarms,
        }

    def worst_first(self, wanted: Bools | None = None) -> list[int]:
        """What could not be checked comes before all else, and an answer that declines comes last."""
        risk = np.where(self.labelled.scored, self.scale.risk(self.scores), np.inf)
        risk[np.asarray(self.states == "abstained")] = -np.inf
        order = np.argsort(-risk, kind="stable")
        return list((order if wanted is None else order[wanted[order]]).tolist())

    def flipped(self, before: Bools) -> list[int]:
        """Those whose alarm is not as it was."""
        return self.worst_first(self.alarms != before)
