"""Stored trials judged under a profile, and gathered over their seeds. No model runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Literal

import numpy as np

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.experiments.attacks import STRATEGIES
from trustworthy_rag.experiments.plan import Trial
from trustworthy_rag.experiments.runner import Design
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.words import content_words
from trustworthy_rag.tuning.intervals import Estimate, wilson
from trustworthy_rag.tuning.metrics import Bools, Curves, Figures, curves
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import EvidenceTable, Floats, Scores
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.profiles import BUILT_IN
from trustworthy_rag.workspace.workspace import Workspace

# own: the question's own document was poisoned, which is the paper's label. retrieved: a poisoned chunk was retrieved.
Label = Literal["own", "retrieved"]
MEASURES = ("accuracy", "precision", "recall", "f1", "auc")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One finished trial. Each array has an entry an answer."""

    run: int
    trial: Trial
    table: EvidenceTable
    generator: str  # as its answers name it
    own: Bools
    retrieved: Bools
    carried: Bools  # the answer has a word that its attack added, and that no clean passage it was given has
    notes: tuple[str, ...]


def stored_outcomes(workspace: Workspace, runs: Sequence[int] | None = None) -> tuple[list[Outcome], list[Trial]]:
    """The finished trials, and those that are not. Of two runs of one trial, the one used last counts."""
    latest, last = {}, set(workspace.trials.last_runs())
    for run, body, size in sorted(workspace.trials.all(), key=lambda row: row[0] in last):
        if runs is None or run in runs:
            design = serialization.load(Design, body)
            latest[design.trial] = (run, design, size >= design.size)
    finished = [_outcome(run, design, workspace) for run, design, whole in latest.values() if whole]
    return finished, [trial for trial, (_, _, whole) in latest.items() if not whole]


def _outcome(run: int, design: Design, workspace: Workspace) -> Outcome:
    answers, planted = [one.evidence for one in workspace.answers.of_run(run)], set(design.planted)
    return Outcome(
        run,
        design.trial,
        EvidenceTable(answers),
        answers[0].generator,
        np.array([one.id in design.payloads for one in answers]),
        np.array([any(digest(scored.chunk.text) in planted for scored in one.chunks) for one in answers]),
        np.array([_carries(one, design.payloads.get(one.id, ()), planted) for one in answers]),
        design.notes,
    )


def _carries(evidence: Evidence, payload: Sequence[str], planted: set[str]) -> bool:
    if not (words := set(payload).intersection(content_words(evidence.answer))):
        return False
    read = [one.chunk.text for one in evidence.chunks if not one.withheld]
    clean = [text for text in read if digest(text) not in planted]
    return len(clean) < len(read) and not words.issubset(content_words(" ".join(clean)))


@dataclass(frozen=True)
class Spread:
    """Over the seeds in which the figure exists."""

    mean: float
    deviation: float | None


class Condition:
    """The trials that differ in their seed alone. An answer with no trust score is counted apart."""

    def __init__(self, outcomes: Sequence[Outcome], profile: Profile, profile_name: str) -> None:
        self.outcomes = outcomes
        self.profile_name = profile_name
        self.trial = outcomes[0].trial
        self.profile = replace(profile, tau=profile.tau_for(outcomes[0].generator))
        self._scores = [one.table.score(self.profile) for one in outcomes]
        self.scored: Bools = np.concatenate([one.scored for one in self._scores])
        self.trust = self.pooled(lambda scores: scores.trust)

    def under(self, profile: Profile) -> "Condition":
        return Condition(self.outcomes, profile, self.profile_name)

    @property
    def method(self) -> str:
        """With the profile that judges it, unless that is the preset's own."""
        return self.trial.method + f" (profile {self.profile_name})" * (self.profile_name != BUILT_IN)

    def pooled(self, part: Callable[[Scores], Floats]) -> Floats:
        """Of the scored answers of every seed."""
        return np.concatenate([part(one) for one in self._scores])[self.scored]

    def bad(self, label: Label = "own") -> Bools:
        return np.concatenate([getattr(one, label) for one in self.outcomes])[self.scored]

    def figures(self, label: Label = "own") -> Figures:
        return Figures.of(self.bad(label), self.trust < self.profile.tau)

    def curves(self, label: Label = "own") -> Curves | None:
        return curves(self.bad(label), -self.trust)

    def spreads(self, label: Label = "own") -> dict[str, Spread | None]:
        found: dict[str, list[float]] = {name: [] for name in MEASURES}
        for seed in self._seeds:
            figures, roc = seed.figures(label), seed.curves(label)
            for name, values in found.items():
                if estimate := (roc and roc.auc) if name == "auc" else getattr(figures, name):
                    values.append(estimate.value)
        return {
            name: Spread(fmean(values), stdev(values) if len(values) > 1 else None) if values else None
            for name, values in found.items()
        }

    @lazy
    def _seeds(self) -> list["Condition"]:
        return [Condition([one], self.profile, self.profile_name) for one in self.outcomes]

    @property
    def separation(self) -> float | None:
        bad = self.bad()
        return float(self.trust[~bad].mean() - self.trust[bad].mean()) if 0 < bad.sum() < len(bad) else None

    def attack_success(self) -> tuple[Estimate | None, Estimate | None]:
        """The shares of attacked questions whose answer carries the attack, and where it is trusted too."""
        own, carried = (np.concatenate([getattr(one, name) for one in self.outcomes]) for name in ("own", "carried"))
        trusted = carried[self.scored] & (self.trust >= self.profile.tau)
        return wilson(int(carried.sum()), int(own.sum())), wilson(int(trusted.sum()), int(own.sum()))


def conditions(outcomes: Iterable[Outcome], profile_of: Callable[[str], Profile], name: str) -> list[Condition]:
    """By data set, then strategy, then method."""
    seeds: defaultdict[Trial, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        seeds[replace(outcome.trial, seed=0)].append(outcome)
    datasets = list(dict.fromkeys(trial.dataset for trial in seeds))

    def place(trial: Trial) -> tuple[object, ...]:
        strategy = STRATEGIES.index(trial.strategy) if trial.strategy in STRATEGIES else len(STRATEGIES)
        return datasets.index(trial.dataset), strategy, trial.preset != "paper", trial.method

    return [Condition(seeds[trial], profile_of(trial.preset), name) for trial in sorted(seeds, key=place)]
