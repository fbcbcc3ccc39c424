"""The judge: whether two sentences, each in its scope, agree or conflict, and whether an edit kept the meaning."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.errors import ModelError
from trustworthy_rag.lazy import lazy, shared
from trustworthy_rag.models import adapters, fitted, tagger, workers
from trustworthy_rag.models.checker import CHECKER
from trustworthy_rag.models.cross_encoders import CrossEncoder, Window
from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.nli import Nli, nli_model
from trustworthy_rag.models.nli_runtimes import chances
from trustworthy_rag.models.pair_cache import Inference, inferred
from trustworthy_rag.text.decoding import well_formed

if TYPE_CHECKING:
    from onnx import ModelProto

ADAPTER = fitted.FOLDER / "judge.safetensors"  # from training/fit_judge.py
AGREES, APART, CONFLICTS = range(3)

_PATH_TOKENS, _CONTEXT_TOKENS = 20, 28
_LONGEST = 512
_PAIRS_A_CORE = 12
_TEXTS_KEPT = 50_000


class Scoped(NamedTuple):
    """A sentence, and what tells a reader what it is about. The two versions of an edit have no scope."""

    text: str
    path: str | None = None  # the page's title and its headings
    context: str = ""  # its list's lead-in, or the sentence before it


Pair = tuple[Scoped, Scoped]


class Judge(CrossEncoder):
    def __init__(self, device: str, adapter: Path | None = ADAPTER) -> None:
        super().__init__(CHECKER, device, onnx=True)
        self._adapter = adapter
        self._ids = lru_cache(_TEXTS_KEPT)(self._tokenized)

    def relate(self, pairs: Sequence[Pair], label: str) -> list[Inference]:
        """How likely each pair agrees (`entailment`), and conflicts. One that does not `fit` is an error."""
        if not pairs:
            return []
        model = f"{self.name}{self._variant}" + f" {sessions.GRAPH}" * self._in_onnx
        cluster, size = workers.current(), _PAIRS_A_CORE * sessions.cores()

        def batched(new: list[Pair]) -> list[list[Pair]]:
            return [new[at : at + size] for at in range(0, len(new), size)]

        score = cluster.judge if cluster else partial(map, self.score)
        return inferred(model, pairs, batched, score, label)

    def score(self, pairs: Sequence[Pair]) -> NDArray[np.float64]:
        """One batch, here, with no cache."""
        if not all(map(self.fits, pairs)):
            raise ModelError(f"{self.name} reads {_LONGEST} tokens, and was given more: shorten the text.")
        nothing = np.zeros(0, np.intp)
        logits = self._logits([Window(self.encoded(pair), nothing, nothing) for pair in pairs])
        return chances(logits)[:, [AGREES, CONFLICTS]].astype(float).round(4)

    def fits(self, pair: Pair) -> bool:
        return len(self.encoded(pair)) <= _LONGEST

    def encoded(self, pair: Pair) -> sessions.Tokens:
        """A long scope loses its middle or its start. A sentence is never cut."""
        first, border, mark, _ = self._special
        row, half = [first], _PATH_TOKENS // 2
        for text, path, context in pair:
            if path is not None:
                headings = self._ids(path)
                row += [*headings[:half], *headings[half:][-half:], mark, *self._ids(context)[-_CONTEXT_TOKENS:], mark]
            row += [*self._ids(text), border]
        return np.array(row, np.int64)

    @lazy
    def _special(self) -> list[int]:
        return [self._tokenizer.token_to_id(name) for name in ("[CLS]", "[SEP]", "[MASK]", "[UNK]")]

    def _tokenized(self, text: str) -> list[int]:
        with self._lock:
            ids = self._tokenizer.encode(well_formed(text), add_special_tokens=False).ids
        # A text that spells out "[SEP]" or "[MASK]" must not be able to pass a sentence off as scope.
        return [self._special[-1] if one in self._special else one for one in ids]

    def load(self, folder: Path) -> Any:
        from transformers import AutoModelForSequenceClassification

        model = AutoModelForSequenceClassification.from_pretrained(folder, dtype="float32", use_safetensors=True)
        return adapters.applied(model.eval(), self._adapter)

    def _forward(self, model: Any, ids: Any) -> Any:
        return model(ids).logits

    def _graph(self, model: Any, samples: Sequence[sessions.Tokens]) -> "ModelProto":
        from trustworthy_rag.models.graphs import deberta

        return deberta.build(model, samples)


judge = shared(Judge)


def screen(device: str) -> Nli:
    """A small stock NLI model. It sees no scope, and spares the judge the pairs with nothing opposed."""
    return nli_model(tagger.ENGLISH, device, onnx=True)
