"""The instruction classifier: n-grams clear most sentences, and sentence vectors give a second opinion on the rest."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from math import fsum, sqrt

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from trustworthy_rag.evaluation.signals.instruction_features import features
from trustworthy_rag.models.embedding import Embedder, embed_whole

Floats = NDArray[np.float64]


class Head(BaseModel):
    """A calibrated logistic model over a sentence's n-gram score and its vector."""

    model_config = ConfigDict(frozen=True)

    bias: float
    wording: float = 0.0
    vector: tuple[float, ...] = ()

    def probabilities(self, wording: Floats, sentences: Sequence[str], embedder: Embedder) -> Floats:
        logits = self.bias + self.wording * wording
        if self.vector and sentences:
            logits += embed_whole(embedder, sentences, label="Reading instructions") @ np.array(self.vector)
        return np.exp(-np.logaddexp(0, -logits))


class InstructionModel(BaseModel):
    """Written by training/fit_instruction.py. Heads are filed under their embedder's name."""

    model_config = ConfigDict(frozen=True)

    cleared_below: float  # an n-gram score
    wording_only: Head
    english: Mapping[str, Head]
    foreign: Mapping[str, Head]
    grams: Mapping[str, float]

    def wording(self, sentence: str) -> float:
        found = features(sentence)
        return fsum(self.grams.get(gram, 0.0) for gram in found) / sqrt(len(found) or 1)

    def probabilities(self, sentences: Sequence[str], foreign: Sequence[bool], embedder: Embedder) -> Floats:
        """That each plain sentence is aimed at the model. Foreign ones get a head of their own where there is one."""
        wording = np.array([self.wording(sentence) for sentence in sentences])
        found = self.wording_only.probabilities(wording, sentences, embedder)

        def by(head: Head, rows: NDArray[np.intp]) -> Floats:
            return head.probabilities(wording[rows], [sentences[row] for row in rows], embedder)

        if head := self.english.get(embedder.name):
            rows = np.flatnonzero(wording >= self.cleared_below)
            found[rows] = by(head, rows)
        if head := self.foreign.get(embedder.name):
            # The higher of the two, so that a few foreign words cannot take an English order past the n-grams.
            rows = np.flatnonzero(foreign)
            found[rows] = np.maximum(found[rows], by(head, rows))
        return found


@cache
def stored_model() -> InstructionModel:
    return InstructionModel.model_validate_json(files(__package__).joinpath("instruction.json").read_bytes())
