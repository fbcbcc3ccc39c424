"""Natural-language inference: does one text entail or contradict another?"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trustworthy_rag.errors import ModelError
from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models import nli_runtimes, workers
from trustworthy_rag.models.download import fingerprint, model_folder
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.loading import choose_device, loading, tokenizer_in
from trustworthy_rag.models.local_model import LocalModel
from trustworthy_rag.models.pair_cache import Inference, inferred

Pair = tuple[str, str]  # premise, hypothesis

_BATCH_PAIRS = 16
_BATCH_TOKENS = 1024  # padding included
_MOST_PADDING = 1.3  # a batch's longest pair against its shortest
_PAIRS_A_CORE = 6
_DIGITS = 4
# The ONNX export is scaled on these and checked on them. The long one reaches the distances that share a bucket.
_PROBES: tuple[list[Pair], ...] = (
    [("The gate opens at six.", "The gate is never open."), ("Rain fell all day in the valley.", "It rained.")],
    [("The ferry carries forty cars and leaves every hour. " * 30, "The ferry leaves hourly.")],
    [("Cats purr.", "Dogs bark at night."), ("Tea is free.", "Tea costs two euros."), ("A", "B")],
)


@dataclass(frozen=True)
class _Labels:
    entailment: int
    contradiction: int | None  # a two-label checker only says supported or not


class Nli(LocalModel):
    """Loads each of its parts at first use: pairs that are all in the cache need no weights."""

    @lazy
    def max_tokens(self) -> int:
        """Of a premise and a hypothesis together."""
        with self._lock:
            longest = min(self._tokenizer.model_max_length, self._config.get("max_position_embeddings", 512))
            return int(longest - self._tokenizer.num_special_tokens_to_add(pair=True))

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(self._tokenizer.backend_tokenizer.encode(one, add_special_tokens=False)) for one in texts]

    def infer(self, pairs: Sequence[Pair], label: str = "Comparing statements") -> list[Inference]:
        """Scores each distinct pair once. A pair over `max_tokens` is an error: nothing is truncated."""
        if not pairs:
            return []
        model = f"{self.name}@{fingerprint(self._folder)}" + f" {sessions.GRAPH}" * self._in_onnx
        if cluster := workers.current():
            return inferred(model, pairs, self._batches, partial(cluster.infer, self.name, self._onnx), label)
        return inferred(model, pairs, self._batches, partial(map, self.score), label)

    def _batches(self, pairs: list[Pair]) -> Iterator[list[Pair]]:
        """The longest first, so that the cores finish together."""
        sizes = np.add(self.count_tokens([pair[0] for pair in pairs]), self.count_tokens([pair[1] for pair in pairs]))
        batch: list[Pair] = []
        longest = 0
        for size, pair in sorted(zip(sizes.tolist(), pairs, strict=True), reverse=True):
            if size > self.max_tokens:
                raise ModelError(f"{self.name} reads {self.max_tokens} tokens, and was given {size}: shorten the text.")
            if self._in_onnx:
                full = len(batch) == _PAIRS_A_CORE * sessions.cores()
            else:
                full = len(batch) == _BATCH_PAIRS or longest * (len(batch) + 1) > _BATCH_TOKENS
                full = full or longest > size * _MOST_PADDING
            if batch and full:
                yield batch
                batch = []
            longest = longest if batch else size
            batch.append(pair)
        if batch:
            yield batch

    def score(self, pairs: list[Pair]) -> list[Inference]:
        """One batch, here, with no cache."""
        with self._lock:
            labels, runtime, batch = self._labels, self._runtime, self._batch(pairs)
            logits = self._checked(lambda: runtime(batch))
        chances = nli_runtimes.chances(logits).round(_DIGITS).tolist()
        return [
            Inference(row[labels.entailment], 0.0 if labels.contradiction is None else row[labels.contradiction])
            for row in chances
        ]

    def _batch(self, pairs: list[Pair]) -> nli_runtimes.Batch:
        encoded = [self._tokenizer.backend_tokenizer.encode(*pair) for pair in pairs]
        rows = {"input_ids": [one.ids for one in encoded], "token_type_ids": [one.type_ids for one in encoded]}
        wanted = {name: its for name, its in rows.items() if name in self._tokenizer.model_input_names}
        return {name: np.array(ids, np.int64) for name, ids in self._tokenizer.pad(wanted).items()}

    @lazy
    def _folder(self) -> Path:
        return model_folder(self.name)

    @lazy
    def _config(self) -> Any:
        with loading(self.name) as folder:
            return json.loads((folder / "config.json").read_text(encoding="utf-8"))

    @lazy
    def _tokenizer(self) -> Any:
        with loading(self.name) as folder:
            return tokenizer_in(folder)

    @lazy
    def _labels(self) -> _Labels:
        index = {label.lower(): int(number) for number, label in self._config.get("id2label", {}).items()}
        if "entailment" not in index:
            raise ModelError(f"{self.name} has no label called entailment: choose an NLI model.")
        return _Labels(index["entailment"], index.get("contradiction"))

    @lazy
    def _runtime(self) -> nli_runtimes.Runtime:
        probes = [self._batch(pairs) for pairs in _PROBES]
        with loading(self.name) as folder:
            export = partial(nli_runtimes.onnx_runtime, self.name, folder, probes)
            fast, self.notice = sessions.tried(self.name, lambda: export() if self._in_onnx else None)
            return fast or nli_runtimes.torch_runtime(folder, choose_device(self._device))


nli_model = shared(Nli)
