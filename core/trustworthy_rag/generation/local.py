"""Answers from a small instruction-tuned model on this computer."""

import re
import threading
from collections.abc import Sequence
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError
from trustworthy_rag.generation.extractive import statements
from trustworthy_rag.generation.generator import NO_ANSWER
from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models.cross_encoders import RANKER, ranker
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.loading import choose_device, loading, quiet_transformers, using

MODEL = "google/flan-t5-base"
MODELS = (MODEL, RANKER)
# On the samples, a sentence that answers ranks above -3, and the best for an unanswerable question below -7.
_RELEVANT = -5.0
_RELATED = -8.0  # for a whole passage; one on another subject scores about -11
_FAR_BELOW = 12.0
_LONGEST_PROMPT = 3072  # tokens; T5 has no fixed limit, but its memory grows with the square of the length
_LONGEST_ANSWER = 160
# Advice reads better as a whole sentence, and the model says yes to a third of the questions whose source says no.
_WANTS_A_SENTENCE = re.compile(
    r"^\W*(?:why|how (?:to|do|can)|what (?:do|can) (?:I|we)"
    r"|is|are|am|was|were|do|does|did|can|could|may|must|will|would|has|have)\b|\bshould\b",
    re.IGNORECASE,
)
_DENIES = re.compile(r"\b(?:not|no|nothing|none|nobody|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_DECLINES = "unanswerable"  # the word it was trained to decline with


class LocalGenerator:
    name = "on this computer: flan-t5-base for short facts, else the best sentence"

    def __init__(self, device: str) -> None:
        self._device = device
        self._lock = threading.Lock()

    @lazy
    def _parts(self) -> tuple[Any, Any]:
        with loading(MODEL) as folder:
            quiet_transformers()
            from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

            model: Any = AutoModelForSeq2SeqLM.from_pretrained(folder, use_safetensors=True)
            return AutoTokenizer.from_pretrained(folder), model.to(choose_device(self._device)).eval()

    def answer(self, question: str, passages: Sequence[str]) -> str:
        """The model answers in fragments, which suits a name or a figure."""
        for model in MODELS:  # both now, so that any later question can be asked offline
            model_folder(model)
        sentence = self._best_sentence(question, passages)
        # A fragment cannot carry a denial: "does not cause weight gain" would become "weight gain".
        if _WANTS_A_SENTENCE.search(question) or (sentence != NO_ANSWER and _DENIES.search(sentence)):
            return sentence
        # Given a passage on another subject, the model may well take its answer from there.
        short = self.short_answer(question, self._related(question, passages))
        return sentence if short == NO_ANSWER else short

    def _best_sentence(self, question: str, passages: Sequence[str]) -> str:
        sentences = [sentence for passage in passages for sentence in statements(passage)]
        ranked = zip(ranker(self._device).rank(question, sentences), sentences, strict=True)
        return max((one for one in ranked if one[0] > _RELEVANT), default=(0, NO_ANSWER))[1]

    def _related(self, question: str, passages: Sequence[str]) -> list[str]:
        """Without those that have nothing to do with the question, where another has much."""
        scores = ranker(self._device).rank(question, passages)
        floor = min(_RELATED, max(scores) - _FAR_BELOW)
        return [one for one, score in zip(passages, scores, strict=True) if score > floor]

    def short_answer(self, question: str, passages: Sequence[str]) -> str:
        # Each passage is one line in quotes, and cannot hold a line break to leave it by.
        context = "\n".join(f'"{" ".join(statements(passage))}"' for passage in passages)
        prompt = (
            f"Answer the question from the context. If it does not hold the answer, say {_DECLINES}.\n\n"
            f"Context: {context}\n\nQuestion: {question}"
        )
        with self._lock:
            tokenizer, model = self._parts
            inputs = tokenizer(prompt, return_tensors="pt", split_special_tokens=True)
            if (size := inputs["input_ids"].shape[1]) > _LONGEST_PROMPT:
                raise ModelError(
                    f"The passages come to {size:,} tokens, and {MODEL} reads {_LONGEST_PROMPT:,}: lower K."
                )
            progress.report("Writing the answer")
            with using(model.device):
                given = inputs.to(model.device)
                tokens = model.generate(**given, max_new_tokens=_LONGEST_ANSWER, do_sample=False)[0].tolist()
            if tokens[-1] != tokenizer.eos_token_id:
                raise ModelError(f"{MODEL} did not finish its answer: ask a narrower question.")
            answer = str(tokenizer.decode(tokens, skip_special_tokens=True)).strip()
        return NO_ANSWER if answer.lower().rstrip(".") == _DECLINES else answer


local_generator = shared(LocalGenerator)
