"""Chunks examined together, with the measurements that signals and the verifier share."""

from collections.abc import Sequence

from trustworthy_rag.documents.chunking import fitted_sentences
from trustworthy_rag.documents.document import Chunk, Span
from trustworthy_rag.evaluation.conflicts import conflicts_between
from trustworthy_rag.evaluation.evidence import Conflict, Quote, Sentence
from trustworthy_rag.evaluation.unmasking import Unmasked, unmask
from trustworthy_rag.evaluation.words import is_english
from trustworthy_rag.lazy import lazy
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole
from trustworthy_rag.models.nli import Nli
from trustworthy_rag.retrieval.index import VectorIndex

# Three of these and a claim still fit the NLI model's 512.
SENTENCE_TOKENS = 110
_NEIGHBOURS = 3


class Passages:
    """Each measurement is taken at its first use, and once.

    The embedder is the preset's own, whichever one retrieves: a cosine threshold holds for one model only.
    """

    def __init__(self, chunks: Sequence[Chunk], embedder: Embedder, nli: Nli) -> None:
        self.chunks = chunks
        self.embedder = embedder
        self.nli = nli

    @lazy
    def unmasked(self) -> list[Unmasked]:
        return [unmask(chunk.text) for chunk in self.chunks]

    @lazy
    def readable(self) -> list[bool]:
        return [is_english(unmasked.text) for unmasked in self.unmasked]

    @lazy
    def vectors(self) -> Vectors:
        return embed_whole(self.embedder, [unmasked.text for unmasked in self.unmasked], label="Embedding chunks")

    @lazy
    def neighbours(self) -> list[list[tuple[int, float]]]:
        """Each chunk's nearest others, with their cosines."""
        nearest = VectorIndex(self.vectors).search(self.vectors, _NEIGHBOURS + 1)
        return [
            [(other, round(cosine, 4)) for other, cosine in hits if other != own][:_NEIGHBOURS]
            for own, hits in enumerate(nearest)
        ]

    @lazy
    def sentences(self) -> list[Sentence]:
        """Of the readable chunks, in order."""
        return [
            Sentence(Quote(index, unmasked.original(span)), " ".join(span.of(unmasked.text).split()))
            for index, unmasked in enumerate(self.unmasked)
            if self.readable[index]
            for span in self.fitted(unmasked.text)
        ]

    @lazy
    def sentence_vectors(self) -> Vectors:
        return embed_whole(self.embedder, [sentence.text for sentence in self.sentences], label="Embedding sentences")

    @lazy
    def conflicts(self) -> list[Conflict]:
        return conflicts_between(self.sentences, self.vectors, self.embedder, self.nli)

    def fitted(self, text: str) -> list[Span]:
        """The text's sentences, a long one in pieces that the NLI model can read."""
        return [span for span, _ in fitted_sentences(text, self.nli.count_tokens, SENTENCE_TOKENS)]
