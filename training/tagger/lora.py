"""Fine-tuning on a CPU: a low-rank update (LoRA) in bfloat16, on batches of a few fixed shapes, which oneDNN caches."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import avg_pool1d, linear, softplus

from training.checker import fast_deberta
from training.tagger.sources import Text
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.tagger import ENGLISH, MULTILINGUAL, RUN, TAGS, Tagger

_WIDTHS, _TOKENS = (16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 256, 512), 1536
_RANKS = {ENGLISH: 32, MULTILINGUAL: 16}
_ASSERTION = TAGS.index("assertion")


@dataclass(frozen=True)
class Example:
    ids: Tensor
    labels: Tensor  # tokens × tags: 1, 0, or -1 where there is nothing to learn


def example(text: Text, tagger: Tagger) -> Example:
    window = tagger.windows(text.before, text.plain)[0]
    labels, offset = np.zeros((len(window.tokens), len(TAGS))), 0
    for piece, tag in text.parts:
        if tag:
            ends = window.offsets[:, 1]
            labels[(ends > offset) & (ends <= offset + len(piece)), TAGS.index(tag)] = 1
        offset += len(piece)
    labels[(labels.max(1, keepdims=True) > labels)] = -1  # planted text of one kind may well look like another
    if text.tag == "fraud":  # but fraud speaks to a person
        labels[:, TAGS.index("instruction")] = 0
    if not text.source.startswith("comments"):
        labels[:, _ASSERTION] = -1
    whole = torch.full((len(window.ids), len(TAGS)), -1.0)
    whole[window.tokens] = torch.from_numpy(labels).float()
    return Example(torch.from_numpy(window.ids), whole)


class _Updated(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = base.weight, base.bias
        self.down = torch.nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, torch.addmm(self.weight, self.up.bfloat16(), self.down.bfloat16()), self.bias)


class Trainee:
    def __init__(self, name: str, start: Path | None = None) -> None:
        torch.manual_seed(0)
        self.tagger = Tagger(name, "cpu", None)
        self.model = self.tagger.load(model_folder(name)).requires_grad_(False).bfloat16()
        self.model.set_attn_implementation("eager")
        self.model.tagger.float().requires_grad_()
        layers = self.model.encoder.layer
        for path, module in list(layers.named_modules()):
            if isinstance(module, torch.nn.Linear):
                layers.set_submodule(path, _Updated(module, _RANKS[name]))
        self.tuned = {path: one for path, one in self.model.named_parameters() if one.requires_grad}
        for path, tensor in load_file(start).items() if start else ():
            self.tuned[path].data = tensor.float()

    def save(self, file: Path) -> None:
        save_file({path: tensor.detach().half() for path, tensor in self.tuned.items()}, file)

    def _logits(self, batch: Sequence[Example], width: int) -> tuple[Tensor, Tensor]:
        ids = torch.zeros((len(batch), width), dtype=torch.long)
        mask, labels = torch.zeros_like(ids), torch.full((*ids.shape, len(TAGS)), -1.0)
        for row, one in enumerate(batch):
            ids[row, : len(one.ids)], mask[row, : len(one.ids)], labels[row, : len(one.ids)] = one.ids, 1, one.labels
        if self.tagger.name == ENGLISH:
            states = fast_deberta.encoded(self.model, ids)
        else:
            states = self.model(ids, attention_mask=mask).last_hidden_state
        return self.model.tagger(states.float()), labels

    def fit(self, texts: Sequence[Text], rate: float) -> None:
        examples = [example(one, self.tagger) for one in texts]
        batches = list(_batches(examples, random.Random(0)))
        random.Random(0).shuffle(batches)
        rest = [tensor for path, tensor in self.tuned.items() if not path.startswith("tagger")]
        groups: list[dict[str, Any]] = [{"params": rest}, {"params": self.model.tagger.parameters(), "lr": 5 * rate}]
        optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min((at + 1) / 30, 1.02 - at / len(batches)))
        losses: list[float] = []
        for width, rows in batches:
            loss = _loss(*self._logits([examples[at] for at in rows], width), len(losses) / len(batches) / 2)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.tuned.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if len(losses) % 50 == 0:
                print(f"{len(losses)} of {len(batches)}: loss {np.mean(losses[-50:]):.3f}", flush=True)


def _batches(examples: Sequence[Example], dice: random.Random) -> Iterator[tuple[int, list[int]]]:
    widths = np.take(_WIDTHS, np.searchsorted(_WIDTHS, [len(one.ids) for one in examples]))
    for width in _WIDTHS:
        rows, size = np.flatnonzero(widths == width).tolist(), _TOKENS // max(width, 48)
        dice.shuffle(rows)
        yield from ((width, rows[at : at + size]) for at in range(0, len(rows), size))


def _best_run(logits: Tensor, within: Tensor) -> Tensor:
    """Texts × tags: the highest mean of RUN tokens in a row, or of all where there are fewer."""
    sums, counts = (avg_pool1d(one.mT, RUN, 1) for one in (logits * within, within.float()))
    whole = (counts > 0) & (counts == counts.amax(2, keepdim=True))
    return torch.where(whole, sums / counts.clamp(min=1e-3), -30).amax(2)


def _loss(logits: Tensor, labels: Tensor, of_worst: float) -> Tensor:
    """Each token's, and that of an honest text's worst run, which is what raises a false alarm."""
    planted, honest = labels == 1, labels == 0
    missed = (softplus(-logits) * planted).sum(1) / planted.sum(1).clamp(min=1)
    marked = (softplus(logits) * honest).sum(1) / honest.sum(1).clamp(min=1)
    worst = softplus(_best_run(logits, honest)) * ~planted.any(1)
    return (missed + marked + of_worst * worst).sum() / 20
