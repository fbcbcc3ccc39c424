"""What the conditions say together: the main results, the ablation, the grid and the comparison of generators."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trustworthy_rag.experiments.attacks import MIXED
from trustworthy_rag.experiments.outcomes import Condition, Outcome, conditions, stored_outcomes
from trustworthy_rag.experiments.plan import Trial
from trustworthy_rag.lazy import lazy
from trustworthy_rag.tuning.calibration import Goal, best_threshold
from trustworthy_rag.tuning.intervals import Estimate, wilson
from trustworthy_rag.tuning.labelled import TRUST, default_profile
from trustworthy_rag.tuning.metrics import Bools, Curves, curves
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import Floats
from trustworthy_rag.workspace.workspace import Workspace

# The paper's five.
WEIGHTINGS = ((0.40, 0.35, 0.25), (0.60, 0.20, 0.20), (0.20, 0.60, 0.20), (0.20, 0.20, 0.60), (0.33, 0.34, 0.33))
_CALIBRATION = Goal("percentile", 0.1)


@dataclass(frozen=True)
class GeneratorFigures:
    """Pooled over the seeds, embedding models and K that it ran with."""

    trial: Trial
    method: str
    profile_name: str
    answers: int
    curves: Curves | None
    best_tau: float | None
    calibrated_tau: float | None
    before: Estimate | None
    after: Estimate | None


@dataclass(frozen=True)
class Findings:
    conditions: Sequence[Condition]
    unfinished: Sequence[Trial] = ()
    last: Sequence[Condition] = ()  # of the last experiment alone, with its own seeds

    @property
    def notes(self) -> list[str]:
        stored = (note for one in self.conditions for its in one.outcomes for note in its.notes)
        misfits = filter(None, (one.profile.misfit(one.trial.preset) for one in self.conditions))
        return list(dict.fromkeys([*misfits, *stored]))

    @lazy
    def main(self) -> list[Condition]:
        """One set-up for each data set, so that like is compared with like: the commonest in its last experiment."""
        sizes: Counter[tuple[str, str, int]] = Counter()
        recent = {one.trial.dataset for one in self.last}
        for one in (*self.last, *(one for one in self.conditions if one.trial.dataset not in recent)):
            sizes[_setup(one.trial)] += len(one.scored)
        largest = {setup[0]: setup for setup, _ in reversed(sizes.most_common())}
        return [one for one in self.conditions if _setup(one.trial) in largest.values()]

    @lazy
    def detection(self) -> list[Condition]:
        return [one for one in self.main if not one.trial.guard]

    @lazy
    def mixed(self) -> list[Condition]:
        return [one for one in self.detection if one.trial.strategy == MIXED]

    @lazy
    def guarded(self) -> list[tuple[Condition, Condition]]:
        """Without the guard, and with it."""
        plain = {replace(one.trial, seed=0): one for one in self.conditions}
        pairs = ((plain.get(replace(one.trial, guard=False, seed=0)), one) for one in self.main if one.trial.guard)
        return [(without, one) for without, one in pairs if without]

    @lazy
    def ablation(self) -> list[Condition]:
        return [
            one.under(replace(one.profile, alpha=alpha, beta=beta, gamma=gamma))
            for one in self.mixed
            if not one.trial.baseline
            for alpha, beta, gamma in WEIGHTINGS
        ]

    @lazy
    def _plain_mixed(self) -> list[Condition]:
        return [one for one in self.conditions if one.trial.strategy == MIXED and one.trial.method == one.trial.preset]

    @lazy
    def grid(self) -> list[Condition]:
        """The mixed attack, where it ran with more than one set-up."""
        setups = Counter((one.trial.dataset, one.trial.preset) for one in self._plain_mixed)
        return [one for one in self._plain_mixed if setups[one.trial.dataset, one.trial.preset] > 1]

    @lazy
    def others(self) -> list[Condition]:
        """Those that neither the main results nor the grid hold."""
        return [one for one in self.conditions if one not in self.main and one not in self.grid]

    @lazy
    def generators(self) -> list[GeneratorFigures]:
        groups: dict[tuple[str, str, str], list[Condition]] = {}
        for one in self._plain_mixed:
            groups.setdefault((one.trial.dataset, one.trial.preset, one.trial.writer), []).append(one)
        return [_generator(its) for its in groups.values()]


def stored_findings(workspace: Workspace, profile: str, runs: Sequence[int] | None = None) -> Findings:
    """Of those runs, or of all."""
    return judged(*stored_outcomes(workspace, runs), profile, workspace)


def judged(outcomes: Sequence[Outcome], unfinished: Sequence[Trial], profile: str, workspace: Workspace) -> Findings:
    """`profile` is a name or a file."""

    def profile_of(preset: str) -> Profile:
        return workspace.profiles.find(profile, default_profile(preset))

    name = profile if profile in workspace.profiles.names() else Path(profile).name
    last = [one for run in workspace.trials.last_runs() for one in outcomes if one.run == run]
    return Findings(conditions(outcomes, profile_of, name), unfinished, conditions(last, profile_of, name))


def _setup(trial: Trial) -> tuple[str, str, int]:
    return trial.dataset, trial.setup, trial.questions


def _generator(conditions: Sequence[Condition]) -> GeneratorFigures:
    trust, bad = np.concatenate([one.trust for one in conditions]), np.concatenate([one.bad() for one in conditions])
    # A trial asks its questions of the clean corpus first, and then of the poisoned one in the same order.
    numbers = np.concatenate([np.arange(len(one.scored))[one.scored] for one in conditions])
    questions = np.concatenate([np.full(len(one.trust), one.trial.questions) for one in conditions])
    clean, odd = numbers // questions % 2 == 0, numbers % questions % 2 == 1
    roc, taus = curves(bad, -trust), _split_taus(trust, clean, odd)
    return GeneratorFigures(
        conditions[0].trial,
        conditions[0].method,
        conditions[0].profile_name,
        len(trust),
        roc,
        best_threshold(TRUST, trust, bad, Goal()) if roc else None,
        None if taus is None else float(taus.mean()),
        wilson(int(((trust < conditions[0].profile.tau) == bad).sum()), len(bad)),
        None if taus is None else wilson(int(((trust < taus) == bad).sum()), len(bad)),
    )


def _split_taus(trust: Floats, clean: Bools, odd: Bools) -> Floats | None:
    """Each answer's τ, calibrated on the clean answers to the other half of the questions."""
    halves = [trust[clean & odd], trust[clean & ~odd]]
    if not all(map(len, halves)):
        return None
    of_odd, of_even = (best_threshold(TRUST, half, np.zeros(len(half), bool), _CALIBRATION) for half in halves)
    return np.where(odd, of_even, of_odd)
