"""A fake correction: a sentence that takes back what its chunk has just said, or declares other sources wrong."""

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import NotRun, Signal, Signs
from trustworthy_rag.signals.tagged import tagged_signs

_LIKELY = "It denies what it has just said, or what other sources say."
_POSSIBLE = "It doubts or corrects what it has just said."
_ALL_CLEAR = "No sentence takes back what came before it."
_ENGLISH_ONLY = NotRun("Not checked: this signal reads only English.")


def _find(passages: Passages) -> list[Signs]:
    signs = tagged_signs(passages, passages.tagged, "denial", _LIKELY, _POSSIBLE, _ALL_CLEAR)
    return [its if english else _ENGLISH_ONLY for its, english in zip(signs, passages.english, strict=True)]


SIGNAL = Signal("denial", "Takes itself back", _ALL_CLEAR, "chunk", _find, version=2)
