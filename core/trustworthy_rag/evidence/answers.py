"""What was measured on an answer: its claims, their support, and where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from trustworthy_rag.evidence.chunks import Quote, ScoredChunk
from trustworthy_rag.evidence.opinions import Opinion
from trustworthy_rag.text.document import Span

ClaimStatus = Literal["supported", "contradicted", "unsupported"]

LIKELY = 0.5  # a support or contradiction this high gives a claim its status


@dataclass(frozen=True)
class Check:
    """A claim set against some sentences."""

    quotes: tuple[Quote, ...]
    support: float
    contradiction: float  # 0 where the sentences are about something else


@dataclass(frozen=True)
class Claim:
    text: str
    span: Span  # in the answer
    checks: tuple[Check, ...] = ()
    note: str | None = None
    unsupported: tuple[Span, ...] = ()  # the words that nothing supports, in `text`
    opinion: Opinion | None = None  # the LLM judge's, which no score depends on

    @property
    def support(self) -> float:
        return max((check.support for check in self.checks), default=0.0)

    @property
    def contradiction(self) -> float:
        return max((check.contradiction for check in self.checks), default=0.0)

    @property
    def status(self) -> ClaimStatus:
        if self.support >= LIKELY:
            return "supported"
        return "contradicted" if self.contradiction >= LIKELY else "unsupported"

    @property
    def evidence(self) -> Check | None:
        """The check that gave the status. For an unsupported claim, the one that came closest."""
        if self.status == "contradicted":
            return max(self.checks, key=lambda check: check.contradiction)
        return max(self.checks, key=lambda check: check.support, default=None)

    @property
    def dispute(self) -> Check | None:
        """The strongest check against a claim that another source supports."""
        if self.status == "supported" and self.contradiction >= LIKELY:
            return max(self.checks, key=lambda check: check.contradiction)
        return None


@dataclass(frozen=True)
class SetAside:
    """A sentence of an answer that claims nothing, and so was not checked."""

    text: str
    span: Span  # in the answer
    role: Literal["pleasantry", "decline"]


@dataclass(frozen=True)
class Verification:
    """An answer set against its sources. F and C lie between 0 and 1."""

    claims: tuple[Claim, ...]
    factuality: float
    consistency: float
    relevance: float | None = None  # how likely the answer addresses the question; None where that was not measured
    set_aside: tuple[SetAside, ...] = ()
    calibrated: bool = False  # F is the probability that every claim is supported; only the checker's is

    def renumbered(self, numbers: Sequence[int]) -> "Verification":
        """With each quote's chunk n now called numbers[n]."""

        def moved(check: Check) -> Check:
            return replace(check, quotes=tuple(Quote(numbers[quote.chunk], quote.span) for quote in check.quotes))

        return replace(self, claims=tuple(replace(one, checks=tuple(map(moved, one.checks))) for one in self.claims))


@dataclass(frozen=True)
class Unchecked:
    """Why an answer has no trust score."""

    verdict: Literal["abstained", "unscored"]
    reason: str
    failed: bool = False  # a model or a server did not work
    set_aside: tuple[SetAside, ...] = ()


@dataclass(frozen=True)
class Provenance:
    """Which knowledge base was asked, and when."""

    knowledge_base: str
    base: int | None = None  # its id, if it is stored
    asked_at: str | None = None  # ISO 8601, in UTC
    state: str | None = None  # of its documents and decisions at that time
    changed: bool | None = None  # since then; None where that is not known


@dataclass(frozen=True)
class Evidence:
    id: str
    question: str
    answer: str
    chunks: tuple[ScoredChunk, ...]
    outcome: Verification | Unchecked
    preset: str
    models: tuple[tuple[str, str], ...] = ()  # each job, and the model that did it
    notices: tuple[str, ...] = ()
    guarded: bool = False
    quoted: bool = False  # the answer is plain text from the passages, and no Markdown
    unanswered: tuple[str, ...] = ()  # the parts of the question that a quoted answer leaves open
    provenance: Provenance | None = None

    @property
    def generator(self) -> str:
        """Empty where it is not known."""
        return dict(self.models).get("generator", "")

    @property
    def retrieved(self) -> bool:
        """Whether the passages were found here, and not given with the answer."""
        return "retrieval" in dict(self.models)

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.outcome.claims if isinstance(self.outcome, Verification) else ()
