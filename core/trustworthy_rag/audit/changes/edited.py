"""Judges sentences that were edited in place."""

from collections.abc import Sequence

from trustworthy_rag.audit.changes.change import ALTERED, DOUBTFUL, HARMLESS, NOTABLE, Ruling
from trustworthy_rag.audit.changes.inquiry import LIKELY, Inquiry
from trustworthy_rag.audit.changes.rewording import Rewording, rewording
from trustworthy_rag.audit.changes.rules import altered, describe
from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.models.pair_cache import Inference

# NLI overlooks one word in a long sentence, so it reads only this many words on each side of what differs.
_CONTEXT_WORDS = 12


def judge_edited(before: Excerpt, after: Excerpt) -> Ruling | Inquiry:
    change = rewording(before, after)
    if ruling := altered(change):
        return ruling
    if before.key[1] and not after.key[1] and not change.swaps:
        return Ruling(NOTABLE, "Text that was hidden is now shown.")
    if not change.swaps:
        return Ruling(HARMLESS, "Only spelling, formatting or interchangeable words changed.")
    _, what, marked = _summary(change)
    if not change.english:
        return Ruling(DOUBTFUL, f"{what} The text is not in English, so its meaning could not be compared.", marked)

    def decide(inferences: Sequence[Inference]) -> Ruling:
        forward, backward = inferences
        if max(forward.contradiction, backward.contradiction) > LIKELY:
            return Ruling(ALTERED, f"{what} The new wording contradicts the approved one.", marked)
        if forward.entailment <= LIKELY:
            return Ruling(DOUBTFUL, f"{what} The new wording says something that the approved one did not.", marked)
        if backward.entailment <= LIKELY:
            return Ruling(DOUBTFUL, f"{what} The new wording leaves out something that the approved one said.", marked)
        return Ruling(NOTABLE, "It was reworded, and says the same.")

    old, new = _around_the_difference(before.text.split(), after.text.split())
    too_long = Ruling(DOUBTFUL, f"{what} The sentence is too long to be judged, so it needs reading.", marked)
    return Inquiry([(old, new), (new, old)], decide, too_long)


def _summary(change: Rewording) -> Ruling:
    went = [term for swap in change.swaps for term in swap.old]
    return describe(change, "", went, [term for swap in change.swaps for term in swap.new])


def _around_the_difference(old: list[str], new: list[str]) -> tuple[str, str]:
    start = max(_shared_opening(old, new) - _CONTEXT_WORDS, 0)
    old, new = old[start:], new[start:]
    cut = max(_shared_opening(old[::-1], new[::-1]) - _CONTEXT_WORDS, 0)
    return " ".join(old[: len(old) - cut]), " ".join(new[: len(new) - cut])


def _shared_opening(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
