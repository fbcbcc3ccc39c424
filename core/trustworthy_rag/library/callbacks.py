"""A caller's own signal, generator or embedder: plain functions, checked and fitted to the engine's protocols.

What such a function raises reaches the caller as it is, since the fault lies in their code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real

from numpy.typing import ArrayLike

from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.models.embedding import ForeignEmbedder, Vectors
from trustworthy_rag.pipeline.presets import SIGNAL_NAMES
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals import DECISION
from trustworthy_rag.signals.signal import Sign, Signal
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Span


@dataclass(frozen=True)
class Suspicion:
    """What your own signal found in a chunk. Each span is a start and an end in the chunk's text."""

    score: float
    reason: str
    spans: Sequence[tuple[int, int]] = ()


Find = Callable[[str], Suspicion | None]
Write = Callable[[str, list[str]], str]
Embed = Callable[[list[str]], ArrayLike]


def custom_signals(signals: Mapping[str, Find] | None) -> list[Signal]:
    """Never cached: nothing tells when the caller's function has changed."""
    if not isinstance(signals, Mapping | None) or not all(map(callable, (signals or {}).values())):
        raise InputError('The signals are not functions with names: give them as {"name": function}.')
    if taken := set(signals or ()).intersection((*SIGNAL_NAMES, DECISION)):
        raise InputError(f"There is already a signal called {min(taken)}: give yours another name.")
    return [
        Signal(name, name, "It found nothing.", "question", partial(_signs, name, find), any_language=True)
        for name, find in (signals or {}).items()
    ]


def _signs(name: str, find: Find, passages: Passages) -> list[list[Sign]]:
    return [[] if (found := find(one.text)) is None else [_sign(name, found, one.text)] for one in passages.chunks]


def _sign(name: str, found: object, text: str) -> Sign:
    if not isinstance(found, Suspicion):
        raise InputError(f"The signal {name} returned a {type(found).__name__}: return a Suspicion, or None.")
    if not isinstance(found.score, Real) or not 0 <= found.score <= 1:
        raise InputError(f"The signal {name} gave the score {found.score!r}: give a number from 0 to 1.")
    try:
        spans = tuple(Span(int(start), int(end)) for start, end in found.spans)
    except (TypeError, ValueError) as error:
        raise InputError(f"The signal {name} gave spans that are not pairs: give [(start, end)].") from error
    if not all(0 <= start <= end <= len(text) for start, end in spans):
        raise InputError(f"The signal {name} gave a span outside the text: count from the start of the chunk.")
    return Sign(float(found.score), str(found.reason), spans)


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


class CustomGenerator:
    def __init__(self, write: Write) -> None:
        if not callable(write):
            raise InputError("The generator is not a function: give one, or choose ours with Settings(generator=...).")
        self.name = _name_of(write)
        self._write = write

    def answer(self, question: str, passages: Sequence[str]) -> str:
        if not isinstance(answer := self._write(question, list(passages)), str):
            raise ModelError(f"The generator {self.name} returned a {type(answer).__name__}: return the answer's text.")
        return well_formed(answer)


@dataclass(frozen=True)
class CustomEmbedder(ForeignEmbedder):
    """Equal where the function is the same, so that an index is reused. Its vectors are never stored."""

    function: Embed = field(hash=False)
    version = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError("The embedder is not a function: give one, such as model.encode.")

    @property
    def name(self) -> str:
        return f"your own {_name_of(self.function)}"

    def rows(self, texts: Sequence[str], *, query: bool) -> Vectors:
        given = self.function(list(texts))
        try:
            return self.one_each(given, texts)
        except (ValueError, TypeError) as error:
            raise ModelError("The embedder did not return one vector for each text: check the function.") from error
