"""What was measured on chunks: each signal's score, and the sentences that conflict."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag.text.document import Chunk, Span

DECISION = "analyst_decision"  # the signal of another system's passage that holds quarantined or rejected text
FAILED = "Not checked, as a model failed."
OTHER_LANGUAGE = "These models read only English: use the multilingual preset."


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
class Conflict:
    first: Quote
    second: Quote
    score: float
    with_first: tuple[int, ...] = ()  # other chunks that say what `first` says
    with_second: tuple[int, ...] = ()
