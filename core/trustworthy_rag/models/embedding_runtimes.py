"""Two ways to run a sentence model: sentence-transformers on any device, and 8-bit ONNX Runtime on a CPU."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.models.graphs import sessions
from trustworthy_rag.models.loading import quiet_transformers, using

if TYPE_CHECKING:
    from onnx import ModelProto

# The export is scaled on these and checked on them.
_PROBES = (
    "The gate opens at six.",
    "Why is the ferry late? It carries 40 cars, leaves Oslo every hour, and waits for the night train. " * 3,
    "Never log `api_key`; see https://example.com/a?b=1 (CWE-532).",
    "Паром ходит дважды в день. Die Fähre fährt zweimal täglich.",
)
_LEAST_COSINE = 0.99


class Runtime(Protocol):
    longest: int  # tokens, the special ones included

    def count(self, texts: Sequence[str], *, special: bool = False) -> list[int]: ...

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]: ...

    def prompt(self, kind: str) -> str: ...


class InTorch:
    def __init__(self, folder: Path, device: str) -> None:
        quiet_transformers()
        import torch
        from sentence_transformers import SentenceTransformer

        options = {"use_safetensors": True, "dtype": torch.float32}
        self.model: Any = SentenceTransformer(str(folder), device=device, local_files_only=True, model_kwargs=options)
        self.longest = int(self.model.max_seq_length)

    def count(self, texts: Sequence[str], *, special: bool = False) -> list[int]:
        return [len(ids) for ids in self.model.tokenizer(list(texts), add_special_tokens=special)["input_ids"]]

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        with using(self.model.device):
            return np.asarray(self.model.encode(list(texts), prompt=prompt, show_progress_bar=False), np.float32)

    def prompt(self, kind: str) -> str:
        return str(self.model.prompts.get(kind) or "")


class InOnnx:
    """For the presets' models. Once exported, it imports neither torch nor transformers."""

    def __init__(self, name: str, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._folder = folder
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.longest = int(json.loads((folder / "sentence_bert_config.json").read_text("utf-8"))["max_seq_length"])
        self._session = sessions.exported(name, folder, self._export)

    def count(self, texts: Sequence[str], *, special: bool = False) -> list[int]:
        return list(map(len, self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=special)))

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        return self._session([self._tokens(prompt + text) for text in texts])

    def prompt(self, kind: str) -> str:
        return ""

    def _tokens(self, text: str) -> sessions.Tokens:
        """Cut as sentence-transformers cuts. `embed_whole` sends no text that is too long."""
        ids = self._tokenizer.encode(text.strip()).ids
        return np.array([*ids[:-1][: self.longest - 1], ids[-1]], np.int64)

    def _export(self) -> tuple["ModelProto", sessions.Check]:
        from trustworthy_rag.models.graphs import bert

        original, samples = InTorch(self._folder, "cpu"), [self._tokens(text) for text in _PROBES]
        wanted = original.encode(_PROBES, "")

        def check(session: sessions.Session) -> bool:
            found = session(samples)
            cosines = (found * wanted).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(wanted, axis=1)
            return bool(cosines.min() >= _LEAST_COSINE)

        return bert.build(original.model[0].auto_model, samples), check
