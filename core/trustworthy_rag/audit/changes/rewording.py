"""What differs between two wordings of a passage, once everything that makes no difference is set aside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trustworthy_rag.audit.changes.diff import gaps
from trustworthy_rag.audit.changes.spelling import respelled
from trustworthy_rag.audit.changes.terms import Term, english_terms, literal_terms
from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.text.language import is_english

_SPELLED_OUT_WORDS = range(2, 7)


class Swap(NamedTuple):
    """Terms that gave way to others. One side may be empty."""

    old: Sequence[Term]
    new: Sequence[Term]


@dataclass(frozen=True)
class Rewording:
    before: Excerpt
    after: Excerpt
    english: bool
    old: Sequence[Term]
    new: Sequence[Term]
    swaps: Sequence[Swap]
    lost: Sequence[Term]  # of the swaps' terms, those that did not merely move
    gained: Sequence[Term]


def rewording(before: Excerpt, after: Excerpt) -> Rewording:
    old, new = literal_terms(before), literal_terms(after)
    english = is_english(before.text) and is_english(after.text)
    if english:
        # Typos go first, or a mended word that belongs to a phrase would read as a change of phrase.
        mended: dict[Term, Term] = {}
        for swap in _swaps(old, new):
            if len(swap.old) == len(swap.new):
                mended |= {a: b._replace(span=a.span) for a, b in zip(*swap, strict=True) if respelled([a], [b])}
        old, new = english_terms([mended.get(term, term) for term in old]), english_terms(new)
    swaps = [swap for swap in _swaps(old, new) if not (english and _same_thing(swap, old))]
    went, came = [term for swap in swaps for term in swap.old], [term for swap in swaps for term in swap.new]
    return Rewording(before, after, english, old, new, swaps, _without(went, came), _without(came, went))


def _swaps(old: Sequence[Term], new: Sequence[Term]) -> list[Swap]:
    found = gaps([term.key for term in old], [term.key for term in new])
    return [Swap(old[gap.old.start : gap.old.stop], new[gap.new.start : gap.new.stop]) for gap in found]


def _same_thing(swap: Swap, old: Sequence[Term]) -> bool:
    if not swap.old and len(swap.new) == 1 and swap.new[0].sort == "name":  # an abbreviation put beside its long form
        return len(swap.new[0].key) > 2 and swap.new[0].key in _initials(old)
    return respelled(*swap) or _abbreviates(swap.old, swap.new) or _abbreviates(swap.new, swap.old)


def _abbreviates(short: Sequence[Term], long: Sequence[Term]) -> bool:
    single = len(short) == 1 and short[0].sort == "name"
    return single and len(long) in _SPELLED_OUT_WORDS and short[0].key == _initials(long)


def _initials(terms: Sequence[Term]) -> str:
    return "".join(term.key[:1] for term in terms)


def _without(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    spare = Counter(term.key for term in others)
    left = []
    for term in terms:
        spare[term.key] -= 1
        if spare[term.key] < 0:
            left.append(term)
    return left
