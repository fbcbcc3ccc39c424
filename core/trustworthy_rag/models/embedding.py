"""Text to unit vectors, from a sentence-transformers model or an OpenAI-compatible endpoint."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike, NDArray

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError
from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models import priority, workers
from trustworthy_rag.models.download import fingerprint, model_folder
from trustworthy_rag.models.embedding_runtimes import InOnnx, InTorch, Runtime
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.loading import choose_device, loading
from trustworthy_rag.models.local_model import LocalModel
from trustworthy_rag.models.server import Server
from trustworthy_rag.text.chunking import count_long, split_document
from trustworthy_rag.text.document import Chunk, Document

Vectors = NDArray[np.float32]

# No chunk is longer, whatever the model could read: an analyst has to read it too.
_LONGEST_CHUNK_TOKENS = 254
_TEXTS_A_CORE = 16
_TORCH_BATCH = 8  # larger batches are mostly padding, and no faster on a CPU
_KEPT_VECTORS = 1024
_TEXTS_A_STEP = 256
# 64 chunks stay far below OpenAI's limits of 2,048 inputs and 300,000 tokens a request.
_REMOTE_BATCH = 64


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str | None:
        """Vectors of two embedders may be compared only if this is equal. Where it is not known, none is stored."""

    @property
    def max_tokens(self) -> int: ...

    def count_tokens(self, texts: Sequence[str]) -> list[int]: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors: ...


def _known_prefix(model: str, query: bool) -> str:
    """Prefixes that these families were trained with, and that neither their files nor a server adds."""
    family = model.lower().rpartition("/")[2]
    if family.startswith(("e5-", "multilingual-e5")):
        return "query: " if query else "passage: "
    if "nomic-embed-text" in family:
        return "search_query: " if query else "search_document: "
    if "arctic-embed" in family and query:
        second_version = "embed2" in family or "v2" in family
        return "query: " if second_version else "Represent this sentence for searching relevant passages: "
    return ""


class LocalEmbedder(LocalModel):
    def __init__(self, name: str, device: str, *, onnx: bool) -> None:
        super().__init__(name, device, onnx=onnx)
        self._latest: LRUCache[tuple[str, bool], Vectors] = LRUCache(_KEPT_VECTORS)

    @lazy
    def _runtime(self) -> Runtime:
        with loading(self.name) as folder:
            fast, self.notice = sessions.tried(self.name, lambda: InOnnx(self.name, folder) if self._in_onnx else None)
            return fast or InTorch(folder, choose_device(self._device))

    @lazy
    def version(self) -> str:
        return f"{self.name}@{fingerprint(model_folder(self.name))}" + f" {sessions.GRAPH}" * self._in_onnx

    @lazy
    def max_tokens(self) -> int:
        with self._lock:
            (taken,) = self._runtime.count([self._prefix(query=False)], special=True)
            return min(self._runtime.longest - taken, _LONGEST_CHUNK_TOKENS)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        with self._lock:
            return self._runtime.count(texts) if texts else []

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """Several checks of one answer want the same sentences, so the latest vectors are kept."""
        with self._lock:
            found = {text: vector for text in texts if (vector := self._latest.get((text, query))) is not None}
        missing = sorted(dict.fromkeys(text for text in texts if text not in found), key=len, reverse=True)
        size = _TORCH_BATCH if not self._in_onnx else _TEXTS_A_CORE * sessions.cores()
        batches = [missing[start : start + size] for start in range(0, len(missing), size)]
        if cluster := workers.current():
            results = cluster.embed(self.name, self._onnx, query, batches)
        else:
            results = (self._shared(batch, query) for batch in batches)
        for batch in batches:
            priority.yield_to_foreground()
            found.update(zip(batch, next(results), strict=True))
        with self._lock:
            self._latest.update({(text, query): found[text] for text in missing})
        return _unit_rows([np.stack([found[text] for text in texts])] if texts else [])

    def _shared(self, batch: Sequence[str], query: bool) -> Vectors:
        """While this thread waited for the model, another may have embedded the same texts."""
        with self._lock:
            found = {text: vector for text in batch if (vector := self._latest.get((text, query))) is not None}
            if new := [text for text in batch if text not in found]:
                found.update(zip(new, self.encode(new, query=query), strict=True))
            self._latest.update({(text, query): found[text] for text in new})
        return np.stack([found[text] for text in batch])

    def forget(self) -> None:
        with self._lock:
            self._latest.clear()

    def encode(self, batch: Sequence[str], *, query: bool) -> Vectors:
        """One batch, here, not yet of unit length."""
        with self._lock:
            return self._runtime.encode(batch, self._prefix(query))

    def _prefix(self, query: bool) -> str:
        return self._runtime.prompt("query" if query else "document") or _known_prefix(self.name, query)


@shared
def local_embedder(name: str, device: str, *, onnx: bool = False) -> LocalEmbedder:
    """One copy of a model for the whole process. It loads at its first use. `onnx` suits the presets' models only."""
    return LocalEmbedder(name, device, onnx=onnx)


class ForeignEmbedder(ABC):
    """One whose model runs elsewhere."""

    max_tokens = _LONGEST_CHUNK_TOKENS

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """There is no tokenizer to ask. Three bytes a token errs high for prose, so that nothing is cut."""
        return [-(-len(text.encode()) // 3) for text in texts]

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        starts = range(0, len(texts), _REMOTE_BATCH)
        batches = [self.rows(texts[start : start + _REMOTE_BATCH], query=query) for start in starts]
        if len({rows.shape[1] for rows in batches}) > 1:
            raise ModelError("The embedder gave vectors of several sizes: check that it runs one model.")
        return _unit_rows(batches)

    @abstractmethod
    def rows(self, texts: Sequence[str], *, query: bool) -> Vectors:
        """One batch, not yet of unit length."""

    @staticmethod
    def one_each(given: ArrayLike, texts: Sequence[str]) -> Vectors:
        rows = np.asarray(given, np.float32)
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
            raise ValueError("not one vector for each text")
        return rows


class RemoteEmbedder(ForeignEmbedder):
    def __init__(self, server: Server, model: str) -> None:
        self.name = self.version = f"{model} at {server.url}"
        self._server = server
        self._model = model
        self._batch = _REMOTE_BATCH

    def rows(self, texts: Sequence[str], *, query: bool) -> Vectors:
        inputs = [_known_prefix(self._model, query) + text or " " for text in texts]  # servers refuse ""
        with self._server.faults():
            batches = []
            while inputs:
                batches.append(self._first_rows(inputs))
                inputs = inputs[len(batches[-1]) :]
            return np.concatenate(batches)

    def _first_rows(self, inputs: list[str]) -> Vectors:
        """Of as many inputs as the server takes. A 413 halves the batch, for later requests too."""
        from openai import APIStatusError

        batch = inputs[: self._batch]
        try:
            reply = self._server.send(
                lambda client: client.embeddings.create(model=self._model, input=batch, encoding_format="float")
            )
        except APIStatusError as error:
            if error.status_code != 413 or len(batch) == 1:
                raise
            self._batch = len(batch) // 2
            return self._first_rows(inputs)
        given = [row.embedding for row in sorted(reply.data, key=lambda row: row.index)]
        try:
            return self.one_each(given, batch)
        except ValueError:
            raise self._server.fault("did not send one vector for each text: check that the model embeds") from None


def _unit_rows(batches: Sequence[Vectors]) -> Vectors:
    if not batches:
        return np.empty((0, 0), np.float32)
    rows = np.concatenate(batches).astype(np.float32)
    unit: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))
    return unit


def embed_whole(embedder: Embedder, texts: Sequence[str], *, query: bool = False, label: str = "Embedding") -> Vectors:
    """Embeds with progress. A model reads only a text's start, so a longer one gets the mean vector of its pieces."""
    steps, size = [], _TEXTS_A_STEP * workers.width()
    for start in range(0, len(texts), size):
        if len(texts) > _REMOTE_BATCH:
            progress.report(label, start, len(texts), "texts")
        some = texts[start : start + size]
        pieces = [
            [text] if tokens <= embedder.max_tokens else [chunk.text for chunk in _split(text, embedder)] or [""]
            for text, tokens in zip(some, count_long(embedder.count_tokens, embedder.max_tokens)(some), strict=True)
        ]
        vectors = embedder.embed([piece for its in pieces for piece in its], query=query)
        steps.append(np.add.reduceat(vectors, np.cumsum([0, *map(len, pieces[:-1])])))
    return _unit_rows(steps)


def embedding_features(texts: Sequence[str], embedder: Embedder) -> dict[str, Vectors]:
    """As the columns that a fitted model reads."""
    return {str(at): column for at, column in enumerate(embed_whole(embedder, texts).T)}


def _split(text: str, embedder: Embedder) -> list[Chunk]:
    return split_document(Document("", text), embedder.count_tokens, embedder.max_tokens)
