"""What a claim says that its sources do not, seen in the words alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import log1p

from trustworthy_rag.text.dictionary import commonness
from trustworthy_rag.text.quantities import numbers, numbers_in_digits, quantities
from trustworthy_rag.text.words import WORD, content_words, coverage, names, negates

_STEM_LETTERS = 5  # "decide" and "decision" need not count as new to each other
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_DATE_WORD = re.compile(rf"\b(?=[A-Z])(?i:{_MONTHS}|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")


def _stems(text: str) -> list[str]:
    return [word[:_STEM_LETTERS] for word in content_words(text)]


@dataclass(frozen=True)
class Novelty:
    words: tuple[str, ...]
    numbers: tuple[float, ...]
    names: tuple[str, ...]
    units: tuple[str, ...]  # a known number, given in another unit of the same kind
    features: dict[str, float]

    @property
    def note(self) -> str | None:
        if self.numbers:
            return f"No source has the number {', '.join(f'{number:.15g}' for number in self.numbers)}."
        if self.units:
            return f"The sources give that figure in another unit than “{self.units[0]}”."
        return f"No source names {', '.join(self.names)}." if self.names else None


class Vocabulary:
    """Of the question and the sources."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._stems: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        self._numbers: set[float] = set()
        self._quantities: set[tuple[float, str, str]] = set()
        for text in texts:
            self._stems.update(_stems(text))
            self._pairs.update(pairwise(_stems(text)))
            self._numbers |= numbers(text)
            self._quantities |= quantities(text)

    def novelty(self, claim: str, premise: str) -> Novelty:
        """`premise` is the claim's best evidence."""
        stems, spoken = _stems(claim), WORD.findall(claim)
        new = tuple(
            dict.fromkeys(word for word in spoken if not self._stems.issuperset(_stems(word)) and word.isalpha())
        )
        new_names = tuple(word for word in new if word.lower() in names(claim))
        new_numbers = tuple(sorted(numbers_in_digits(claim) - self._numbers))
        kinds = {(number, kind) for number, _, kind in self._quantities}
        units = tuple(sorted(unit for n, unit, kind in quantities(claim) - self._quantities if (n, kind) in kinds))
        pairs = list(pairwise(stems))
        runs = [len(list(run)) for known, run in groupby(stems, self._stems.__contains__) if not known]
        features = {
            "longest_new_run": log1p(max(runs, default=0)),
            "new_words": log1p(len(new)),
            "new_word_share": len(new) / max(len(set(stems)), 1),
            "new_word_rarity": log1p(sum(1 - commonness(word.lower()) for word in new)),
            "new_pair_share": sum(pair not in self._pairs for pair in pairs) / max(len(pairs), 1),
            "new_numbers": float(bool(new_numbers)),
            "new_names": float(bool(new_names)),
            "new_dates": float(not self._stems.issuperset(_stems(" ".join(_DATE_WORD.findall(claim))))),
            "other_units": float(bool(units)),
            "other_negation": float(negates(claim) != negates(premise)),
            "numbers_not_in_premise": float(bool(numbers_in_digits(claim) - numbers(premise))),
            "premise_coverage": coverage(claim, premise),
        }
        return Novelty(new, new_numbers, new_names, units, features)
