"""The chunks of a knowledge base that lie nearest to a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.memo import Task
from trustworthy_rag.models.embedding import Embedder, Vectors, embed_whole
from trustworthy_rag.retrieval.outline import Outlined, outline_each
from trustworthy_rag.retrieval.text_vectors import TextVectors
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.chunking import chunk_spans, chunks_at, sections
from trustworthy_rag.text.document import Chunk, Document, Span


@dataclass(frozen=True)
class Hit:
    chunk: Chunk
    similarity: float
    completes: bool = False  # the list or table of the hit before it, and is not counted among the K


def refuse_empty(reading: Reading) -> None:
    if not any(document.text.strip() for document in reading.documents):
        raise InputError(
            f"Nothing could be read. {reading.unread[0] if reading.unread else 'Give a file with some text.'}"
        )


def split_documents(reading: Reading, embedder: Embedder) -> Sequence[Chunk]:
    refuse_empty(reading)
    return chunks_of(reading.documents, embedder)


def chunks_of(documents: Sequence[Document], embedder: Embedder) -> Sequence[Chunk]:
    spans = _SPANS(Mapped(lambda one: (one.text, sections(one)), documents), embedder)
    return Spool(Chunk, (chunk for one, its in zip(documents, spans, strict=True) for chunk in chunks_at(one, its)))


def _spans(documents: Sequence[tuple[str, list[Span]]], embedder: Embedder) -> list[list[Span]]:
    spans = []
    for done, (text, parts) in enumerate(documents):
        progress.report(_SPANS.label, done, len(documents), _SPANS.unit)
        spans.append(chunk_spans(text, parts, embedder.count_tokens, embedder.max_tokens))
    return spans


_SPANS = Task(_spans, "Splitting documents", "documents", 32)


class Retriever:
    """As in the paper: by the cosine of the chunk's own text."""

    def __init__(self, chunks: Sequence[Chunk], embedder: Embedder, earlier: "Retriever | None" = None) -> None:
        """It takes what it can from an `earlier` one with the same embedder, and leaves that as it is."""
        self.chunks = chunks
        self.embedder = embedder
        self._vectors: TextVectors = TextVectors(self._texts(), embedder, earlier._vectors if earlier else None)

    def search(self, question: str, k: int) -> list[Hit]:
        rows = self._vectors.nearest(query := self._vector(question), k)
        cosines = self._vectors.cosines(query, rows)
        return [Hit(self.chunks[row], rounded(cosine)) for row, cosine in zip(rows, cosines, strict=True)]

    def outlined(self, chunks: Sequence[Chunk]) -> list[Outlined]:
        """Some of its chunks, as prose."""
        return outline_each(chunks)

    def _texts(self) -> list[str]:
        return [chunk.text for chunk in self.chunks]

    def _vector(self, question: str) -> Vectors:
        return embed_whole(self.embedder, [question], query=True)


def with_companions(hits: Sequence[Hit], k: int) -> int:
    """How many of the hits are the first k, and what completes them."""
    counted = [at for at, hit in enumerate(hits) if not hit.completes]
    return counted[k] if k < len(counted) else max(k, len(hits))


def rounded(cosine: float) -> float:
    """The last digits vary with the batch that a text was embedded in."""
    return round(float(cosine), 4)
