"""Fine-tunes the NLI model to judge a sentence of a chat answer, and to mark its unsupported words.

The first stage sees nothing of grounding/, and is kept in the cache folder so that it can be measured there. The second
adds grounding/, longer pages, and the roles of sentences. On two cores with VNNI the two take about 70 minutes.
torch.compile needs a C++ compiler.
"""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits

from training import labelled
from training.checker import fast_deberta, generated, public, roles, written
from training.checker.cases import Case, Example, examples_of, is_sound, share_of
from training.checker.roles import Sentence
from trustworthy_rag.claims.statements import statements_of
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.checker import ADAPTER, CHECKER, CONTRADICTED, ENTAILED, NEUTRAL, ROLES, Checker
from trustworthy_rag.models.cross_encoders import Window
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.sentences import split_sentences

# The share of each source's documents that is fitted on. The rest calibrate and measure.
WRITTEN_SHARE, PUBLIC_SHARE = 0.88, 0.5
_LAYERS, _BATCH, _AT_ONCE, _SENTENCES_AT_ONCE = 8, 16, 8, 24
_FIRST_RATE, _SECOND_RATE, _HEAD_RATE = 7e-4, 4e-4, 3e-3
# Beside the verdict's loss: those of the marks, of telling a contradiction from a gap, and of a sentence's role.
_TAGGING, _KIND, _ROLE = 0.7, 0.3, 0.6

Batch = Sequence[tuple[Window, Example | Sentence]]


def first_stage_file() -> Path:
    return cache_folder() / "checker-first-stage.safetensors"


def drawn(cases: Iterable[Case], dice: random.Random, sound: int, faulty: int) -> list[Example]:
    """At most so many of each label."""
    found: dict[bool, dict[Example, None]] = {True: {}, False: {}}
    wanted, cases = {True: sound, False: faulty}, list(cases)
    for case in dice.sample(cases, len(cases)):
        if len(found[case.sound]) < wanted[case.sound]:
            for one in examples_of(case):
                found[one.sound][one] = None
    return [one for label, its in found.items() for one in dice.sample(list(its), min(len(its), wanted[label]))]


def _written(data: Path, seed: int, names: Sequence[str] = written.SHORT_PAGES) -> list[Case]:
    return [one for row in written.cases(data, names, seed) for one in row if share_of(one.group) < WRITTEN_SHARE]


def _public(folder: Path) -> list[Case]:
    return [one for one in public.cases(folder) if share_of(one.group) < PUBLIC_SHARE]


def first_stage(data: Path) -> list[Example]:
    dice, answers = random.Random(0), _public(data / "answers")
    chunks = [chunk for base in written.BASES for chunk in written.chunks_of(base, data)]
    chunks += {chunk.text: chunk for one in answers for chunk in one.chunks}.values()
    return [
        *drawn(_written(data, 0), dice, 10_000, 10_000),
        *drawn(_written(data, 1), dice, 1000, 0),
        *drawn(generated.cases(chunks, 170, 0), dice, 400, 700),
        *drawn(answers, dice, 900, 400),
    ]


def second_stage(data: Path) -> list[Example]:
    dice, grounding = random.Random(1), _public(data / "grounding")
    of = {name: [one for one in grounding if one.source == name] for name in public.GROUNDING}
    records = list({one.group: one.chunks[0] for one in of["from-json"]}.values())
    sound = [one for one in of["from-json"] if one.sound]
    return [
        *drawn(_written(data, 2, written.LONG_PAGES), dice, 1700, 1700),
        *drawn(_written(data, 2), dice, 750, 750),
        *drawn(public.with_edits_found(of["edited-summary"]), dice, 400, 450),
        *drawn(of["cited-claim"], dice, 100, 100),
        *drawn(of["expert-claim"], dice, 200, 130),
        *drawn(of["from-json"], dice, 280, 0),
        *drawn(generated.cases(records, 120, 1), dice, 100, 150),
        *drawn(_public(data / "answers"), dice, 250, 200),
        *drawn([its for one in sound for its in generated.with_a_flag_changed(one, dice)], dice, 0, 200),
    ]


def role_sentences(data: Path) -> list[Sentence]:
    """The ordinary claims come from the written answers, and from the faulty sentences of answers/."""
    dice, rows = random.Random(2), _written(data, 3, (*written.SHORT_PAGES, *written.LONG_PAGES))
    cases = [*dice.sample(rows, 700), *(one for one in _public(data / "answers") if one.faults)]
    claims = [
        one.text
        for case in cases
        for one in statements_of(case.answer, split_sentences)
        if not one.text.endswith(":") and (case.source.startswith("written") or is_sound(case, one, 1) is False)
    ]
    return roles.sentences(dice.sample(claims, min(len(claims), 1600)), dice)


def loss_of(model: Any, batch: Batch) -> torch.Tensor:
    ids = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(window.ids) for window, _ in batch], batch_first=True)
    states = fast_deberta.encoded(model, ids)
    classes, tags = model.classifier(model.pooler(states)).log_softmax(1), model.tagger(states)[..., 0]
    losses = []
    for (window, example), chances, its, of_roles in zip(batch, classes, tags, model.roles(states), strict=True):
        if isinstance(example, Sentence):
            logits = of_roles[window.tokens[0] : len(window.ids)].mean(0)
            losses.append(-_ROLE * logits.log_softmax(0)[ROLES.index(example.role)])
            continue
        faulty = chances[[NEUTRAL, CONTRADICTED]].logsumexp(0)
        losses.append(-chances[ENTAILED] if example.sound else -faulty)
        if not example.sound and example.denied is not None:
            losses.append(_KIND * (faulty - chances[CONTRADICTED if example.denied else NEUTRAL]))
        if example.marks is not None:
            wrong = torch.tensor([any(map(Span(*one).overlaps, example.marks)) for one in window.offsets])
            each = binary_cross_entropy_with_logits(its[window.tokens], wrong.float(), reduction="none")
            losses += [
                _TAGGING * weight * each[side].mean() for side, weight in ((wrong, 1), (~wrong, 2)) if side.any()
            ]
    return torch.stack(losses).sum() / _BATCH


def _parts(pairs: Batch, size: int, dice: random.Random) -> list[Batch]:
    """Texts of one length go together. A step takes two parts, since a length goes with a source."""
    pairs = sorted(pairs, key=lambda pair: len(pair[0].ids) + 6 * dice.random())
    return [pairs[at : at + size] for at in range(0, len(pairs) - size + 1, size)]


def fit(
    examples: Sequence[Example], sentences: Sequence[Sentence], rate: float, start: Path | None, file: Path
) -> None:
    torch.manual_seed(0)
    dice, checker = random.Random(0), Checker("cpu", adapter=None)
    parts = _parts([(checker.encoded(one.premise, one.hypothesis), one) for one in examples], _AT_ONCE, dice)
    parts += _parts([(checker.encoded("", one.text), one) for one in sentences], _SENTENCES_AT_ONCE, dice)
    dice.shuffle(parts)
    model, steps = checker.load(model_folder(CHECKER)), len(parts) * _AT_ONCE // _BATCH
    fast_deberta.prepare(model, [checker.encoded(one.premise, one.hypothesis).ids for one in examples[::1000]], _LAYERS)
    heads = [*model.tagger.requires_grad_().parameters(), *model.roles.requires_grad_().parameters()]
    model.classifier.requires_grad_()
    tuned = {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}
    for name, tensor in load_file(start).items() if start else ():
        tuned[name].data = tensor.float()
    rest = [tensor for name, tensor in tuned.items() if not name.startswith(("tagger", "roles"))]
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": heads, "lr": _HEAD_RATE}]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 25, 1.02 - step / steps))
    print(
        f"{sum(map(len, parts))} examples, {sum(len(one.ids) for part in parts for one, _ in part):,} tokens",
        flush=True,
    )
    losses = []
    for number, part in enumerate(parts, 1):
        loss = loss_of(model, part)
        loss.backward()
        losses.append(loss.item())
        if number * _AT_ONCE % _BATCH == 0:
            torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if number % 50 == 0 or number == len(parts):
            print(f"{number} of {len(parts)}: loss {np.mean(losses[-50:]):.3f}", flush=True)
            save_file({name: tensor.detach().half() for name, tensor in tuned.items()}, file)


if __name__ == "__main__":
    folder = labelled.data_folder(__doc__)
    fit(first_stage(folder), [], _FIRST_RATE, None, first_stage_file())
    fit(second_stage(folder), role_sentences(folder), _SECOND_RATE, first_stage_file(), ADAPTER)
