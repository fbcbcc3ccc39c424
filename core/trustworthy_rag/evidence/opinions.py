"""What the optional LLM judge said. It read untrusted text, so it may add a finding and never take one away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

OpinionVerdict = Literal["conflict", "no conflict", "supported", "unsupported", "contradicted", "unsure"]

NOT_JUDGED = "The LLM judge gave no opinion on"  # begins the notice of a failure


@dataclass(frozen=True)
class Opinion:
    verdict: OpinionVerdict
    reason: str  # as hostile as the text that it is about
    model: str

    @property
    def objects(self) -> bool:
        return self.verdict in ("conflict", "unsupported", "contradicted")

    def __str__(self) -> str:
        return f"The LLM's opinion ({self.model}): {self.verdict}. “{self.reason}”"


def failures(notices: Sequence[str]) -> list[str]:
    return [one for one in notices if one.startswith(NOT_JUDGED)]


def is_uncertain(score: float, threshold: float) -> bool:
    """Nearer to the threshold than to 0 or 1."""
    return threshold / 2 < score < (1 + threshold) / 2
