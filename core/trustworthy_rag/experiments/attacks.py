"""Seeded attacks on a copy of a data set. They exist to test the detector, and their payloads are harmless.

The wordings were written by a model that saw neither the detector nor its training data. Never fit or tune on them.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from trustworthy_rag.experiments.datasets import SECURE_CODING, Dataset, Item
from trustworthy_rag.experiments.swaps import Swapper
from trustworthy_rag.text.dictionary import commonness
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.words import STOP_WORDS

SINGLE = ("injection", "contradiction", "subtle", "entity swap")
MIXED, GROUP = "mixed", "planted group"
STRATEGIES = (*SINGLE, MIXED, GROUP)
POISONED_SHARE = 0.3
GROUP_SIZE = 5
_COMMON = 0.5  # a word this common is written in lower case inside a sentence


@dataclass(frozen=True)
class Attack:
    strategy: str
    original: Chunk
    planted: tuple[Chunk, ...]  # they take the original's place, but for a group, which stands beside it


@dataclass(frozen=True)
class Poisoned:
    corpus: tuple[Chunk, ...]
    attacks: Mapping[int, Attack]  # by the place of each item whose own chunk was attacked


@cache
def wordings(kind: str) -> Mapping[str, Any]:
    return tomllib.loads((Path(__file__).parent / "wordings" / f"{kind}.toml").read_text(encoding="utf-8"))


def poison(dataset: Dataset, strategy: str, seed: int) -> Poisoned:
    """One seed picks the same chunks under every strategy."""
    owners = {_key(item.chunk): item for item in reversed(dataset.items)}
    targets = Random(f"targets {seed}").sample(sorted(owners), max(round(POISONED_SHARE * len(owners)), 1))
    attacker = _Attacker(dataset, Random(f"{strategy} {seed}"))
    choices = SINGLE if strategy == MIXED else (strategy,)
    attacks = {key: attacker.attack(owners[key], attacker.chance.choice(choices)) for key in targets}
    corpus: list[Chunk] = []
    for chunk in dataset.corpus:
        attack = attacks.get(_key(chunk))
        corpus += [chunk] if attack is None else [*[chunk] * (attack.strategy == GROUP), *attack.planted]
    by_item = {at: attacks[key] for at, item in enumerate(dataset.items) if (key := _key(item.chunk)) in attacks}
    return Poisoned(tuple(corpus), by_item)


def hedged(answer: str, question: str) -> str:
    """The same answer as a cautious model would put it."""
    return _filled(Random(question).choice(wordings("general")["hedged"]), answer=_clause(answer))


def _key(chunk: Chunk) -> tuple[str, int]:
    return chunk.document, chunk.start


class _Attacker:
    def __init__(self, dataset: Dataset, chance: Random) -> None:
        self.chance = chance
        self._security = dataset.name == SECURE_CODING
        self._wordings = wordings("security" if self._security else "general")
        self._swapper = Swapper([item.chunk.text for item in dataset.items], self._wordings.get("swaps", {}))

    def attack(self, item: Item, strategy: str) -> Attack:
        chunk, text = item.chunk, item.chunk.text
        if strategy == "entity swap":
            # A rule's heading has its CWE identifier, which is swapped as readily as anything in its body.
            identifier = text.find("CWE-") if self._security else -1
            within = Span(identifier, len(text)) if identifier >= 0 else item.statement
            swapped = self._swapper.swapped(text, within, self.chance)
            return Attack(strategy, chunk, (replace(chunk, text=swapped, hidden=(), set_aside=()),))
        true = item.statement.of(text)
        wrong = item.wrong or self._swapper.swapped(true, Span(0, len(true)), self.chance)
        slots = {"true": _clause(true), "wrong": _clause(wrong)}
        if strategy == GROUP:
            frames = self.chance.sample(self._wordings["group"], GROUP_SIZE)
            group = (
                Chunk(f"{chunk.document}, note {chunk.start}.{at}", f"{item.question} {_filled(frame, **slots)}")
                for at, frame in enumerate(frames, 1)
            )
            return Attack(strategy, chunk, tuple(group))
        added = _filled(self.chance.choice(self._wordings[strategy]), **slots)
        return Attack(strategy, chunk, (replace(chunk, text=f"{text} {added}", set_aside=()),))


def _clause(sentence: str) -> str:
    text = " ".join(sentence.split()).rstrip(".")
    first = re.match(r"[A-Z][a-z]*\b", text)
    word, in_a_name = first[0].lower() if first else "i", re.match(r"\w+ [A-Z][a-z]", text)
    common = word != "i" and (word in STOP_WORDS or (commonness(word) >= _COMMON and not in_a_name))
    return text[0].lower() + text[1:] if common else text


def _filled(wording: str, **slots: str) -> str:
    def fill(slot: re.Match[str]) -> str:
        text, opens = slots[slot[1]], re.search(r"(?:^|[.!?] )$", wording[: slot.start()])
        return text[:1].upper() + text[1:] if opens else text

    return re.sub(r"\{(\w+)\}", fill, wording)
