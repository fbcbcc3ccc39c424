"""What a rule finds."""

from dataclasses import dataclass

from trustworthy_rag.text.document import Span

# Set by hand, on either side of the default threshold of 0.7.
CERTAIN = 0.9
LIKELY = 0.8
WORTH_A_LOOK = 0.4


@dataclass(frozen=True)
class Suspicion:
    severity: float
    reason: str
    cue: Span | None = None  # other words on the page that it rests on
    replaces: bool = False  # the cue is a claim to replace a procedure
