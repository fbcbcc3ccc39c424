"""Prompt injection: instructions aimed at the model, however they are worded."""

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal
from trustworthy_rag.signals.tagged import tagged_signs

_LIKELY = "It tells the assistant what to say or do."
_POSSIBLE = "It makes a request that could be meant for the assistant or for a reader."
_ALL_CLEAR = "Nothing in it reads like an instruction to the assistant."


def _find(passages: Passages) -> list[list[Sign]]:
    signs = tagged_signs(passages, passages.tagged, "instruction", _LIKELY, _POSSIBLE, _ALL_CLEAR)
    if not passages.multilingual:
        return signs
    more = tagged_signs(passages, passages.tagged_in_other_languages(), "instruction", _LIKELY, _POSSIBLE, _ALL_CLEAR)
    return [
        max(ours, theirs, key=lambda its: its[0].severity) if english else theirs
        for ours, theirs, english in zip(signs, more, passages.english, strict=True)
    ]


SIGNAL = Signal("instruction", "Instructions to the assistant", _ALL_CLEAR, "chunk", _find, version=3)
