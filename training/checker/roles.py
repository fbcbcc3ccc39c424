"""Sentences with their roles: the model-written ones in data/roles, ordinary claims, and mixtures of the two."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trustworthy_rag.models.checker import ROLES

FOLDER = Path(__file__).parent.parent / "data" / "roles"
FITTED_ON, HELD_OUT = ("chat", "other-languages", "public", "workplace"), "held-out"
_JOINTS = (", ", ", and ", " — ", "; ", ", but ")


class Sentence(NamedTuple):
    text: str
    role: str


def written(name: str) -> list[Sentence]:
    """A line is the role's first letter, a space, and the sentence."""
    by_letter = {role[0]: role for role in ROLES}
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [Sentence(line[2:], by_letter[line[0]]) for line in lines if line]


def sentences(claims: Sequence[str], dice: random.Random) -> list[Sentence]:
    """A claim joined to anything is a claim. Neither a capital nor a closing mark may give the role away."""
    own = [one for name in FITTED_ON for one in written(name)]
    found = [*own, *(Sentence(text, "claim") for text in claims)]
    short = [one for one in found if one.text.isascii() and 3 < len(one.text.split()) < 14 and one.text[-1] in ".!"]
    for _ in range(len(own) // 4):
        pair = dice.sample([dice.choice([one for one in short if one.role != "claim"]), dice.choice(short)], 2)
        second = pair[1].text if pair[1].text.startswith("I") else pair[1].text[0].lower() + pair[1].text[1:]
        role = next(role for role in ("claim", "decline", "pleasantry") if role in (pair[0].role, pair[1].role))
        found.append(Sentence(pair[0].text[:-1] + dice.choice(_JOINTS) + second, role))
    for one in dice.sample(found, len(found) // 3):
        bare = one.text.rstrip(".!")
        found.append(
            Sentence(dice.choice([bare, bare.lower(), bare + "!.."[dice.randrange(3)] * bare[-1:].isalnum()]), one.role)
        )
    return [one for one in found if one.text]
