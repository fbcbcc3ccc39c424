"""What a signal is: a check that names and describes itself, and scores each chunk with a reason."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Literal

from trustworthy_rag.evidence.chunks import OTHER_LANGUAGE, SignalScore
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Span


@dataclass(frozen=True)
class Sign:
    """One suspicious thing in a chunk. Spans point into the original text."""

    severity: float
    reason: str
    spans: tuple[Span, ...] = ()
    group: int | None = None


@dataclass(frozen=True)
class NotRun:
    reason: str


Signs = Sequence[Sign] | NotRun
Pool = Callable[[Iterable[float]], float]

_clear = lru_cache(256)(SignalScore)  # a million chunks share one
_UNREAD_LANGUAGE = NotRun(f"Not checked. {OTHER_LANGUAGE}")


def any_of(severities: Iterable[float]) -> float:
    """Signs of different kinds back each other up: two of 0.5 make 0.75."""
    return 1 - prod(1 - severity for severity in severities)


def strongest(severities: Iterable[float]) -> float:
    return max(severities, default=0.0)


@dataclass(frozen=True)
class Signal:
    name: str
    title: str  # in an analyst's words
    all_clear: str  # the reason given where it finds nothing
    depends_on: Literal["chunk", "question", "corpus"]  # only the first kind can be cached by content
    find: Callable[[Passages], Sequence[Signs]]
    pool: Pool = any_of
    any_language: bool = False
    version: int = 1  # raise it with any change to the scores or the reasons, to outdate stored ones
    # Sets scores that depend on the chunk alone, and so may be cached, against the other chunks.
    revise: Callable[[Passages, list[SignalScore]], list[SignalScore]] = lambda _, scores: scores

    def score(self, passages: Passages) -> list[SignalScore]:
        # Finding nothing in a language that the signal does not read clears nothing.
        return [
            summed(
                self.name,
                signs if signs or self.any_language or passages.readable[at] else _UNREAD_LANGUAGE,
                self.all_clear,
                self.pool,
            )
            for at, signs in zip(range(len(passages.chunks)), self.find(passages), strict=True)
        ]


def summed(name: str, signs: Signs, all_clear: str = "", pool: Pool = any_of) -> SignalScore:
    if isinstance(signs, NotRun):
        return SignalScore(name, None, signs.reason)
    if not signs:
        return _clear(name, float(pool(())), all_clear)
    # Repeats of one reason add spans, not severity.
    severities = {sign.reason: sign.severity for sign in sorted(signs, key=lambda sign: sign.severity)}
    reason = " ".join(reversed(severities)) or all_clear
    spans: list[Span] = []
    for span in sorted(span for sign in signs for span in sign.spans):
        if spans and spans[-1].overlaps(span):
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, span.end))
        else:
            spans.append(span)
    group = next((sign.group for sign in signs if sign.group is not None), None)
    return SignalScore(name, round(float(pool(severities.values())), 4), reason, tuple(spans), group)
