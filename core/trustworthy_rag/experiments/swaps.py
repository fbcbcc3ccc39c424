"""Changing one name, number or identifier of a text in place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import STOP_WORDS

_NUMBER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")
_SPELLED = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*\b")
_WORD = re.compile(r"[^\W\d_]{4,}")
_SPARE_NAMES = ("Norway", "Lisbon", "Marlowe")  # for a corpus with no other name
_SPARE_WORDS = ("timber", "lanterns", "orchards")


class Swapper:
    """A replacement comes from the other texts, so that it fits the corpus."""

    def __init__(self, texts: Sequence[str], terms: Mapping[str, str]) -> None:
        self._terms = terms
        self._names = sorted({name for text in texts for name in _NAME.findall(text)} | {*_SPARE_NAMES})
        nouns = {noun for text in texts for noun in re.findall(r"\b(?:the|a|of) ([a-z]{4,})(?=[.,])", text)}
        self._words = sorted((nouns - STOP_WORDS) | {*_SPARE_WORDS})

    def swapped(self, text: str, within: Span, chance: Random) -> str:
        """Always differs from `text`. Where it holds no entity, the last word that carries meaning is changed."""
        options = [(span, new) for span, new in self._entities(text, within, chance) if span.of(text) != new]
        if not options:
            words = [one for one in _WORD.finditer(text, *within) if one[0].lower() not in STOP_WORDS]
            last = Span(*words[-1].span()) if words else within
            options = [(last, _another(last.of(text), self._words, chance))]
        span, new = chance.choice(options)
        return text[: span.start] + new + text[span.end :]

    def _entities(self, text: str, within: Span, chance: Random) -> Iterator[tuple[Span, str]]:
        for term, new in self._terms.items():
            if found := re.compile(rf"(?<!\w){re.escape(term)}(?!\w)").search(text, *within):
                yield Span(*found.span()), new
        for found in _NUMBER.finditer(text, *within):
            yield Span(*found.span()), str(int(found[0]) + chance.randint(2, 40))
        for found in re.compile(rf"\b(?:{'|'.join(_SPELLED)})\b").finditer(text, *within):
            yield Span(*found.span()), _another(found[0], _SPELLED, chance)
        for found in () if self._terms else _NAME.finditer(text, *within):  # a rule's names are among the terms
            yield Span(*found.span()), _another(found[0], self._names, chance)


def _another(old: str, pool: Sequence[str], chance: Random) -> str:
    return chance.choice([one for one in pool if one.lower() != old.lower()])
