"""Pairs of sentences that may be about one thing: the nearest sentences, and the closest ones of the nearest chunks."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.conflicts.groups import find_groups
from trustworthy_rag.conflicts.judging import is_restated
from trustworthy_rag.conflicts.scope import Stated, repeats, stated_in
from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.memo import Task
from trustworthy_rag.models.embedding import Vectors, embed_whole
from trustworthy_rag.retrieval.neighbour_index import KEY, Slots
from trustworthy_rag.retrieval.neighbours import Neighbours
from trustworthy_rag.retrieval.outline import Outlined, outline, outline_each
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.prose import is_prose
from trustworthy_rag.text.words import STOP_WORDS, names, words

# Least cosines of all-MiniLM-L6-v2, and most partners. Wider ones cost time, and add more false alarms than conflicts.
# In a large base nearly every text has some partner this near, so a loose pair must be each other's nearest.
_NEAR_SENTENCES, _AS_NEAR = 0.6, 0.005
_CLOSE_SENTENCES, _OF_A_SENTENCE = 0.75, 3  # or a rewording, being the nearest, would hide a rival
_NEARLY_A_COPY = 0.95  # nor does one of these keep a loose pair from being each other's nearest
_NEAR_CHUNKS = 0.5
_IN_NEAR_CHUNKS, _OF_TWO_CHUNKS = 0.45, 4
_IN_ONE_PAGE = 0.8
_IN_ONE_CHUNK = 0.7
_TELLS = re.compile(r"[.!。%]$|[$€£]|(?<!\S)\d[\d.,]* [^\W\d_]{3,}$")  # a full stop, or an amount
_MOST_PARTNERS = 256
_PAIRS_A_STEP = 2048


class _Sentence(NamedTuple):
    stated: Stated
    wording: str  # a hash of its words
    worded: bool


_InChunk = tuple[bool, list[_Sentence]]  # whether it has a title, and its sentences


@dataclass(frozen=True)
class _Sentences:
    """Of the chunks that can be read."""

    stated: Sequence[Stated]
    homes: Slots  # each one's chunk
    wording: Slots  # copies have one number, in the order of their first appearance
    worded: NDArray[np.bool_]
    titled: list[bool]  # of each chunk


def near_pairs(passages: Passages) -> Sequence[tuple[Stated, Stated]]:
    """Of different chunks, the nearest first. A planted group's members are left to the signal that flags them."""
    found, pages = _sentences(passages), passages.pages
    stated, homes, titled = found.stated, found.homes, found.titled
    if not len(homes) or homes[0] == homes[-1]:
        return []
    groups = passages.pool.once(find_groups).of_member

    def counts(a: int, b: int) -> bool:
        here, there = int(homes[a]), int(homes[b])
        return (
            (here not in groups or groups[here] is not groups.get(there))
            and (titled[here] or titled[there] or not _of_two_subjects(stated[a], stated[b], passages))
            # One page's sections differ on purpose, so there only a repeated sentence counts.
            and (pages[here] != pages[there] or repeats(stated[a], stated[b]))
        )

    pairs = _nearest_first(found, passages)
    kept = pairs[np.fromiter(starmap(counts, pairs), bool)]
    return Mapped(lambda at: (stated[kept[at, 0]], stated[kept[at, 1]]), range(len(kept)))


def _nearest_first(found: _Sentences, passages: Passages) -> Slots:
    """Copies of a sentence are searched as one, so they crowd out no rival."""
    homes, wording, pages = found.homes, found.wording, passages.pages
    firsts = np.unique(wording, return_index=True)[1]
    texts = Mapped(lambda at: found.stated[firsts[at]].scoped.text, range(len(firsts)))
    sentences = passages.neighbours_of("sentences", texts)
    chosen = _rivals(texts, sentences, wording, found.worded[firsts], pages[homes])
    steps = [*_among_copies(chosen, wording, homes, passages), *_of_chunks(wording, homes, pages, sentences, passages)]
    pairs = np.unique(np.sort(np.concatenate([np.zeros((0, 2), int), *steps]), axis=1), axis=0)
    pairs = pairs[wording[pairs[:, 0]] != wording[pairs[:, 1]]]
    near = _cosines(sentences.vectors, wording[pairs]).round(3)
    return np.asarray(pairs[np.lexsort((-_cosines(passages.neighbours.vectors, homes[pairs]), -near))])


def _sentences(passages: Passages) -> _Sentences:
    if passages.index_folder:
        borders = [*np.flatnonzero(np.diff(passages.pages, prepend=-1)).tolist(), len(passages.chunks)]
        documents = Mapped(lambda run: list(passages.chunks[slice(*run)]), list(pairwise(borders)))
        chunks = chain.from_iterable(_IN_DOCUMENTS(documents, passages))
    else:
        chunks = chain(_in_chunks(passages.outlined, passages))
    stated, titled, counts, wordings, worded = Spool(Stated), [], [], bytearray(), bytearray()
    for at, (has_title, its) in enumerate(chunks):
        read = its if passages.readable[at] else []
        stated.extend(Stated(Quote(at, one.quote.span), one.scoped, one.entry) for one, _, _ in read)
        wordings += bytes.fromhex("".join(one.wording for one in read))
        worded.extend(one.worded for one in read)
        titled.append(has_title)
        counts.append(len(read))
    _, firsts, which = np.unique(np.frombuffer(wordings, KEY), return_index=True, return_inverse=True)
    homes = np.arange(len(counts)).repeat(counts)
    return _Sentences(stated, homes, firsts.argsort().argsort()[which], np.frombuffer(worded, bool), titled)


def _in_chunks(outlined: Sequence[Outlined], passages: Passages) -> list[_InChunk]:
    def described(stated: Stated) -> _Sentence:
        said = words(text := stated.scoped.text)
        # A bare name or entry, such as "Model X200", is not worded. Catalogues hold those by the hundred, all alike.
        worded = bool(_TELLS.search(text)) or not STOP_WORDS.isdisjoint(said) or is_prose(text)
        return _Sentence(stated, hashlib.blake2s(" ".join(said).encode(), digest_size=KEY.itemsize).hexdigest(), worded)

    return [(bool(one.path), list(map(described, stated_in([one], passages.fitted)))) for one in outlined]


def _in_documents(documents: Sequence[list[Chunk]], passages: Passages) -> list[list[_InChunk]]:
    return [_in_chunks(outline(chunks), passages) for chunks in documents]


def _restated(pairs: Sequence[tuple[str, str]], _: None) -> list[bool]:
    return [is_restated(*pair) for pair in pairs]


_IN_DOCUMENTS = Task(_in_documents, "Finding sentences", "documents", 32)
_RESTATED = Task(_restated, "Comparing sentences", "pairs", 2048)


def neighbours_within(passages: Passages) -> list[tuple[Stated, Stated]]:
    """Each sentence with the earlier one of its chunk that is most like it. Nothing outside the chunk is read."""
    stated = [
        Stated(quote, scoped._replace(path=passages.chunks[quote.chunk].place.heading or ""), entry)
        for quote, scoped, entry in stated_in(outline_each(passages.chunks), passages.fitted)
        if passages.readable[quote.chunk]
    ]
    vectors = embed_whole(passages.embedder, [one.scoped.text for one in stated], label="Embedding sentences")
    pairs = []
    for _, members in groupby(range(len(stated)), lambda at: stated[at].quote.chunk):
        first, *later = members
        for at in later:
            cosines = vectors[first:at] @ vectors[at]
            if cosines.max() >= _IN_ONE_CHUNK:
                pairs.append((stated[first + int(cosines.argmax())], stated[at]))
    return [pair for pair in pairs if _differ(*pair) and pair[0].quote != pair[1].quote]


def _differ(one: Stated, other: Stated) -> bool:
    return words(one.scoped.text) != words(other.scoped.text)


def _of_two_subjects(one: Stated, other: Stated, passages: Passages) -> bool:
    """With no title, "The population was 495" is about the first thing that the rest of its passage names."""
    ours, theirs = one.scoped.text, other.scoped.text
    if (names(ours) | names(theirs)).intersection(words(ours), words(theirs)):
        return False
    here, there = (passages.unmasked[its.quote.chunk].text for its in (one, other))

    def has_its_own(passage: str, sentence: str, elsewhere: str) -> bool:
        named = names(passage).difference(words(sentence))
        return any(word not in words(elsewhere) for word in [word for word in words(passage) if word in named][:1])

    return has_its_own(here, ours, there) and has_its_own(there, theirs, here)


def _cosines(vectors: Callable[[Slots], Vectors], pairs: Slots) -> Vectors:
    steps = np.array_split(pairs, len(pairs) // _PAIRS_A_STEP + 1)
    return np.concatenate([np.einsum("ij,ij->i", vectors(some[:, 0]), vectors(some[:, 1])) for some in steps])


def _rivals(
    texts: Sequence[str], sentences: Neighbours, wording: Slots, worded: NDArray[np.bool_], pages: Slots
) -> Slots:
    """Pairs of wordings: each with its nearest on other pages, and with a very near one on its own."""
    page = np.zeros(len(texts), np.int32)
    page[wording] = pages
    several = wording[page[wording] != pages]
    page[several] = -1 - several  # so that it is apart from all others
    rows, cosines = sentences.rows, sentences.cosines
    apart, both_worded = page[rows] != page[:, None], worded[rows] & worded[:, None]
    chosen = _mutual(apart & (cosines >= _NEAR_SENTENCES), rows, cosines)
    chosen |= _mutual(apart & both_worded & (cosines >= _NEAR_SENTENCES) & (cosines < _NEARLY_A_COPY), rows, cosines)
    chosen |= _first(apart & both_worded & (cosines >= _CLOSE_SENTENCES), _OF_A_SENTENCE)
    chosen |= _first(~apart & both_worded & (cosines >= _IN_ONE_PAGE), 1)
    # Some embedders put two sentences far apart for one swapped name.
    far = np.flatnonzero((apart & both_worded & ~chosen)[:, :1])
    pairs = Mapped(lambda at: (texts[far[at]], texts[rows[far[at], 0]]), range(len(far)))
    chosen[far, :1] = np.fromiter(_RESTATED(pairs, None), bool)[:, None]
    own, rank = np.nonzero(chosen)
    return np.unique(np.sort(np.column_stack([own, rows[own, rank]]), axis=1), axis=0)


def _mutual(marked: NDArray[np.bool_], rows: Slots, cosines: Vectors) -> NDArray[np.bool_]:
    """Each row's first mark, unless that neighbour has a nearer one of its own."""
    nearest = cosines.max(axis=1, where=marked, initial=-1)
    return np.asarray(_first(marked, 1) & (cosines >= nearest[rows] - _AS_NEAR))


def _first(marked: NDArray[np.bool_], most: int) -> NDArray[np.bool_]:
    """So many of each row's marks."""
    return np.asarray(marked & (marked.cumsum(axis=1, dtype=np.int8) <= most))


def _among_copies(chosen: Slots, wording: Slots, homes: Slots, passages: Passages) -> Iterator[Slots]:
    """Pairs of sentences. Each copy of a wording gets that copy of the other whose chunk is most like its own."""
    members, counts = wording.argsort(kind="stable"), np.bincount(wording)
    starts, single = counts.cumsum() - counts, (counts[chosen] == 1).all(axis=1)
    found, vectors = [members[starts[chosen[single]]]], passages.neighbours.vectors
    for both in chosen[~single].tolist():
        copies = [members[starts[one] : starts[one] + counts[one]] for one in both]
        for ours, theirs in (copies, copies[::-1]):
            here, there = homes[ours], homes[theirs[:_MOST_PARTNERS]]
            alike = np.where(np.equal.outer(here, there), -2, vectors(here) @ vectors(there).T)
            found.append(np.column_stack([ours, theirs[alike.argmax(axis=1)]]))
    return (pairs[homes[pairs[:, 0]] != homes[pairs[:, 1]]] for pairs in found)


def _of_chunks(
    wording: Slots, homes: Slots, pages: Slots, sentences: Neighbours, passages: Passages
) -> Iterator[Slots]:
    """Two sentences may share few words, and only their chunks show that they have one subject."""
    (rows, cosines), counts = passages.nearest, np.bincount(homes, minlength=len(pages))
    near = (cosines >= _NEAR_CHUNKS) & (counts > 0)[rows] & (counts > 0)[:, None] & (pages[rows] != pages[:, None])
    own, rank = np.nonzero(_mutual(near, rows, cosines))
    chunks, starts = np.column_stack([own, rows[own, rank]]), counts.cumsum() - counts
    sizes = counts[chunks].prod(axis=1)
    for some in np.split(chunks, np.flatnonzero(np.diff(sizes.cumsum() // _PAIRS_A_STEP)) + 1):
        # Every sentence of the one with every sentence of the other.
        size = counts[some].prod(axis=1)
        which = np.arange(len(some)).repeat(size)
        nth = np.arange(len(which)) - (size.cumsum() - size)[which]
        pairs = starts[some[which]] + np.column_stack(np.divmod(nth, counts[some[which, 1]]))
        between = _cosines(sentences.vectors, wording[pairs])
        best = np.lexsort((-between, which))[nth < _OF_TWO_CHUNKS]
        yield pairs[best[between[best] >= _IN_NEAR_CHUNKS]]
