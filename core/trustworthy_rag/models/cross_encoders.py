"""Two models that read a question and a text together: one ranks the text, and one marks the answer in it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models import adapters, priority
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.loading import choose_device, loading, tokenizer_in, using
from trustworthy_rag.models.local_model import LocalModel
from trustworthy_rag.text.decoding import well_formed

if TYPE_CHECKING:
    from onnx import ModelProto

Floats = NDArray[np.float32]

RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
READER = "deepset/roberta-base-squad2"
ADAPTER = Path(__file__).parent / "weights" / "reader.safetensors"  # from training/fit_reader.py

_WINDOW, _OVERLAP = 448, 64  # tokens; a longer text is read in several windows
_LONGEST_QUESTION = 160  # tokens; of a longer one, these models read the start and the end
_RANKS_KEPT = 256
_TOLERANCE = 0.5  # the mean error of an export's logits; rounding gives about 0.1, and a wrong graph over 2
# The export is scaled on these and checked on them.
_PROBES = (
    ("When does the gate open?", "The gate opens at six. It shuts at ten."),
    ("can I bring a bike", "Ferries > Deck\nThe ferry carries 40 cars, leaves Oslo hourly, and takes no bikes. " * 6),
    ("Who signs form SF-182?", "Never log `api_key`; see https://example.com/a?b=1 (CWE-532). Fee: $25; Owner: HR"),
)


@dataclass(frozen=True)
class Window:
    ids: sessions.Tokens
    tokens: NDArray[np.intp]  # which of them are the text's
    offsets: NDArray[np.intp]  # the characters that each of those covers


def keeping_offsets(text: str) -> str:
    """DeBERTa's tokenizer drops control characters, and then miscounts its offsets."""
    return re.sub(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]", " ", well_formed(text))


class CrossEncoder(LocalModel, ABC):
    _adapter: Path | None = None

    @property
    def loaded(self) -> bool:
        return "_session" in vars(self)

    @lazy
    def _variant(self) -> str:
        return adapters.variant(self._adapter)

    def windows(self, question: str, text: str) -> list[Window]:
        with self._lock:
            asked, read = (
                self._tokenizer.encode(keeping_offsets(one), add_special_tokens=False) for one in (question, text)
            )
            first, last = self._tokenizer.encode("").ids
            border = self._tokenizer.encode("", "").ids[1:-1]
        ids, half = asked.ids, _LONGEST_QUESTION // 2
        opening = [first, *ids[:half], *ids[half:][-half:], *border]
        size, ids, offsets = _WINDOW - len(opening), read.ids, np.array(read.offsets, np.intp).reshape(-1, 2)
        return [
            Window(
                np.array([*opening, *ids[start : start + size], last], np.int64),
                np.arange(len(offsets[start : start + size])) + len(opening),
                offsets[start : start + size],
            )
            for start in range(0, max(len(ids) - _OVERLAP, 1), size - _OVERLAP)
        ]

    def _logits(self, windows: Sequence[Window]) -> Floats:
        priority.yield_to_foreground()
        with self._lock:
            session = self._session
            return self._checked(lambda: session([window.ids for window in windows]))

    @lazy
    def _tokenizer(self) -> Any:
        with loading(self.name) as folder:
            return tokenizer_in(folder).backend_tokenizer

    @lazy
    def _session(self) -> sessions.Session:
        device, samples = choose_device(self._device), [one.ids for pair in _PROBES for one in self.windows(*pair)]
        with loading(self.name) as folder:

            def export() -> tuple["ModelProto", sessions.Check]:
                wanted = self._in_torch(model := self.load(folder))(samples)
                return self._graph(model, samples), lambda run: np.abs(run(samples) - wanted).mean() < _TOLERANCE

            fast, self.notice = sessions.tried(
                self.name,
                lambda: sessions.exported(self.name, folder, export, self._variant) if device == "cpu" else None,
            )
            return fast or self._in_torch(self.load(folder).to(device))

    def _in_torch(self, model: Any) -> sessions.Session:
        import torch

        @torch.inference_mode()
        def run(ids: sessions.Tokens) -> Floats:
            with using(model.device):
                return np.asarray(self._forward(model, torch.from_numpy(ids)[None].to(model.device)).cpu(), np.float32)

        return lambda texts: np.concatenate([run(ids) for ids in texts])

    @abstractmethod
    def load(self, folder: Path) -> Any: ...

    @abstractmethod
    def _forward(self, model: Any, ids: Any) -> Any: ...

    @abstractmethod
    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto": ...


class Ranker(CrossEncoder):
    def __init__(self, device: str) -> None:
        super().__init__(RANKER, device, onnx=True)
        self._latest: dict[tuple[str, str], float] = {}

    def rank(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: about 8 for a text that answers, and -11 for one on another subject.

        The latest are kept, since quoting ranks what the search has just ranked.
        """
        known = self._latest
        if new := [text for text in dict.fromkeys(texts) if (question, text) not in known]:
            windows = [self.windows(question, text) for text in new]
            logits = self._logits([one for its in windows for one in its])[:, 0]
            best = np.maximum.reduceat(logits, np.cumsum([0, *map(len, windows[:-1])]))
            known = known | {(question, text): float(one) for text, one in zip(new, best, strict=True)}
            self._latest = dict(list(known.items())[-_RANKS_KEPT:])
        return [known[question, text] for text in texts]

    def forget(self) -> None:
        self._latest = {}

    def load(self, folder: Path) -> Any:
        from transformers import AutoModelForSequenceClassification

        return AutoModelForSequenceClassification.from_pretrained(folder, use_safetensors=True).eval()

    def _forward(self, model: Any, ids: Any) -> Any:
        separators = (ids == ids[0, -1]).long()
        return model(ids, token_type_ids=separators.cumsum(1) - separators).logits

    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto":
        from trustworthy_rag.models.graphs import bert

        return bert.build_ranker(model, samples)


@dataclass(frozen=True)
class Marks:
    """For each token of a text, the log odds, against "no answer", that the answer starts and that it ends there."""

    offsets: NDArray[np.intp]
    odds: Floats


class Reader(CrossEncoder):
    def __init__(self, device: str, adapter: Path | None = ADAPTER) -> None:
        super().__init__(READER, device, onnx=True)
        self._adapter = adapter

    def read(self, question: str, texts: Sequence[str]) -> list[Marks]:
        if not (windows := [self.windows(question, text) for text in texts]):
            return []
        flat = [one for its in windows for one in its]
        logits = iter(np.split(self._logits(flat), np.cumsum([len(one.ids) for one in flat[:-1]], dtype=int)))
        marks = []
        for its in windows:
            odds = np.concatenate([rows[one.tokens] - rows[0] for one, rows in zip(its, logits, strict=False)])
            offsets, first = np.unique(np.concatenate([one.offsets for one in its]), axis=0, return_index=True)
            marks.append(Marks(offsets, odds[first]))
        return marks

    def load(self, folder: Path) -> Any:
        from transformers import AutoModelForQuestionAnswering

        model = AutoModelForQuestionAnswering.from_pretrained(folder, use_safetensors=True).eval()
        return adapters.applied(model, self._adapter)

    def _forward(self, model: Any, ids: Any) -> Any:
        return model.qa_outputs(model.base_model(ids).last_hidden_state[0])

    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto":
        from trustworthy_rag.models.graphs import bert

        return bert.build_reader(model, samples)


ranker, reader = shared(Ranker), shared(Reader)
