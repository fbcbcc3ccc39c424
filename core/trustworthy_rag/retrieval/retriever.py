"""The chunks of a knowledge base that lie nearest to a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from trustworthy_rag import progress
from trustworthy_rag.documents.chunking import split_document
from trustworthy_rag.documents.document import Chunk
from trustworthy_rag.documents.reading import Reading
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.models.embedding import Embedder, embed_whole
from trustworthy_rag.retrieval.index import VectorIndex


@dataclass(frozen=True)
class Hit:
    chunk: Chunk
    similarity: float


def refuse_empty(reading: Reading) -> None:
    if not any(document.text.strip() for document in reading.documents):
        raise InputError(
            f"Nothing could be read. {reading.unread[0] if reading.unread else 'Give a file with some text.'}"
        )


def split_documents(reading: Reading, embedder: Embedder) -> list[Chunk]:
    refuse_empty(reading)
    chunks = []
    for done, document in enumerate(reading.documents):
        progress.report("Splitting documents", done, len(reading.documents), "documents")
        chunks += split_document(document, embedder.count_tokens, embedder.max_tokens)
    return chunks


class Retriever:
    def __init__(self, chunks: Sequence[Chunk], embedder: Embedder) -> None:
        vectors = embed_whole(embedder, [chunk.text for chunk in chunks], label="Embedding chunks")
        self.chunks = chunks
        self.embedder = embedder
        self._width = vectors.shape[1]
        self._index = VectorIndex(vectors)

    def search(self, question: str, k: int) -> list[Hit]:
        query = embed_whole(self.embedder, [question], query=True)
        if query.shape[1] != self._width:
            raise ModelError(
                f"{self.embedder.name} now gives vectors of another size: clear the stored vectors in Settings."
            )
        rows, cosines = (found[0].tolist() for found in self._index.search(query, k))
        # Rounded, since the last digits vary with the batch that a text was embedded in.
        return [Hit(self.chunks[row], round(cosine, 4)) for row, cosine in zip(rows, cosines, strict=True)]
