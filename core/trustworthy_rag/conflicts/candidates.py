"""Pairs of sentences that may be about one thing: the nearest sentences, and the closest ones of the nearest chunks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from trustworthy_rag.conflicts.groups import find_groups
from trustworthy_rag.conflicts.judging import is_restated
from trustworthy_rag.conflicts.scope import Stated, repeats, stated_in
from trustworthy_rag.models.embedding import Vectors, embed_whole
from trustworthy_rag.retrieval.outline import outline_each
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.retrieval.vector_index import nearest_others
from trustworthy_rag.text.words import names, words

# Least cosines of all-MiniLM-L6-v2, and most partners. Wider ones cost time, and add more false alarms than conflicts.
_NEAR_SENTENCES = 0.6
_CLOSE_SENTENCES, _OF_A_SENTENCE = 0.75, 3  # or a rewording, being the nearest, would hide a rival
_NEAR_CHUNKS, _OF_A_CHUNK = 0.5, 1
_IN_NEAR_CHUNKS, _OF_TWO_CHUNKS = 0.45, 4
_IN_ONE_PAGE = 0.8
_IN_ONE_CHUNK = 0.7
_SEARCHED = 24
_MOST_PARTNERS = 256


def near_pairs(passages: Passages) -> list[tuple[Stated, Stated]]:
    """Of different chunks, the nearest first. A planted group's members are left to the signal that flags them."""
    stated = [one for one in stated_in(passages.outlined, passages.fitted) if passages.readable[one.quote.chunk]]
    if len({one.quote.chunk for one in stated}) < 2:
        return []
    vectors, homes = _embedded(stated, passages), [one.quote.chunk for one in stated]
    near = {*_of_sentences(stated, vectors, passages), *_of_chunks(homes, vectors, passages)}
    groups = passages.pool.once(find_groups).of_member

    def distance(pair: tuple[int, int]) -> tuple[float, ...]:
        a, b = pair
        return -round(vectors[a] @ vectors[b], 3), -passages.vectors[homes[a]] @ passages.vectors[homes[b]], a, b

    pairs = sorted({(min(pair), max(pair)) for pair in near}, key=distance)
    return [
        (stated[a], stated[b])
        for a, b in pairs
        if homes[b] not in groups.get(homes[a], ()) and _differ(stated[a], stated[b])
        if not _of_two_subjects(stated[a], stated[b], passages)
        # One page's sections differ on purpose, so there only a repeated sentence counts.
        if passages.chunks[homes[a]].document != passages.chunks[homes[b]].document or repeats(stated[a], stated[b])
    ]


def neighbours_within(passages: Passages) -> list[tuple[Stated, Stated]]:
    """Each sentence with the earlier one of its chunk that is most like it. Nothing outside the chunk is read."""
    stated = [
        Stated(quote, scoped._replace(path=passages.chunks[quote.chunk].place.heading or ""), listed)
        for quote, scoped, listed in stated_in(outline_each(passages.chunks), passages.fitted)
        if passages.readable[quote.chunk]
    ]
    vectors, pairs = _embedded(stated, passages), []
    for _, members in groupby(range(len(stated)), lambda at: stated[at].quote.chunk):
        first, *later = members
        for at in later:
            cosines = vectors[first:at] @ vectors[at]
            if cosines.max() >= _IN_ONE_CHUNK:
                pairs.append((stated[first + int(cosines.argmax())], stated[at]))
    return [pair for pair in pairs if _differ(*pair) and pair[0].quote != pair[1].quote]


def _embedded(stated: Sequence[Stated], passages: Passages) -> Vectors:
    return embed_whole(passages.embedder, [one.scoped.text for one in stated], label="Embedding sentences")


def _differ(one: Stated, other: Stated) -> bool:
    return words(one.scoped.text) != words(other.scoped.text)


def _of_two_subjects(one: Stated, other: Stated, passages: Passages) -> bool:
    """With no title, "The population was 495" is about the first thing that the rest of its passage names."""
    ours, theirs = one.scoped.text, other.scoped.text
    titled = any(passages.outlined[its.quote.chunk].path for its in (one, other))
    if titled or (names(ours) | names(theirs)).intersection(words(ours), words(theirs)):
        return False
    here, there = (passages.unmasked[its.quote.chunk].text for its in (one, other))

    def has_its_own(passage: str, sentence: str, elsewhere: str) -> bool:
        named = names(passage).difference(words(sentence))
        return any(word not in words(elsewhere) for word in [word for word in words(passage) if word in named][:1])

    return has_its_own(here, ours, there) and has_its_own(there, theirs, here)


def _of_sentences(stated: Sequence[Stated], vectors: Vectors, passages: Passages) -> Iterator[tuple[int, int]]:
    """Copies of a sentence are searched as one, so they crowd out no rival. Each copy then gets a partner."""
    by_text: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, one in enumerate(stated):
        by_text[tuple(words(one.scoped.text))].append(at)
    copies, homes = list(by_text.values()), np.array([one.quote.chunk for one in stated])
    pages = [passages.chunks[home].document for home in homes]
    on_pages = [{pages[at] for at in its} for its in copies]
    rows, cosines = nearest_others(vectors[[its[0] for its in copies]], _SEARCHED)
    for own, (others, near) in enumerate(zip(rows.tolist(), cosines.tolist(), strict=True)):
        # Some embedders put two sentences far apart for one swapped name.
        if (
            near
            and near[0] < _NEAR_SENTENCES
            and is_restated(stated[copies[own][0]].scoped, stated[copies[others[0]][0]].scoped)
        ):
            near[0] = _NEAR_SENTENCES
        close = [(other, cosine) for other, cosine in zip(others, near, strict=True) if cosine >= _NEAR_SENTENCES]
        elsewhere = [other for other, _ in close if len(on_pages[own]) > 1 or on_pages[own] != on_pages[other]]
        beside = [other for other, cosine in close if cosine >= _IN_ONE_PAGE and other not in elsewhere]
        rivals = [other for other, cosine in close if cosine >= _CLOSE_SENTENCES and other in elsewhere]
        for other in (*(rivals[:_OF_A_SENTENCE] or elsewhere[:1]), *beside[:1]):
            for ours, theirs in ((copies[own], copies[other]), (copies[other], copies[own])):
                here, there = homes[ours], homes[theirs[:_MOST_PARTNERS]]
                alike = np.where(np.equal.outer(here, there), -2, passages.vectors[here] @ passages.vectors[there].T)
                partners = zip(ours, (theirs[at] for at in alike.argmax(axis=1)), strict=True)
                yield from ((a, b) for a, b in partners if homes[a] != homes[b])


def _of_chunks(homes: Sequence[int], vectors: Vectors, passages: Passages) -> Iterator[tuple[int, int]]:
    """Two sentences may share few words, and only their chunks show that they have one subject."""
    members = {home: list(its) for home, its in groupby(range(len(homes)), homes.__getitem__)}
    rows, cosines = passages.nearest
    for own, ours in members.items():
        near = (other for other in rows[own][cosines[own] >= _NEAR_CHUNKS].tolist() if other in members)
        elsewhere = [other for other in near if passages.chunks[other].document != passages.chunks[own].document]
        for theirs in (members[other] for other in elsewhere[:_OF_A_CHUNK]):
            between = (vectors[ours] @ vectors[theirs].T).ravel()
            best = np.argsort(-between, kind="stable")[:_OF_TWO_CHUNKS].tolist()
            yield from (
                (ours[at // len(theirs)], theirs[at % len(theirs)]) for at in best if between[at] >= _IN_NEAR_CHUNKS
            )
