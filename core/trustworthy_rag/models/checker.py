"""The claim checker: the NLI model, fine-tuned to find the claims of an answer, judge them, and mark their faults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trustworthy_rag import progress
from trustworthy_rag.errors import ModelError
from trustworthy_rag.lazy import shared
from trustworthy_rag.models import adapters, fitted
from trustworthy_rag.models.cross_encoders import CrossEncoder, Floats, Window, keeping_offsets
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.nli import Pair
from trustworthy_rag.models.nli_runtimes import chances
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Span

if TYPE_CHECKING:
    from onnx import ModelProto

CHECKER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ADAPTER = Path(__file__).parent / "weights" / "checker.safetensors"  # from training/fit_checker.py
ENTAILED, NEUTRAL, CONTRADICTED = range(3)  # at the pinned revision
ROLES = ("claim", "pleasantry", "decline")

_CLASSES, _DOUBT, _ROLES = slice(0, 3), 3, slice(4, 7)  # the columns of a token's row
_UNKNOWN = 3  # the id of [UNK]
_LONGEST = 512  # tokens
_PAIRS_A_CORE = 6


@dataclass(frozen=True)
class Judgement:
    entailment: float
    contradiction: float
    doubts: tuple[tuple[Span, float], ...] = ()  # each token of the hypothesis, and how likely it is unsupported


class Checker(CrossEncoder):
    def __init__(self, device: str, adapter: Path | None = ADAPTER) -> None:
        super().__init__(CHECKER, device, onnx=True)
        self._adapter = adapter

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement]:
        judgements = []
        for window, rows in self._read(pairs, "Checking claims"):
            classes = chances(rows[:1, _CLASSES])[0].tolist()
            spans = (Span(*one) for one in window.offsets.tolist())
            doubts = tuple(zip(spans, fitted.logistic(rows[1:-1, _DOUBT]).tolist(), strict=True))
            judgements.append(Judgement(classes[ENTAILED], classes[CONTRADICTED], doubts))
        return judgements

    def roles(self, sentences: Sequence[str]) -> list[dict[str, float]]:
        """The probability of each of ROLES. A sentence is read alone, so no source can talk it out of being checked."""
        read = self._read([("", sentence) for sentence in sentences], "Finding claims")
        means = (rows[1:, _ROLES].mean(axis=0, keepdims=True) for _, rows in read)
        return [dict(zip(ROLES, chances(logits)[0].tolist(), strict=True)) for logits in means]

    def _read(self, pairs: Sequence[Pair], label: str) -> Iterator[tuple[Window, Floats]]:
        """A row for the first token, for each of the hypothesis, and for the last."""
        size = _PAIRS_A_CORE * sessions.cores()
        for start in range(0, len(pairs), size):
            progress.report(label, start, len(pairs), "sentences")
            windows = [self.encoded(*pair) for pair in pairs[start : start + size]]
            ends = np.cumsum([len(one.tokens) + 2 for one in windows])
            yield from zip(windows, np.split(self._logits(windows), ends[:-1]), strict=True)

    def encoded(self, premise: str, hypothesis: str) -> Window:
        with self._lock:
            pair = self._tokenizer.encode(well_formed(premise), keeping_offsets(hypothesis))
        if len(pair.ids) > _LONGEST:
            raise ModelError(f"{self.name} reads {_LONGEST} tokens, and was given {len(pair.ids)}: shorten the text.")
        tokens = np.flatnonzero([text == 1 for text in pair.sequence_ids])
        # The vocabulary has "[SEP]" as an ordinary piece too, and a text must not be able to end the premise.
        spelled = np.isin(pair.ids, (pair.ids[0], pair.ids[-1])) & np.logical_not(pair.special_tokens_mask)
        return Window(
            np.where(spelled, _UNKNOWN, pair.ids).astype(np.int64), tokens, np.array(pair.offsets, np.intp)[tokens]
        )

    def load(self, folder: Path) -> Any:
        import torch
        from transformers import AutoModelForSequenceClassification

        model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
        model.tagger = torch.nn.Linear(model.config.hidden_size, 1)
        model.roles = torch.nn.Linear(model.config.hidden_size, len(ROLES))
        return adapters.applied(model.eval(), self._adapter)

    def _forward(self, model: Any, ids: Any) -> Any:
        import torch

        first_separator = ids[0].tolist().index(int(ids[0, -1]))
        states = model.deberta(ids).last_hidden_state[0, [0, *range(first_separator + 1, ids.shape[1])]]
        return torch.cat(
            [model.classifier(model.pooler(states[:, None])), model.tagger(states), model.roles(states)], 1
        )

    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto":
        from trustworthy_rag.models.graphs import deberta

        return deberta.build_checker(model, samples)


checker = shared(Checker)
