"""Judges sentences that were edited in place."""

from collections.abc import Sequence

from trustworthy_rag.audit.changes.change import ALTERED, DOUBTFUL, HARMLESS, NOTABLE, Ruling
from trustworthy_rag.audit.changes.diff import gaps
from trustworthy_rag.audit.changes.exact import altered, describe, terms
from trustworthy_rag.audit.changes.inquiry import LIKELY, SAME, Inquiry, is_read, readable, versions
from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.values import respelled


def judge_edited(before: Excerpt, after: Excerpt) -> Ruling | Inquiry:
    if ruling := altered(before, after):
        return ruling
    old, new = terms(before), terms(after)
    if not (swaps := gaps([one.key for one in old], [one.key for one in new])):
        if before.key[1] and not after.key[1]:
            return Ruling(NOTABLE, "Text that was hidden is now shown.")
        return Ruling(HARMLESS, "Only formatting changed.")
    went, came = [old[at] for gap in swaps for at in gap.old], [new[at] for gap in swaps for at in gap.new]
    _, what, marked = describe("", before, [one.span for one in went], after, [one.span for one in came])
    if not (is_english(before.text) and is_english(after.text)):
        return Ruling(DOUBTFUL, f"{what} The text is not in English, so its meaning could not be compared.", marked)
    read = is_read((one.key for one in went), before.text) and is_read((one.key for one in came), after.text)
    if not read or readable(before.text) == readable(after.text):
        return Ruling(DOUBTFUL, f"{what} That is in a link, a picture or struck text, so it needs reading.", marked)

    def decide(inferences: Sequence[Inference]) -> Ruling:
        if inferences[0].entailment >= SAME:
            return Ruling(NOTABLE, "It was reworded, and says the same.")
        if inferences[0].contradiction > LIKELY:
            return Ruling(ALTERED, f"{what} The new wording contradicts the approved one.", marked)
        return Ruling(DOUBTFUL, f"{what} The meaning seems to have changed.", marked)

    too_long = Ruling(DOUBTFUL, f"{what} The sentence is too long to be judged, so it needs reading.", marked)
    return Inquiry([versions(before.unnumbered, respelled(after.unnumbered, before.unnumbered))], decide, too_long)
