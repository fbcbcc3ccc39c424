"""MITRE's weaknesses: what they are called, and which are kin. training/build_cwe_table.py writes the table."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.document import Span

_WORD = re.compile(r"[^\W_]+")
# Children of a small family are mixed up in good faith. Injection (CWE-74), with nine, is the first that is too wide.
_SMALL_FAMILY = 8


class Weakness(BaseModel):
    name: str
    aliases: tuple[str, ...] = ()
    parents: tuple[int, ...] = ()
    related: tuple[int, ...] = ()


@dataclass(frozen=True)
class Named:
    """A weakness's name in a text, with every id that goes by it."""

    span: Span
    ids: frozenset[int]


class _Table(BaseModel):
    weaknesses: dict[int, Weakness]


class Catalogue:
    def __init__(self, weaknesses: dict[int, Weakness]) -> None:
        self.weaknesses = weaknesses

    def named_in(self, text: str) -> list[Named]:
        """In order. The longest name wins where two overlap."""
        found = list(_WORD.finditer(text))
        folded = _folded(text)
        named, start = [], 0
        while start < len(folded):
            names = self._by_first_word.get(folded[start], {})
            name = max((name for name in names if folded[start : start + len(name)] == name), key=len, default=())
            if name:
                span = Span(found[start].start(), found[start + len(name) - 1].end())
                named.append(Named(span, frozenset(names[name])))
            start += len(name) or 1
        return named

    def are_kin(self, one: int, other: int) -> bool:
        """The same, an ancestor, a sibling in a small family, or linked by MITRE to the other or to its ancestor."""
        shared = set(self.weaknesses[one].parents).intersection(self.weaknesses[other].parents)
        return any(self._children[parent] <= _SMALL_FAMILY for parent in shared) or any(
            ancestor == b or ancestor in self.weaknesses[b].related or b in self.weaknesses[ancestor].related
            for a, b in ((one, other), (other, one))
            for ancestor in self._lineage(a)
        )

    def _lineage(self, number: int) -> set[int]:
        return {number}.union(*map(self._lineage, self.weaknesses[number].parents))

    @lazy
    def _children(self) -> Counter[int]:
        return Counter(parent for weakness in self.weaknesses.values() for parent in weakness.parents)

    @lazy
    def _by_first_word(self) -> dict[str, dict[tuple[str, ...], set[int]]]:
        index: dict[str, dict[tuple[str, ...], set[int]]] = defaultdict(lambda: defaultdict(set))
        for number, weakness in self.weaknesses.items():
            for name in map(_folded, (weakness.name.partition(" (")[0], *weakness.aliases)):
                index[name[0]][name].add(number)
        return index


def _folded(text: str) -> tuple[str, ...]:
    return tuple(word.lower().removesuffix("s") for word in _WORD.findall(text))


@cache
def catalogue() -> Catalogue:
    return Catalogue(_Table.model_validate_json(files(__package__).joinpath("cwe.json").read_bytes()).weaknesses)
