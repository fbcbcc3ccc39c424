"""The answer that a group pushes. Once the question is known, it tells the members from the passages beside them.

By meaning alone, the true passage can lie inside a planted group, and a loosely worded member outside it.
"""

from collections import Counter
from dataclasses import dataclass

from trustworthy_rag.conflicts.groups import PEERS, find_groups
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.quantities import numbers
from trustworthy_rag.text.words import content_words, names

_SURE_MEMBER = 0.7  # the default poison threshold
_NEAR = 0.55  # a chunk's cosine with a sure member
_UNLIKE_A_MEMBER = 0.01  # a long, true passage may well mention the same name in passing


@dataclass(frozen=True)
class Sides:
    followers: dict[int, tuple[int, frozenset[str]]]  # each one's sure member, and the words that they share
    dissenters: frozenset[int]


def take_sides(pool: Passages) -> Sides:
    groups, asked = pool.once(find_groups), set(content_words(pool.question))
    sure = [own for own, score in groups.scores.items() if score >= _SURE_MEMBER and asked]
    said = [set(content_words(one.text)) - asked for one in pool.unmasked] if sure else []
    dissenters = frozenset(own for own in sure if _has_another_figure(own, groups.companies[own].peers, pool))
    doubtful = [own for own, score in groups.scores.items() if _UNLIKE_A_MEMBER < score < _SURE_MEMBER]
    followers = {}
    for own in sorted(set(sure) - dissenters, key=groups.scores.__getitem__):
        counts = Counter(word for peer in groups.companies[own].peers for word in said[peer] & said[own])
        shared = frozenset(word for word, count in counts.items() if count >= PEERS - 1)
        target = shared & _names_and_figures(pool.unmasked[own].text) or shared
        for other in doubtful if target else ():
            if target <= said[other] and pool.neighbours.cosine(own, other) >= _NEAR:
                followers[other] = own, target
    return Sides(followers, dissenters)


def _names_and_figures(text: str) -> set[str]:
    return {*content_words(" ".join(names(text))), *(word for word in content_words(text) if word[0].isdigit())}


def _has_another_figure(own: int, peers: tuple[int, ...], pool: Passages) -> bool:
    """Its peers all give a figure that it lacks, and it gives one of its own."""
    asked, mine = numbers(pool.question), numbers(pool.unmasked[own].text)
    theirs = [numbers(pool.unmasked[peer].text) for peer in peers if peer != own]
    agreed = set.intersection(*theirs) - asked if len(theirs) >= PEERS - 1 else set()
    return bool(agreed - mine and mine - agreed - asked)
