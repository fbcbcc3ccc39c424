"""Pairs of sentences that disagree: the nearest sentences first, then NLI on those alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, groupby

import numpy as np

from trustworthy_rag.evaluation.evidence import Conflict, Sentence
from trustworthy_rag.evaluation.subjects import places_apart, same_subject
from trustworthy_rag.evaluation.words import content_words, coverage, words
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole
from trustworthy_rag.models.nli import Nli
from trustworthy_rag.retrieval.index import VectorIndex

# Cosines of all-MiniLM-L6-v2, set on the public sets named in docs/benchmarks.md.
_CLOSE_SENTENCES = 0.7
_CLOSE_CHUNKS = 0.6  # "The population was 495" is about whichever town its chunk is about
_NEIGHBOURS = 6
_RESTATES = 0.75  # the share of a sentence's words that another in its chunk must have
_CONTRADICTS = 0.9  # in both directions
_FEWEST_CONTENT_WORDS = 3
_NOT_A_STATEMENT = re.compile(r"^(?:#|\||```|<|//)|[?:;,(]$|[=<>{}\\]|\]\(")
_ITEM_MARK = re.compile(r"^(?:[-*+•] |\d{1,3}[.)] |\d{1,2} (?=[A-Z]))+")


def conflicts_between(sentences: Sequence[Sentence], chunks: Vectors, embedder: Embedder, nli: Nli) -> list[Conflict]:
    """Between sentences of different chunks. Copies of a sentence are searched as one, so they crowd out no rival."""
    copies: defaultdict[str, list[Sentence]] = defaultdict(list)
    for sentence in _statements(sentences):
        copies[sentence.text].append(sentence)
    texts = list(copies)
    if len(texts) < 2 or len(chunks) < 2:
        return []
    vectors = embed_whole(embedder, texts, label="Embedding sentences")
    close = {
        (min(row, other), max(row, other))
        for row, nearest in enumerate(VectorIndex(vectors).search(vectors, _NEIGHBOURS + 1))
        for other, cosine in nearest
        if cosine >= _CLOSE_SENTENCES and row != other
    }
    pairs = (pair for a, b in sorted(close) for pair in _best_matches(copies[texts[a]], copies[texts[b]], chunks))
    return _confirm(pairs, nli)


def _best_matches(ones: list[Sentence], others: list[Sentence], chunks: Vectors) -> list[tuple[Sentence, Sentence]]:
    """Each copy on either side, with the copy on the other whose chunk is most like its own."""
    own, theirs = [one.quote.chunk for one in ones], [other.quote.chunk for other in others]
    cosines = chunks[own] @ chunks[theirs].T
    cosines[np.equal.outer(own, theirs)] = 0
    matches = {*enumerate(cosines.argmax(axis=1)), *((a, b) for b, a in enumerate(cosines.argmax(axis=0)))}
    return [(ones[a], others[b]) for a, b in sorted(matches) if cosines[a, b] >= _CLOSE_CHUNKS]


def conflicts_within(sentences: Sequence[Sentence], nli: Nli) -> list[Conflict]:
    """Where a sentence restates an earlier one of its chunk, but for one thing."""
    closest: dict[Sentence, tuple[float, Sentence]] = {}
    for _, its in groupby(_statements(sentences), lambda sentence: sentence.quote.chunk):
        for earlier, later in combinations(its, 2):
            shared = max(coverage(earlier.text, later.text), coverage(later.text, earlier.text))
            if shared >= max(_RESTATES, closest.get(later, (0, None))[0]) and _are_rivals(earlier.text, later.text):
                closest[later] = shared, earlier
    pairs = ((earlier, later) for later, (_, earlier) in closest.items() if places_apart(earlier.text, later.text) < 2)
    return _confirm(pairs, nli)


def _statements(sentences: Sequence[Sentence]) -> list[Sentence]:
    bare = (Sentence(sentence.quote, _ITEM_MARK.sub("", sentence.text)) for sentence in sentences)
    return [
        sentence
        for sentence in bare
        if len(content_words(sentence.text)) >= _FEWEST_CONTENT_WORDS and not _NOT_A_STATEMENT.search(sentence.text)
    ]


def _are_rivals(first: str, second: str) -> bool:
    return same_subject(first, second) and words(first) != words(second)


def _confirm(pairs: Iterable[tuple[Sentence, Sentence]], nli: Nli) -> list[Conflict]:
    rivals = [(first, second) for first, second in pairs if _are_rivals(first.text, second.text)]
    forth = nli.infer([(first.text, second.text) for first, second in rivals], "Looking for conflicts")
    suspects = [(pair, one) for pair, one in zip(rivals, forth, strict=True) if one.contradiction >= _CONTRADICTS]
    back = nli.infer([(second.text, first.text) for (first, second), _ in suspects], "Confirming conflicts")
    return [
        Conflict(first.quote, second.quote, min(one.contradiction, other.contradiction))
        for ((first, second), one), other in zip(suspects, back, strict=True)
        if other.contradiction >= _CONTRADICTS
    ]
