"""Chunks examined together, with the measurements that signals and the verifier share."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from trustworthy_rag.lazy import lazy
from trustworthy_rag.memo import Task
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole
from trustworthy_rag.models.nli import Nli
from trustworthy_rag.models.tagger import ENGLISH, MULTILINGUAL, Tagged, Tagger, tagger
from trustworthy_rag.retrieval.neighbour_index import Keys, Slots
from trustworthy_rag.retrieval.neighbours import Neighbours, neighbours_among, stored_neighbours, text_keys
from trustworthy_rag.retrieval.outline import Outlined, outline_each
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.chunking import count_long, fitted_sentences
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import Unmasked, unmask

# Three of these and a claim still fit the NLI model's 512.
SENTENCE_TOKENS = 110
_FEWEST_FOREIGN_LETTERS = 20

T = TypeVar("T")
Outliner = Callable[[Sequence[Chunk]], list[Outlined]]


def _unmasked(chunk: Chunk) -> Unmasked:
    return unmask(chunk.text, {one.offset for one in chunk.starts if one.of == "wrap"})


def _has_foreign(text: str) -> bool:
    """Whether a sentence is in another language. A name or a short quotation is too little to carry an instruction."""
    sentences = (span.of(text) for span in split_sentences(text))
    return any(sum(map(str.isalpha, one)) >= _FEWEST_FOREIGN_LETTERS and not is_english(one) for one in sentences)


def _english(texts: Sequence[str], _: None) -> list[bool]:
    return list(map(is_english, texts))


def _foreign(texts: Sequence[str], _: None) -> list[bool]:
    return list(map(_has_foreign, texts))


_ENGLISH, _FOREIGN = (Task(work, "Telling languages", "chunks", 512) for work in (_english, _foreign))


class Passages:
    """Each measurement is taken at its first use, and once.

    The embedder is the preset's own, whichever one retrieves: a cosine threshold holds for one model only.
    """

    def __init__(
        self,
        chunks: Sequence[Chunk],
        embedder: Embedder,
        nli: Nli,
        *,
        multilingual: bool = False,
        question: str = "",
        background: Sequence[Chunk] = (),
        device: str = "auto",
        outliner: Outliner = outline_each,
    ) -> None:
        self.chunks = chunks
        self.embedder = embedder
        self.nli = nli
        self.multilingual = multilingual
        self.question = question
        self._background = background
        self.device = device
        self._outliner = outliner
        self.index_folder: Path | None = None  # where an audit of these chunks keeps its indexes
        self._measured: dict[object, Any] = {}

    def only(self, chunks: Sequence[Chunk]) -> "Passages":
        return Passages(
            chunks,
            self.embedder,
            self.nli,
            multilingual=self.multilingual,
            question=self.question,
            device=self.device,
            outliner=self._outliner,
        )

    def at(self, indices: tuple[int, ...]) -> "Passages":
        """The same object for the same chunks, so that the signals share what is measured of them."""
        if indices not in self._measured:
            self._measured[indices] = self.only([self.chunks[one] for one in indices])
        some: Passages = self._measured[indices]
        return some

    @lazy
    def version(self) -> object:
        """All but the text that a measurement depends on."""
        return self.embedder.version, self.nli.name, self.multilingual

    @property
    def pool(self) -> "Passages":
        """These chunks, then those retrieved after them: a group stands out only against its neighbourhood."""
        return self._with_background if self._background else self  # kept, it would outlive the audit as a cycle

    @lazy
    def _with_background(self) -> "Passages":
        return self.only([*self.chunks, *self._background])

    @lazy
    def unmasked(self) -> Sequence[Unmasked]:
        return Spool(Unmasked, map(_unmasked, self.chunks))

    @lazy
    def texts(self) -> Sequence[str]:
        """As a model reads them."""
        return Mapped(attrgetter("text"), self.unmasked)

    @lazy
    def pages(self) -> Slots:
        """Each chunk's document, as a number."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(chunk.document, len(numbers)) for chunk in self.chunks], np.int32)

    @lazy
    def keys(self) -> Keys:
        return text_keys(self.texts, self.embedder)

    @lazy
    def outlined(self) -> list[Outlined]:
        return self._outliner(self.chunks)

    @lazy
    def english(self) -> list[bool]:
        return list(_ENGLISH(self.texts, None))

    @lazy
    def readable(self) -> list[bool]:
        return [True] * len(self.chunks) if self.multilingual else self.english

    @lazy
    def wholly_read(self) -> list[bool]:
        """False also for an English chunk with one sentence in another language."""
        if self.multilingual:
            return self.readable
        foreign = _FOREIGN(self.texts, None)
        return [english and not some for english, some in zip(self.english, foreign, strict=True)]

    @property
    def tagger(self) -> Tagger:
        return tagger(ENGLISH, self.device)

    @lazy
    def tagged(self) -> list[Tagged]:
        """Spans point into the unmasked text."""
        return self.tagger.tag(self._in_context)

    def tagged_in_other_languages(self) -> list[Tagged]:
        """By the multilingual tagger, which is given only the chunks that are not all English."""
        foreign = (pair if _has_foreign(pair[1]) or not is_english(pair[1]) else ("", "") for pair in self._in_context)
        return tagger(MULTILINGUAL, self.device).tag(list(foreign))

    @lazy
    def _in_context(self) -> list[tuple[str, str]]:
        return [(unmask(one.before).text, its.text) for one, its in zip(self.chunks, self.unmasked, strict=True)]

    @lazy
    def vectors(self) -> Vectors:
        """All at once. What may run over a whole knowledge base asks `neighbours` for a few at a time."""
        if self.index_folder:
            return self.neighbours.vectors(np.arange(len(self.chunks)))
        return embed_whole(self.embedder, self.texts, label="Embedding chunks")

    @lazy
    def neighbours(self) -> Neighbours:
        return self.neighbours_of("chunks", self.texts) if self.index_folder else neighbours_among(self.vectors)

    @property
    def nearest(self) -> tuple[Slots, Vectors]:
        """Each chunk's nearest others, and their cosines."""
        return self.neighbours[1:]

    def neighbours_of(self, what: str, texts: Sequence[str]) -> Neighbours:
        if self.index_folder:
            return stored_neighbours(self.index_folder / f"{what}.index", texts, self.embedder, f"Embedding {what}")
        return neighbours_among(embed_whole(self.embedder, texts, label=f"Embedding {what}"))

    def once(self, measure: "Callable[[Passages], T]") -> T:
        """For a measurement that is defined elsewhere, and that more than one signal needs."""
        if measure not in self._measured:
            self._measured[measure] = measure(self)
        value: T = self._measured[measure]
        return value

    def fitted(self, text: str) -> list[Span]:
        """The text's sentences, a long one in pieces that the NLI model can read."""
        count = count_long(self.nli.count_tokens, SENTENCE_TOKENS)
        return [span for span, _ in fitted_sentences(text, count, SENTENCE_TOKENS)]

    def ending(self, text: str) -> str:
        """Of a text too long for NLI, such as a pasted e-mail with a question after it, the last sentences."""
        spans = self.fitted(text)[-2:]
        return text[spans[0].start :] if spans else text
