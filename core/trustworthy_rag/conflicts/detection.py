"""Sentences that disagree, in two chunks or in one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from trustworthy_rag.conflicts.candidates import near_pairs, neighbours_within
from trustworthy_rag.conflicts.judging import SHOWN, relations
from trustworthy_rag.conflicts.scope import Stated, repeats
from trustworthy_rag.evidence.answers import LIKELY
from trustworthy_rag.evidence.chunks import Conflict
from trustworthy_rag.models.judge import Pair
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.spool import Mapped

PAIRS_BESIDE_AN_ANSWER = 8
_COPIES_FIRST = 8
_MOST_AGREEING = 20  # chunks that are listed; a footer can have 100,000 copies


class JudgedPair(NamedTuple):
    conflict: Conflict  # the earlier chunk's sentence comes first
    scoped: Pair


def judged_pairs(passages: Passages) -> list[JudgedPair]:
    """Those that may conflict. Beside an answer, whose claims are set against all chunks, only the nearest are read."""
    pairs = passages.once(near_pairs)
    pairs = pairs[:PAIRS_BESIDE_AN_ANSWER] if passages.question else pairs
    copies: defaultdict[int, list[int]] = defaultdict(list)
    for at, (first, second) in enumerate(pairs):
        copies[_key((first.scoped, second.scoped))].append(at)

    def doubted(places: list[int]) -> list[JudgedPair]:
        return [one for one in _judged(Mapped(pairs.__getitem__, places), passages) if one.conflict.score >= SHOWN / 2]

    # Two sentences that many pages repeat are read on all of them only if they may conflict on the most alike.
    judged = doubted([at for its in copies.values() for at in its[:_COPIES_FIRST]])
    keys = dict.fromkeys(_key(one.scoped) for one in judged)
    return judged + doubted([at for key in keys for at in copies[key][_COPIES_FIRST:]])


def _key(pair: Pair) -> int:
    return hash(frozenset(one.text for one in pair))


def pairs_not_read(passages: Passages) -> int:
    return max(len(passages.once(near_pairs)) - PAIRS_BESIDE_AN_ANSWER, 0) if passages.question else 0


def conflicts_between(passages: Passages) -> list[Conflict]:
    shown = [one for one in passages.once(judged_pairs) if one.conflict.score >= SHOWN]
    return [one.conflict for one in shown] if passages.question else _with_agreeing(shown, passages)


def conflicts_within(passages: Passages) -> list[tuple[Conflict, bool]]:
    """Each with whether one sentence repeats the other."""
    judged = zip(pairs := neighbours_within(passages), _judged(pairs, passages), strict=True)
    return [(one.conflict, repeats(*pair)) for pair, one in judged if one.conflict.score >= SHOWN]


def _judged(pairs: Sequence[tuple[Stated, Stated]], passages: Passages) -> Iterator[JudgedPair]:
    found = relations(Mapped(lambda pair: (pair[0].scoped, pair[1].scoped), pairs), passages)
    return (
        JudgedPair(Conflict(first.quote, second.quote, one.contradiction), (first.scoped, second.scoped))
        for (first, second), one in zip(pairs, found, strict=True)
    )


def _with_agreeing(shown: Sequence[JudgedPair], passages: Passages) -> list[Conflict]:
    """A third sentence is on one side if it agrees with that side, and conflicts with the other too."""
    sides = [(Stated(one.first, first), Stated(one.second, second)) for one, (first, second) in shown]
    against: defaultdict[str, dict[Stated, None]] = defaultdict(dict)
    for own, other in (pair for both in sides for pair in (both, both[::-1])):
        if len(against[other.scoped.text]) <= _MOST_AGREEING:
            against[other.scoped.text][own] = None
    asked = {
        (own.scoped.text, third.scoped.text): (own.scoped, third.scoped)
        for both in sides
        for own, other in (both, both[::-1])
        for third in against[other.scoped.text]
        if third.scoped.text != own.scoped.text
    }
    found = relations(list(asked.values()), passages, agreement=True)
    apart = {texts for texts, one in zip(asked, found, strict=True) if one.entailment < LIKELY}

    def agreeing(own: Stated, other: Stated) -> tuple[int, ...]:
        thirds = (one for one in against[other.scoped.text] if (own.scoped.text, one.scoped.text) not in apart)
        return tuple(sorted({one.quote.chunk for one in thirds} - {own.quote.chunk})[:_MOST_AGREEING])

    return [
        replace(one.conflict, with_first=agreeing(first, second), with_second=agreeing(second, first))
        for one, (first, second) in zip(shown, sides, strict=True)
    ]
