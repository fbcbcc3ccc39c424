"""Teaches the reader to mark the sentence that answers a staff question, and none in a passage that is only near.

It fits a low-rank update (LoRA) to the upper layers in two stages: handbooks first, then also short answers on
look-alike subjects. On two cores it takes about 40 minutes with bfloat16, and several times that without.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from training import labelled, questions
from training.questions import Asked
from trustworthy_rag.models.cross_encoders import ADAPTER, READER, Reader, Window
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.retrieval.outline import Outlined, outline_texts
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.markup import plain

_LAYERS, _RANK = 8, 16
_EPOCHS, _BATCH = 3, 16
_FIRST_RATE, _SECOND_RATE = 6e-4, 4e-4
_REHEARSED = 4  # the second stage sees one handbook question in so many again, so that it does not forget them
_EXACT = 0.3  # the weight of the answer's own words, beside that of its sentence


@dataclass(frozen=True)
class Example:
    window: Window
    lines: list[Span]  # none, where the passage has no answer
    words: list[Span]


def example(reader: Reader, question: str, passage: Outlined, answers: dict[Any, str]) -> Example:
    text, spans = passage.laid_out()
    lines, words = [], []
    for line in (one for one in spans if one in answers):
        lines.append(spans[line])
        at = line.text.find(answers[line])
        words.append(Span(at, at + len(answers[line])).shifted(spans[line].start) if at >= 0 else spans[line])
    return Example(reader.windows(question, text)[0], lines, words)


def from_questions(reader: Reader, asked: Sequence[Asked], dice: random.Random) -> Iterator[Example]:
    """Drawn afresh for each epoch. Letter case, a missing path or a missing sentence must not give the label away."""
    for number, one in enumerate(asked):
        question = one.question.lower().rstrip("?") if dice.random() < 0.12 else one.question
        others = [its for its in one.retrieved if its not in one.answering]
        passages = dice.sample(one.answering, min(len(one.answering), 1))
        passages += dice.sample(others[:2], min(len(others), 1 if one.answers else 2))
        passages += dice.sample(others[2:], len(others) > 2 and dice.random() < 0.4)
        if one.answers and dice.random() < 0.35:
            passages.append(replace(passages[0], lines=tuple(x for x in passages[0].lines if x not in one.answers)))
        if dice.random() < 0.05 and one.kind != "part":  # a question that came before is no longer the one asked
            question = f"{asked[number - 1].question} {question}"
        for passage in passages:
            thinned = tuple(line for line in passage.lines if line in one.answers or dice.random() > 0.08)
            if thinned:
                path = passage.path if dice.random() > 0.08 else ()
                yield example(reader, question, replace(passage, path=path, lines=thinned), one.answers)


def from_replies(reader: Reader, rows: Sequence[dict[str, str]], dice: random.Random) -> Iterator[Example]:
    for row in rows:
        on, beside = outline_texts([row["on"], row["beside"]])
        cases = [(row["question"], on, row["key"]), (row["other"], beside, row["other_key"])]
        for question, reply, key in [dice.choice(cases), (row["question"], beside, "")]:
            holding = [line for line in reply.lines if key in line.text] or reply.lines
            yield example(reader, question, reply, dict.fromkeys(holding if key else (), key))


def from_siblings(reader: Reader, groups: Sequence[list[list[str]]], dice: random.Random) -> Iterator[Example]:
    """Each answer alone, among its siblings, or under its question as in an FAQ."""
    for group in groups:
        for question, answer, key in group:
            others = dice.sample([one for one in group if one[0] != question], len(group) - 1)
            alone = [one[1] for one in others]
            cases = [(answer, key), (alone[0], "")]
            if (draw := dice.random()) < 0.2:
                cases = [(" ".join(dice.sample([answer, *alone[:2]], 3)), key), (" ".join(alone), "")]
            elif draw < 0.3:
                cases = [(f"{question}\n\n{answer}", key), ("\n\n".join(others[0][:2]), "")]
            elif draw < 0.6:
                cases.append((alone[1] if draw < 0.52 else dice.choice(dice.choice(groups))[1], ""))
            for text, words in cases:
                (passage,) = outline_texts([text])
                own = [line for line in passage.lines if line.text in plain(answer)]
                holding = [line for line in own if words in line.text] or own
                if bool(words) == bool(answer in text and holding):
                    yield example(reader, question, passage, dict.fromkeys(holding if words else (), words))


class LowRank(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = torch.nn.Parameter(torch.randn(_RANK, base.in_features) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, _RANK))

    def forward(self, rows: torch.Tensor) -> Any:
        return self.base(rows) + rows @ self.down.T.to(rows.dtype) @ self.up.T.to(rows.dtype)


def loss_of(model: Any, batch: Sequence[Example]) -> torch.Tensor:
    """The likelihood of starting and ending within a right sentence, or else of the first token: "no answer"."""
    shape = (len(batch), max(len(one.window.ids) for one in batch))
    ids = np.full(shape, model.config.pad_token_id)
    allowed, in_line, exact = (np.zeros((*shape, 2), bool) for _ in range(3))
    for row, one in enumerate(batch):
        tokens, (starts, ends) = one.window.tokens, one.window.offsets.T
        ids[row, : len(one.window.ids)] = one.window.ids
        allowed[row, [0, *tokens]] = True
        for line, words in zip(one.lines, one.words, strict=True):
            in_line[row, tokens[(starts < line.end) & (ends > line.start)]] = True
            if len(within := tokens[(starts < words.end) & (ends > words.start)]):
                exact[row, within[0], 0] = exact[row, within[-1], 1] = True
        in_line[row, 0], exact[row, 0] = not in_line[row].any(), not exact[row].any()
    output = model(torch.from_numpy(ids), attention_mask=torch.from_numpy(ids != model.config.pad_token_id))
    logits = torch.stack([output.start_logits, output.end_logits], 2).float()
    every, loose, tight = (
        logits.masked_fill(~torch.from_numpy(mask), -1e4).logsumexp(1) for mask in (allowed, in_line, exact)
    )
    return ((every - loose) + _EXACT * (every - tight)).mean()


def batches(examples: list[Example], dice: random.Random) -> list[list[Example]]:
    examples.sort(key=lambda one: len(one.window.ids) + 8 * dice.random())
    grouped = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)]
    return dice.sample(grouped, len(grouped))


def fit(reader: Reader, steps: list[list[Example]], rate: float, start: Path | None = None) -> None:
    torch.manual_seed(0)
    precision = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    model = reader.load(model_folder(READER)).to(precision).requires_grad_(False)
    for layer in model.base_model.encoder.layer[-_LAYERS:]:
        for name, module in list(layer.named_modules()):
            if isinstance(module, torch.nn.Linear):
                layer.set_submodule(name, LowRank(module))
    factors = {name: factor for name, factor in model.named_parameters() if factor.requires_grad}
    for name, factor in load_file(start).items() if start else ():
        factors[name].data = factor.float()
    optimiser = torch.optim.AdamW(factors.values(), rate, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 30, 1 - step / len(steps)))
    losses = []
    for number, batch in enumerate(steps, 1):
        loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(factors.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if number % 25 == 0:
            print(f"step {number} of {len(steps)}: loss {np.mean(losses[-25:]):.3f}", flush=True)
    save_file({name: factor.detach().half() for name, factor in factors.items()}, ADAPTER)


def first_stage(reader: Reader, asked: Sequence[Asked]) -> None:
    dice, replies = random.Random(0), questions.replies(left_out=False)
    epochs = ([*from_questions(reader, asked, dice), *from_replies(reader, replies, dice)] for _ in range(_EPOCHS))
    fit(reader, [batch for epoch in epochs for batch in batches(epoch, dice)], _FIRST_RATE)


def second_stage(reader: Reader, asked: Sequence[Asked]) -> None:
    dice, groups = random.Random(1), questions.siblings(left_out=False)
    examples = [
        *from_questions(reader, asked, dice),
        *from_replies(reader, questions.replies(left_out=False), dice),
        *from_siblings(reader, groups * 2, dice),
    ]
    fit(reader, batches(examples, dice), _SECOND_RATE, start=ADAPTER)


def main(data: Path) -> None:
    reader = Reader("cpu", adapter=None)
    first_stage(reader, [one for base in questions.FITTED_ON for one in questions.asked(base, data)])
    second_stage(reader, [one for base in questions.FITTED_ON for one in questions.asked(base, data, _REHEARSED)])


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
