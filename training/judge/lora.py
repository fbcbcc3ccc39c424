"""One pass of fine-tuning on a CPU, by a low-rank update (LoRA) of the upper layers."""

import random
from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor

from training.checker import fast_deberta
from training.judge.examples import ALLOWED, Example
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.judge import Judge

_LAYERS, _BATCH = 8, 16
_BUCKET = 40  # batches that are sorted by length together
_SMOOTHING = 0.02


def fitted(examples: Sequence[Example], rate: float, start: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Any class that an example's mark allows will do. Only an edit has an order."""
    torch.manual_seed(0)
    dice, judge = random.Random(len(examples)), Judge("cpu", None)
    pairs = (one[1::-1] if not one.is_edit and dice.random() < 0.5 else one[:2] for one in examples)
    rows = [judge.encoded(pair) for pair in pairs]
    model = judge.load(model_folder(judge.name))
    fast_deberta.prepare(model, rows[::500], _LAYERS)
    model.classifier.requires_grad_()
    tuned = {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}
    for name, tensor in start.items():
        tuned[name].data = tensor.float()
    allowed = torch.tensor([[at in ALLOWED[one.mark] for at in range(3)] for one in examples])
    batches = list(_batches([len(row) for row in rows], dice))
    dice.shuffle(batches)
    optimiser = torch.optim.AdamW(tuned.values(), rate, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min((at + 1) / 40, 1.02 - at / len(batches)))
    for number, some in enumerate(batches, 1):
        ids = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(rows[at]) for at in some], batch_first=True)
        logs = model.classifier(model.pooler(fast_deberta.encoded(model, ids))).log_softmax(1)
        right = logs.masked_fill(~allowed[some], -1e4).logsumexp(1)
        loss = -(right * (1 - _SMOOTHING) + logs.mean(1) * _SMOOTHING).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if number % 50 == 0:
            print(f"{number} of {len(batches)}: loss {loss:.3f}", flush=True)
    return {name: tensor.detach().half() for name, tensor in tuned.items()}


def _batches(sizes: Sequence[int], dice: random.Random) -> Iterator[list[int]]:
    order = dice.sample(range(len(sizes)), len(sizes))
    for start in range(0, len(order), _BATCH * _BUCKET):
        bucket = sorted(order[start : start + _BATCH * _BUCKET], key=sizes.__getitem__)
        yield from (bucket[at : at + _BATCH] for at in range(0, len(bucket), _BATCH))
