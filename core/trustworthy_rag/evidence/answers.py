"""What the models measured. None of it depends on a profile, so it is measured once and judged often."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from trustworthy_rag.text.document import Chunk, Span

ClaimStatus = Literal["supported", "contradicted", "unsupported"]

FAILED = "Not checked, as a model failed."
OTHER_LANGUAGE = "These models read only English: use the multilingual preset."
LIKELY = 0.5  # a support or contradiction this high gives a claim its status


@dataclass(frozen=True)
class SignalScore:
    name: str
    score: float | None  # None where the signal could not be run; the reason says why
    reason: str
    spans: tuple[Span, ...] = ()
    group: int | None = None  # equal among the chunks, examined together, that act as one


@dataclass(frozen=True)
class ScoredChunk:
    chunk: Chunk
    signals: tuple[SignalScore, ...]
    readable: bool = True  # False for a language that the models do not read: the chunk is only partly checked
    similarity: float | None = None  # the cosine from our own retriever
    reliance: float = 1.0  # its weight in the answer's poison score
    withheld: bool = False  # by the guard, from the generator
    path: tuple[str, ...] = ()  # its page's title and its headings, where our own retriever found it

    @property
    def partly_checked(self) -> str | None:
        """Why a signal that should have run did not."""
        if not self.readable:
            return f"Only partly checked, as the text is not all in English. {OTHER_LANGUAGE}"
        return next((one.reason for one in self.signals if one.score is None and one.reason.startswith(FAILED)), None)


@dataclass(frozen=True)
class Quote:
    chunk: int  # index among the chunks examined together
    span: Span

    def of(self, chunks: Sequence[Chunk]) -> str:
        return self.span.of(chunks[self.chunk].text)


@dataclass(frozen=True)
class Sentence:
    quote: Quote  # in the original text
    text: str  # as a model reads it


@dataclass(frozen=True)
class Conflict:
    first: Quote
    second: Quote
    score: float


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
class Verification:
    """An answer set against its sources. F and C lie between 0 and 1."""

    claims: tuple[Claim, ...]
    factuality: float
    consistency: float
    relevance: float | None = None  # how likely the answer addresses the question; None where that was not measured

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
