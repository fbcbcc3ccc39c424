"""A sentence classifier: n-grams clear most sentences, and sentence vectors give a second opinion on the rest."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import fsum

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from trustworthy_rag.models import fitted
from trustworthy_rag.models.embedding import Embedder, embed_whole
from trustworthy_rag.models.ngrams import Grams

Floats = NDArray[np.float64]

WORTH_SHOWING = 0.3  # by judgement: below it, marking a sentence would only distract


def faint(chance: float) -> float:
    """Below that, a chance keeps its rank and shrinks: any long passage has some, and it would blur the trust index."""
    return chance * chance / WORTH_SHOWING


class Head(BaseModel, frozen=True):
    """Turns a sentence's two scores into a calibrated probability."""

    bias: float
    wording: float
    meaning: float

    def probabilities(self, wording: Floats, meaning: Floats) -> Floats:
        return fitted.logistic(self.bias + self.wording * wording + self.meaning * meaning)


class Network(BaseModel, frozen=True):
    """Scores a sentence's vector, through one hidden layer of rectified units."""

    hidden: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...]
    output: tuple[float, ...]
    bias: float

    def scores(self, vectors: NDArray[np.floating]) -> Floats:
        active = np.maximum(vectors @ np.array(self.hidden) + self.offsets, 0)
        return np.asarray(active @ self.output + self.bias)


class SecondOpinion(BaseModel, frozen=True):
    network: Network
    english: Head
    foreign: Head | None = None  # for an embedder that reads other languages


class Classifier(BaseModel, frozen=True):
    """Written by training/sentences.py."""

    cleared_below: float  # an n-gram score
    wording_only: Head
    by_embedder: Mapping[str, SecondOpinion]
    grams: Mapping[str, float]

    def probabilities(
        self, sentences: Sequence[str], foreign: Sequence[bool], grams: Grams, embedder: Embedder
    ) -> Floats:
        """That each plain sentence is of its kind. Under an unknown embedder, the n-grams decide."""
        wording = np.array([self._wording(grams.of(sentence)) for sentence in sentences])
        meaning = np.zeros(len(sentences))
        found = self.wording_only.probabilities(wording, meaning)
        if not (second := self.by_embedder.get(embedder.name)):
            return found
        doubtful = wording >= self.cleared_below
        unread = np.array(foreign, bool) & (second.foreign is not None)
        if rows := np.flatnonzero(doubtful | unread).tolist():
            vectors = embed_whole(embedder, [sentences[row] for row in rows], label="Reading sentences")
            meaning[rows] = second.network.scores(vectors)
        found = np.where(doubtful, second.english.probabilities(wording, meaning), found)
        if second.foreign:
            # The higher of the two, so that a few foreign words cannot take an English order past the n-grams.
            found = np.maximum(found, unread * second.foreign.probabilities(wording, meaning))
        return found

    def _wording(self, features: Mapping[str, float]) -> float:
        return fsum(self.grams.get(gram, 0.0) * value for gram, value in features.items())


@cache
def stored_classifier(name: str) -> Classifier:
    return Classifier.model_validate(fitted.stored(name))
