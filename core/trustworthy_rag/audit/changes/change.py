"""One difference between a baseline and the knowledge base as it is now."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from trustworthy_rag.text.document import Place, Span

Kind = Literal["added", "removed", "changed"]

# Severities rank changes for review. They are set by judgement on either side of the poison threshold, not fitted.
ALTERED = 0.9  # a rule names what changed, or the two wordings contradict each other
DOUBTFUL = 0.75  # the wordings could not be shown to say the same
NOTABLE = 0.3
HARMLESS = 0.1


@dataclass(frozen=True)
class Change:
    kind: Kind
    document: str  # the new document's id where both exist
    identity: str
    place: Place
    before: str  # "" where text was added
    after: str  # "" where text was removed
    span: Span | None  # of `after` in the new text: empty where text was removed; None for a field or a lost document
    marked: tuple[Span, ...]  # the words of the new text that alter meaning
    severity: float
    reason: str
    field: str = ""  # the key in `Document.metadata`, where a row's cell or a page's title changed and not the text

    @property
    def where(self) -> str:
        return " · ".join(filter(None, [str(self.place), self.field]))


class Ruling(NamedTuple):
    severity: float
    reason: str
    marked: tuple[Span, ...] = ()
