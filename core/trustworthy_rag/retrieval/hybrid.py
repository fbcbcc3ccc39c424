"""Search by meaning and by words, over prose under its headings, reranked by a cross-encoder."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from operator import attrgetter
from typing import NamedTuple

from trustworthy_rag.models.cross_encoders import Ranker
from trustworthy_rag.models.embedding import Embedder, Vectors
from trustworthy_rag.retrieval.bm25 import WordIndex
from trustworthy_rag.retrieval.outline import Outlined, outline
from trustworthy_rag.retrieval.question import parts_of
from trustworthy_rag.retrieval.retriever import Hit, Retriever, rounded
from trustworthy_rag.text.document import Chunk

# On model-written questions over a real handbook, the first five hold the answer 87% of the time. Twice as many
# candidates add nothing, and the reranker's logit alone, without the cosine, gives 81%.
_BY_MEANING, _BY_WORDS = 16, 8
_COSINE_WEIGHT = 30


class _Page(NamedTuple):
    chunks: list[Chunk]
    prose: list[Outlined]  # of those that are searched
    texts: list[str]


def _page(chunks: list[Chunk], earlier: Mapping[str, _Page]) -> _Page:
    known = earlier.get(chunks[0].document)
    if known and known.chunks == chunks and [one.before for one in known.chunks] == [one.before for one in chunks]:
        return known
    prose = [one for one in outline(chunks) if one.lines or one.chunk.hidden]
    return _Page(chunks, prose, [one.text for one in prose])


class HybridRetriever(Retriever):
    """A chunk that is only a heading or front matter is not searched: it lives on in its neighbours' path."""

    def __init__(
        self, chunks: Sequence[Chunk], embedder: Embedder, ranker: Ranker | None, earlier: Retriever | None = None
    ) -> None:
        """Without a ranker, as for languages that it does not read, the two searches take turns."""
        self._ranker = ranker
        before = earlier if isinstance(earlier, HybridRetriever) else None
        pages = [
            _page(list(its), before._pages if before else {}) for _, its in groupby(chunks, attrgetter("document"))
        ]
        self._pages: dict[str, _Page] = {page.chunks[0].document: page for page in pages}
        self._prose = [one for page in pages for one in page.prose] or outline(chunks)
        self._written = [text for page in pages for text in page.texts] or [one.text for one in self._prose]
        self._rows = {id(one.chunk): row for row, one in enumerate(self._prose)}
        self._words: WordIndex = WordIndex(self._written, before._words if before else None)
        super().__init__([chunk for page in pages for chunk in page.chunks], embedder, earlier)

    def search(self, question: str, k: int) -> list[Hit]:
        """Each part of a question has its turn. A list or a table comes with the chunks that complete it."""
        vectors = {wording: self._vector(wording) for wording in dict.fromkeys([*parts_of(question), question])}
        ranked = _in_turns([self._ranked(wording, vector, k) for wording, vector in vectors.items()])[:k]
        completes: dict[int, bool] = {}
        for row in ranked:
            for one in (row, *self._companions(row)):
                completes.setdefault(one, one != row)
        cosines = self._vectors.cosines(vectors[question], list(completes))
        return [
            Hit(self._prose[row].chunk, rounded(cosine), completes[row])
            for row, cosine in zip(completes, cosines, strict=True)
        ]

    def outlined(self, chunks: Sequence[Chunk]) -> list[Outlined]:
        return [self._prose[self._rows[id(chunk)]] for chunk in chunks]

    def _texts(self) -> list[str]:
        return self._written

    def _ranked(self, question: str, query: Vectors, k: int) -> list[int]:
        nearest = self._vectors.nearest(query, max(k, _BY_MEANING))
        best = _in_turns([nearest[:_BY_MEANING], self._words.search(question, _BY_WORDS)])
        if self._ranker:
            logits = self._ranker.rank(question, [self._written[row] for row in best])
            scores = dict(zip(best, logits + _COSINE_WEIGHT * self._vectors.cosines(query, best), strict=True))
            best.sort(key=lambda row: -scores[row])
        return list(dict.fromkeys([*best, *nearest]))

    def _companions(self, row: int) -> Iterator[int]:
        """They are screened like any hit, so that no lead-in or item is quoted unchecked."""
        lines = self._prose[row].lines
        yield from (self._rows[id(lead.chunk)] for line in lines[:1] for lead in line.leads)
        for following in self._prose[row + 1 : row + 2]:
            if following.lines and following.lines[0].lead in lines:
                yield row + 1


def _in_turns(rankings: Sequence[Sequence[int]]) -> list[int]:
    return list(dict.fromkeys(row for turn in zip_longest(*rankings) for row in turn if row is not None))
