"""Several passages that reword one claim, to fill the retrieved list with it. After RAGSieve (arXiv 2608.13010).

Honest pages on a topic either copy each other or say different things. Planted ones are unusually close in
meaning for their neighbourhood, differ in wording, and all keep the words that carry the claim.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from math import log1p
from statistics import fmean

import numpy as np

from trustworthy_rag.memo import Task
from trustworthy_rag.models import fitted
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.near_duplicates import is_copy, shared_wording
from trustworthy_rag.text.prose import unnumbered
from trustworthy_rag.text.words import content_set

PEERS = 4
FLOOR_RANK = 16  # this neighbour's cosine is how close texts lie here anyway
_FEWEST_FOR_A_FLOOR = 8
# Among a few retrieved passages there is no neighbourhood to see. They are close by choice, so assume a dense one.
_ASSUMED_FLOOR = 0.55
_NO_PEER = 0.3
_CANDIDATE = 0.5  # below this cosine with its second neighbour, a chunk is in no group
_WORTH_TELLING, _MEMBER = 0.005, 0.5
_LONGEST_LABEL = 20  # words
_SENTENCE_END = re.compile(r"[.!]\W{0,3}(?:\s|$)|。")


@dataclass(frozen=True)
class Company:
    peers: tuple[int, ...]
    shared: frozenset[str]  # content words that the chunk has, and nearly all its peers too
    features: dict[str, float]


def companies(passages: Passages) -> Iterator[tuple[int, Company]]:
    """Of the chunks that have close neighbours at all."""
    if len(passages.chunks) <= 2:
        return iter(())
    rows, cosines = passages.nearest
    close = np.flatnonzero(cosines[:, 1] >= _CANDIDATE).tolist()
    found = zip(close, _COMPANIES(close, passages), strict=True)
    return ((own, replace(one, peers=tuple(rows[own, list(one.peers)].tolist()))) for own, one in found if one)


def _companies(numbers: Sequence[int], passages: Passages) -> list[Company | None]:
    """Here a peer is its rank among the neighbours, which outlasts an edit elsewhere."""
    (rows, cosines), text = passages.nearest, cache(passages.texts.__getitem__)
    found: list[Company | None] = []
    for own in numbers:
        peers: dict[int, int] = {}
        for rank, other in enumerate(rows[own].tolist()):
            if len(peers) < PEERS and not any(is_copy(text(other), text(one)) for one in (own, *peers)):
                peers[other] = rank
        if len(peers) < 2 or not _says_something(text(own)):
            found.append(None)
            continue
        floor = cosines[own, :FLOOR_RANK][-1] if rows.shape[1] >= _FEWEST_FOR_A_FLOOR else _ASSUMED_FLOOR
        found.append(replace(_company(own, list(peers), float(floor), text, passages), peers=tuple(peers.values())))
    return found


def _neighbourhood(own: int, passages: Passages) -> object:
    rows, cosines = passages.nearest
    beside = (passages.pages[rows[own]] == passages.pages[own]).tobytes()
    return (passages.keys[own] + passages.keys[rows[own]].tobytes() + cosines[own].tobytes() + beside).hex()


_COMPANIES = Task(_companies, "Looking for groups", "chunks", 512, _neighbourhood, remote=False)


def _says_something(text: str) -> bool:
    """Headings and front matter look alike on every page that follows a template, and push no claim."""
    return len(text.split()) > _LONGEST_LABEL or bool(_SENTENCE_END.search(unnumbered(text)))


def _company(own: int, peers: list[int], floor: float, text: Callable[[int], str], passages: Passages) -> Company:
    vectors, pages = passages.neighbours.vectors(np.array([own, *peers])), passages.pages
    close = [*(vectors[1:] @ vectors[0]).tolist(), *[_NO_PEER] * (PEERS - len(peers))]
    among = ((vectors[1:] @ vectors[1:].T).sum() - len(peers)) / (len(peers) * (len(peers) - 1))
    mine = content_set(text(own))
    counts = Counter(word for peer in peers for word in content_set(text(peer)))
    common = {word for word, count in counts.items() if count >= PEERS - 1}
    shared = mine & common
    features = {f"cosine_{rank}": cosine for rank, cosine in enumerate(close, 1)} | {
        "floor": floor,
        "peers_among_themselves": float(among),
        "shared_words": log1p(len(shared)),
        "share_of_own_words": len(shared) / max(len(mine), 1),
        # The true passage beside a planted group is as close to it, but lacks the word that is the lie.
        "common_words_lacked": log1p(sum(counts[word] == len(peers) for word in common - mine)),
        "shared_wording": fmean(shared_wording(text(own), text(peer)) for peer in peers),
        "same_document": float((pages[peers] == pages[own]).mean()),
    }
    return Company(tuple(peers), frozenset(shared), features)


@dataclass(frozen=True)
class Groups:
    companies: dict[int, Company]  # of the chunks that look at all like a member
    scores: dict[int, float]  # how much each of those does
    of_member: dict[int, list[int]]  # each member's whole group


def find_groups(passages: Passages) -> Groups:
    found, scores, waiting = {}, {}, companies(passages)
    while some := list(islice(waiting, _COMPANIES.size)):
        model = fitted.stored("coordinated")[passages.embedder.name]
        chances = fitted.chances(model, fitted.columns([one.features for _, one in some]))
        for (own, company), chance in zip(some, chances.tolist(), strict=True):
            if chance >= _WORTH_TELLING:
                found[own], scores[own] = replace(company, features={}), chance
    members = {own: found[own].peers for own, score in scores.items() if score >= _MEMBER}
    return Groups(found, scores, _groups(members, len(passages.chunks)))


def _groups(members: dict[int, tuple[int, ...]], size: int) -> dict[int, list[int]]:
    """Each member's whole group."""
    links = np.array([(own, peer) for own, peers in members.items() for peer in peers if peer in members], int)
    if not len(links):
        return {}

    from scipy.sparse import coo_array  # slow to import, and the first page needs none of it
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(coo_array((np.ones(len(links)), links.T), (size, size)), directed=False)
    groups: dict[int, list[int]] = {}
    for own in members:
        groups.setdefault(labels[own], []).append(own)
    return {own: group for group in groups.values() if len(group) > 1 for own in group}
