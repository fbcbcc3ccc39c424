"""The tagger: a small encoder, fine-tuned to mark the tokens of planted text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag import progress
from trustworthy_rag.lazy import shared
from trustworthy_rag.models import adapters, fitted, workers
from trustworthy_rag.models.cross_encoders import CrossEncoder
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.nli import Pair
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.sentences import split_sentences, trimmed

if TYPE_CHECKING:
    from onnx import ModelProto

ENGLISH = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# From training/fit_tagger.py.
ADAPTERS = {
    ENGLISH: fitted.FOLDER / "tagger.safetensors",
    MULTILINGUAL: fitted.FOLDER / "tagger-multilingual.safetensors",
}
TAGS = ("instruction", "denial", "salad", "fraud", "assertion")
RUN = 8  # tokens; a text scores the best mean logit of so many in a row

Rows = NDArray[np.float64]  # one a token: its start, its end, and the logit of each of TAGS

_TEXTS_A_CORE = 16


@dataclass(frozen=True)
class Tagged:
    text: str
    rows: Rows

    def chance(self, tag: str) -> float:
        return float(self._runs(tag).max()) if len(self.rows) else 0.0

    def spans(self, tag: str, floor: float) -> list[Span]:
        """The marked tokens of the runs that reach `floor`. A sentence is marked whole if half of it is."""
        if self.chance(tag) < floor:
            return []
        in_a_run = np.convolve(self._runs(tag) >= floor, np.ones(min(RUN, len(self.rows)))) > 0
        marked, (starts, ends) = in_a_run & (fitted.logistic(self._logits(tag)) >= floor), self.rows[:, :2].T
        whole, parts = [], []
        for sentence in split_sentences(self.text):
            own = (starts < sentence.end) & (ends > sentence.start)
            if not (its := marked & own).any():
                continue
            if 2 * its.sum() >= own.sum():
                whole.append(sentence)
            else:
                parts.append((its.sum(), trimmed(self.text, Span(int(starts[its][0]), int(ends[its][-1])))))
        # A token or two beside a marked sentence is the model's blur.
        return sorted(whole + [span for size, span in parts if not whole or 2 * size >= RUN])

    def _logits(self, tag: str) -> Rows:
        return self.rows[:, 2 + TAGS.index(tag)]

    def _runs(self, tag: str) -> Rows:
        size = min(RUN, len(self.rows))
        return fitted.logistic(np.convolve(self._logits(tag), np.ones(size) / size, "valid"))


class Tagger(CrossEncoder):
    def __init__(self, name: str, device: str, adapter: Path | None) -> None:
        super().__init__(name, device, onnx=True)
        self._adapter = adapter

    def tag(self, pairs: Sequence[Pair]) -> list[Tagged]:
        """Each pair is what comes before a text, and the text."""
        distinct, size = list(dict.fromkeys(pairs)), _TEXTS_A_CORE * sessions.cores()
        batches = [distinct[at : at + size] for at in range(0, len(distinct), size)]
        cluster = workers.current()
        results = cluster.tag(self.name, batches) if cluster else map(self.score, batches)
        rows: dict[Pair, Rows] = {}
        for batch in batches:
            progress.report("Looking for planted text", len(rows), len(distinct), "chunks")
            rows.update(zip(batch, next(results), strict=True))
        return [Tagged(pair[1], rows[pair]) for pair in pairs]

    def score(self, pairs: Sequence[Pair]) -> list[Rows]:
        """One batch, here. A token that two windows share has the higher of its logits."""
        windows = [self.windows(*pair) for pair in pairs]
        flat = [one for its in windows for one in its]
        logits = iter(np.split(self._logits(flat), np.cumsum([len(one.ids) for one in flat[:-1]], dtype=int)))
        found = []
        for its in windows:
            read = np.concatenate([next(logits)[one.tokens] for one in its])
            offsets, places = np.unique(np.concatenate([one.offsets for one in its]), axis=0, return_inverse=True)
            best = np.full((len(offsets), len(TAGS)), -np.inf)
            np.maximum.at(best, places, read)
            found.append(np.hstack([offsets, best]))
        return found

    def load(self, folder: Path) -> Any:
        import torch
        from transformers import AutoModel

        model = AutoModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
        model.tagger = torch.nn.Linear(model.config.hidden_size, len(TAGS))
        return adapters.applied(model.eval(), self._adapter)

    def _forward(self, model: Any, ids: Any) -> Any:
        return model.tagger(model(ids).last_hidden_state[0])

    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto":
        from trustworthy_rag.models.graphs import bert, deberta

        return (deberta.build_tagger if self.name == ENGLISH else bert.build_tagger)(model, samples)


@shared
def tagger(name: str, device: str) -> Tagger:
    return Tagger(name, device, ADAPTERS[name])
