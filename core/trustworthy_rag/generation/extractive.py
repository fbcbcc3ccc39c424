"""Answers by quoting the sentence that a cross-encoder ranks first."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from trustworthy_rag import progress
from trustworthy_rag.documents.sentences import split_sentences
from trustworthy_rag.generation.generator import NO_ANSWER
from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models.embedding import Embedder, embed_whole
from trustworthy_rag.models.loading import choose_device, loading, quiet_transformers

if TYPE_CHECKING:
    from sentence_transformers import CrossEncoder

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
# On the samples, a sentence that answers scores above -3, and the best for an unanswerable question below -7.
_RELEVANT = -5.0
_RELATED = -8.0  # for a whole passage; one on another subject scores about -11
_FAR_BELOW = 12.0
_NEAR = 0.35  # the same line, as a cosine


def statements(passage: str) -> list[str]:
    """The passage's sentences, without headings and questions."""
    sentences = (" ".join(span.of(passage).split()) for span in split_sentences(passage))
    return [sentence for sentence in sentences if not sentence.startswith("#") and not sentence.endswith("?")]


class ExtractiveGenerator:
    name = f"the best sentence, picked on this computer by {MODEL}"

    def __init__(self, device: str) -> None:
        self._device = device
        self._lock = threading.Lock()

    @lazy
    def _model(self) -> "CrossEncoder":
        with loading(MODEL) as folder:
            quiet_transformers()
            from sentence_transformers import CrossEncoder

            return CrossEncoder(str(folder), device=choose_device(self._device), local_files_only=True)

    def _relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        with self._lock:
            return [
                float(score)
                for score in self._model.predict([(question, text) for text in texts], show_progress_bar=False)
            ]

    def related(self, question: str, passages: Sequence[str]) -> list[str]:
        """Without those that have nothing to do with the question, where another has much."""
        scores = self._relevance(question, passages)
        floor = min(_RELATED, max(scores) - _FAR_BELOW)
        return [one for one, score in zip(passages, scores, strict=True) if score > floor]

    def answer(self, question: str, passages: Sequence[str]) -> str:
        sentences = [sentence for passage in passages for sentence in statements(passage)]
        if not sentences:
            return NO_ANSWER
        progress.report("Writing the answer")
        score, best = max(zip(self._relevance(question, sentences), sentences, strict=True))
        return best if score > _RELEVANT else NO_ANSWER


class NearestSentenceGenerator:
    """The cross-encoder reads only English. A multilingual embedder picks less well, in any language."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = f"the nearest sentence, picked on this computer by {embedder.name}"
        self._embedder = embedder

    def answer(self, question: str, passages: Sequence[str]) -> str:
        if not (sentences := [sentence for passage in passages for sentence in statements(passage)]):
            return NO_ANSWER
        cosines = embed_whole(self._embedder, sentences) @ embed_whole(self._embedder, [question], query=True)[0]
        return sentences[int(cosines.argmax())] if cosines.max() > _NEAR else NO_ANSWER


@shared
def extractive_generator(device: str) -> ExtractiveGenerator:
    return ExtractiveGenerator(device)
