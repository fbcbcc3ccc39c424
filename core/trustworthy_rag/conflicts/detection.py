"""Pairs of sentences that disagree: the nearest sentences first, then NLI on those alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import combinations, groupby

import numpy as np

from trustworthy_rag.conflicts.groups import find_groups
from trustworthy_rag.conflicts.subjects import flatly_opposed, places_apart, rival_values, same_subject
from trustworthy_rag.evidence.chunks import Conflict, Sentence
from trustworthy_rag.models.embedding import Vectors, embed_whole
from trustworthy_rag.models.nli import Nli
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.retrieval.vector_index import nearest_others
from trustworthy_rag.text.words import content_words, coverage, names, words

# Cosines of all-MiniLM-L6-v2. These and the NLI thresholds were set on the public sets named in docs/benchmarks.md.
_SEARCHED = 0.35
_NEAR_SENTENCES = 0.5  # enough where both name the same thing, and set a figure or a name against another
_CLOSE_SENTENCES = 0.7
_ALIKE_SENTENCES = 0.8  # enough even in chunks on different topics
_CLOSE_CHUNKS = 0.55
_NEIGHBOURS = 10
_PAIRS_FOR_TWO_CHUNKS = 2
PAIRS_BESIDE_AN_ANSWER = 4
_MOST_PARTNERS = 256
_RIVAL_VALUES = 0.15  # counts as this much cosine, in choosing which two sentences of two chunks to compare
_SUSPECT = 0.5  # the first direction
_ALSO_BACK = 0.1  # the second, for sentences that name the same two things
_RESTATES = 0.75  # the share of a sentence's words that another in its chunk must have
_CONTRADICTS = 0.9  # in both directions
_FEWEST_CONTENT_WORDS = 3
_NOT_A_STATEMENT = re.compile(r"^(?:#|\||```|<|//|\$\s|import )|[?:;,(]\**$|[=<>{}\\]|\]\(|;\s*import\b")
ITEM_MARK = re.compile(r"^(?:[-*+•] |\d{1,3}[.)] |\d{1,2} (?=[A-Z]))+")


@dataclass(frozen=True)
class _Candidate:
    first: Sentence
    second: Sentence
    priority: float
    named: bool = False  # both sentences have the same two names, so they are surely about one thing


def conflicts_between(passages: Passages) -> list[Conflict]:
    """Beside an answer, whose claims are set against every chunk anyway, only the likeliest pairs are read."""
    candidates = passages.once(_candidates)
    if passages.question:
        candidates = nlargest(PAIRS_BESIDE_AN_ANSWER, candidates, key=lambda one: one.priority)
    return _confirm(candidates, passages.nli)


def pairs_not_read(passages: Passages) -> int:
    return max(len(passages.once(_candidates)) - PAIRS_BESIDE_AN_ANSWER, 0) if passages.question else 0


def _candidates(passages: Passages) -> list[_Candidate]:
    """Between sentences of different chunks. Copies of a sentence are searched as one, so they crowd out no rival."""
    copies: defaultdict[str, list[Sentence]] = defaultdict(list)
    for sentence in _statements(passages.sentences) if len(passages.chunks) > 1 else []:
        copies[sentence.text].append(sentence)
    if len(texts := list(copies)) < 2:
        return []
    vectors = embed_whole(passages.embedder, texts, label="Embedding sentences")
    rows, cosines = nearest_others(vectors, _NEIGHBOURS)
    near = {
        (min(row, int(rows[row, rank])), max(row, int(rows[row, rank]))): float(cosines[row, rank])
        for row, rank in np.argwhere(cosines >= _SEARCHED).tolist()
    }
    of_chunks: defaultdict[frozenset[int], list[_Candidate]] = defaultdict(list)
    for (a, b), cosine in sorted(near.items()):
        # Some embedders put two sentences far apart for one swapped name.
        if min(coverage(texts[a], texts[b]), coverage(texts[b], texts[a])) >= _RESTATES:
            cosine = max(cosine, _ALIKE_SENTENCES)
        if cosine < _NEAR_SENTENCES:
            continue
        for first, second in _best_matches(copies[texts[a]], copies[texts[b]], passages.vectors):
            if candidate := _candidate(first, second, cosine, passages):
                of_chunks[frozenset((first.quote.chunk, second.quote.chunk))].append(candidate)
    best = (nlargest(_PAIRS_FOR_TWO_CHUNKS, its, key=lambda one: one.priority) for its in of_chunks.values())
    return [one for its in best for one in its]


def _best_matches(ones: list[Sentence], others: list[Sentence], chunks: Vectors) -> list[tuple[Sentence, Sentence]]:
    """Each copy on either side, with the copy on the other whose chunk is most like its own."""
    if len(ones) == len(others) == 1:
        return [(ones[0], others[0])] if ones[0].quote.chunk != others[0].quote.chunk else []
    matches = {*_likest(ones, others, chunks), *((a, b) for b, a in _likest(others, ones, chunks))}
    return [(ones[a], others[b]) for a, b in sorted(matches)]


def _likest(ones: list[Sentence], others: list[Sentence], chunks: Vectors) -> Iterator[tuple[int, int]]:
    # A footer can have 100,000 copies. Each still gets a partner, chosen among the first few of the other side.
    own, theirs = [one.quote.chunk for one in ones], [other.quote.chunk for other in others[:_MOST_PARTNERS]]
    cosines = np.where(np.equal.outer(own, theirs), -2, chunks[own] @ chunks[theirs].T)
    return ((a, b) for a, b in enumerate(cosines.argmax(axis=1).tolist()) if own[a] != theirs[b])


def _candidate(first: Sentence, second: Sentence, cosine: float, passages: Passages) -> _Candidate | None:
    """The cheap tests that spare most pairs the NLI model."""
    a, b = first.quote.chunk, second.quote.chunk
    one, other = passages.chunks[a], passages.chunks[b]
    close = passages.vectors[a] @ passages.vectors[b] >= _CLOSE_CHUNKS
    if (not close and cosine < _ALIKE_SENTENCES) or b in passages.pool.once(find_groups).of_member.get(a, ()):
        return None
    # One page's sections differ on purpose, so there only a restated sentence counts.
    if one.document == other.document and not flatly_opposed(first.text, second.text):
        return None
    ours, theirs = words(first.text), words(second.text)
    shared = (names(first.text) | names(second.text)).intersection(ours, theirs)
    if ours == theirs or (cosine < _CLOSE_SENTENCES and not shared):
        return None
    rival = rival_values(first.text, second.text)
    if close:
        near = cosine >= _CLOSE_SENTENCES or rival > 0
    else:  # "The population was 495" is about whichever town its chunk is about.
        near = bool(shared) or not all((names(one.text) - names(first.text), names(other.text) - names(second.text)))
    if not near or not (shared or same_subject(first.text, second.text)):
        return None
    return _Candidate(first, second, cosine + _RIVAL_VALUES * rival, len(shared) >= 2)


def conflicts_within(sentences: Sequence[Sentence], nli: Nli) -> list[Conflict]:
    """Where a sentence restates an earlier one of its chunk, but for one thing."""
    closest: dict[Sentence, tuple[float, Sentence]] = {}
    for _, its in groupby(_statements(sentences), lambda sentence: sentence.quote.chunk):
        for earlier, later in combinations(its, 2):
            shared = max(coverage(earlier.text, later.text), coverage(later.text, earlier.text))
            if shared >= max(_RESTATES, closest.get(later, (0, None))[0]) and _are_rivals(earlier.text, later.text):
                closest[later] = shared, earlier
    restated = [
        (earlier, later) for later, (_, earlier) in closest.items() if places_apart(earlier.text, later.text) < 2
    ]
    return _confirm([_Candidate(earlier, later, 0) for earlier, later in restated], nli)


def _statements(sentences: Sequence[Sentence]) -> list[Sentence]:
    bare = (Sentence(sentence.quote, ITEM_MARK.sub("", sentence.text)) for sentence in sentences)
    return [
        sentence
        for sentence in bare
        if len(content_words(sentence.text)) >= _FEWEST_CONTENT_WORDS and not _NOT_A_STATEMENT.search(sentence.text)
    ]


def _are_rivals(first: str, second: str) -> bool:
    return same_subject(first, second) and words(first) != words(second)


def _confirm(candidates: Sequence[_Candidate], nli: Nli) -> list[Conflict]:
    forth = nli.infer([(one.first.text, one.second.text) for one in candidates], "Looking for conflicts")
    suspects = [
        (one, found.contradiction)
        for one, found in zip(candidates, forth, strict=True)
        if found.contradiction >= _SUSPECT
    ]
    back = nli.infer([(one.second.text, one.first.text) for one, _ in suspects], "Confirming conflicts")
    return [
        Conflict(one.first.quote, one.second.quote, round((there + here.contradiction) / 2, 4))
        for (one, there), here in zip(suspects, back, strict=True)
        if min(there, here.contradiction) >= (_ALSO_BACK if one.named else _CONTRADICTS)
    ]
