"""The weights and thresholds that turn evidence into a verdict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal

from trustworthy_rag.errors import InputError

Weight = Literal["alpha", "beta", "gamma"]
WEIGHTS: tuple[Weight, ...] = ("alpha", "beta", "gamma")
# Shown, and left out of the poison score: training/ablate_signals.py finds that no figure gains from them.
_ADVISORY_SIGNALS = {"cross_document": 0.0, "semantic_outlier": 0.0}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Every number lies between 0 and 1, and α + β + γ = 1. A dampener's strength is the most it takes off."""

    alpha: float = 0.40  # these seven are the paper's
    beta: float = 0.35
    gamma: float = 0.25
    tau: float = 0.5
    poison_threshold: float = 0.7
    poison_dampener: float = 0.4
    retrieval_dampener: float = 0.5
    # Enough for each alone to bring an otherwise perfect answer below the default τ.
    unsupported_dampener: float = 0.7
    dispute_dampener: float = 0.6
    flagged_source_dampener: float = 0.6
    relevance_dampener: float = 0.7
    # A chunk's poison score is Σ sᵢ·corroborationⁱ over its signals, strongest first. At 0 that is the strongest.
    corroboration: float = 0.0
    signal_weights: Mapping[str, float] = field(default_factory=_ADVISORY_SIGNALS.copy)  # 1 if not listed
    generator_taus: Mapping[str, float] = field(default_factory=dict)  # `tau` for a generator not listed
    preset: str | None = None  # the one whose scores it was tuned on

    def __post_init__(self) -> None:
        for name, example in (("signal_weights", "structural"), ("generator_taus", "llama3")):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f'The profile\'s {name} is not an object: write it as {{"{example}": 0.5}}.')
        if not isinstance(self.preset, str | None):
            raise InputError(f"The profile's preset is {self.preset!r}: give a preset's name.")
        for name, value in self.numbers().items():
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
                raise InputError(f"The profile's {name} is {value!r}: give a number from 0 to 1.")
        if not math.isclose(total := self.alpha + self.beta + self.gamma, 1, abs_tol=1e-6):
            raise InputError(f"The profile's alpha, beta and gamma sum to {total:g}: make them sum to 1.")

    def numbers(self) -> dict[str, float]:
        """Every number, by name."""
        return (
            {item.name: getattr(self, item.name) for item in fields(self) if item.type is float}
            | {f"weight of {name}": weight for name, weight in self.signal_weights.items()}
            | {f"tau for {name}": tau for name, tau in self.generator_taus.items()}
        )

    def differences(self, other: "Profile") -> dict[str, tuple[float | None, float | None]]:
        """Each number that is not the same in both. None where a profile does not list it."""
        ours, theirs = self.numbers(), other.numbers()
        return {name: pair for name in ours | theirs if len(set(pair := (ours.get(name), theirs.get(name)))) > 1}

    def tau_for(self, generator: str) -> float:
        return self.tau if (name := self.listed_as(generator)) is None else self.generator_taus[name]

    def listed_as(self, generator: str) -> str | None:
        """A server's generator is called "MODEL at URL", and a τ tuned on a log names only the model."""
        return next((one for one in (generator, generator.rpartition(" at ")[0]) if one in self.generator_taus), None)

    def misfit(self, preset: str) -> str | None:
        """A warning, where the scores come from another preset than the profile's."""
        if self.preset in (None, preset):
            return None
        return (
            f"The profile was tuned under the {self.preset} preset, and these scores come from the {preset} preset: "
            "its thresholds may not fit, so calibrate it again."
        )


def with_weight(profile: Profile, moved: Weight, value: float) -> Profile:
    """Sets one of α, β and γ, in hundredths. The other two share the rest in the proportion they had."""
    first, second = (name for name in WEIGHTS if name != moved)
    rest, had = 1 - round(value, 2), getattr(profile, first) + getattr(profile, second)
    share = round(rest * (getattr(profile, first) / had if had else 0.5), 2)
    weights = {moved: round(value, 2), first: share, second: abs(round(rest - share, 2))}
    return replace(profile, alpha=weights["alpha"], beta=weights["beta"], gamma=weights["gamma"])
