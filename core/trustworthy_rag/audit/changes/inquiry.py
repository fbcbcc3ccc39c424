"""Questions for the judge, which is asked once for a whole comparison."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from trustworthy_rag.audit.changes.change import DOUBTFUL, Ruling
from trustworthy_rag.models.judge import Judge, Pair, Scoped
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.text.markup import plain
from trustworthy_rag.text.unmasking import unmask

LIKELY = 0.5  # the label outweighs the other two together
SAME = 0.7  # an edit passes from here on; a missed change costs more than a second look


class Inquiry(NamedTuple):
    pairs: Sequence[Pair]
    decide: Callable[[Sequence[Inference]], Ruling]
    too_long: Ruling = Ruling(DOUBTFUL, "The changed text is too long to be judged, so it needs reading.")


def versions(before: str, after: str) -> Pair:
    return Scoped(readable(before)), Scoped(readable(after))


def readable(text: str) -> str:
    return plain(unmask(text).text)


def is_read(keys: Iterable[str], text: str) -> bool:
    """Whether the judge sees these terms. It sees no link's target, picture's description or struck text."""
    shown = readable(text).casefold().replace("’", "'")
    return all(key.casefold() in shown for key in keys)


def gravest(inquiries: Sequence[Inquiry]) -> Inquiry:
    def decide(found: Sequence[Inference]) -> Ruling:
        rest = iter(found)
        return max((one.decide([next(rest) for _ in one.pairs]) for one in inquiries), key=lambda one: one.severity)

    return Inquiry([pair for one in inquiries for pair in one.pairs], decide)


def unless_same(pairs: Sequence[Pair], flagged: Ruling, passed: Ruling) -> Inquiry:
    return Inquiry(pairs, lambda found: passed if all(one.entailment >= SAME for one in found) else flagged)


def settle(cases: Sequence[Ruling | Inquiry], judge: Judge) -> list[Ruling]:
    pairs = [pair for case in cases if isinstance(case, Inquiry) for pair in case.pairs if judge.fits(pair)]
    scores = dict(zip(pairs, judge.relate(pairs, "Judging changes"), strict=True))

    def ruling(case: Ruling | Inquiry) -> Ruling:
        if isinstance(case, Ruling):
            return case
        if any(pair not in scores for pair in case.pairs):
            return case.too_long
        return case.decide([scores[pair] for pair in case.pairs])

    return [ruling(case) for case in cases]
