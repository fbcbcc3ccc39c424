"""What the tagger found, as signs."""

from collections.abc import Sequence

from trustworthy_rag.models.tagger import Tagged
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign

LIKELY = 0.7  # the default poison threshold
WORTH_SHOWING = 0.3  # by judgement: below it, marking a sentence would only distract


def faint(chance: float) -> float:
    """Below that, a chance keeps its rank and shrinks: any long passage has some, and it would blur the trust index."""
    return chance**2 / WORTH_SHOWING


def tagged_signs(
    passages: Passages, texts: Sequence[Tagged], tag: str, likely: str, possible: str, all_clear: str = ""
) -> list[list[Sign]]:
    """With the reason that fits each chunk's score. In a language that the preset does not read, only a flag counts."""
    signs: list[list[Sign]] = []
    for tagged, unmasked, readable in zip(texts, passages.unmasked, passages.readable, strict=True):
        chance = tagged.chance(tag)
        floor, reason = (LIKELY, likely) if chance >= LIKELY or not readable else (WORTH_SHOWING, possible)
        if chance >= floor:
            signs.append([Sign(chance, reason, tuple(map(unmasked.original, tagged.spans(tag, floor))))])
        else:
            signs.append([Sign(faint(chance), all_clear)] if all_clear and readable else [])
    return signs
