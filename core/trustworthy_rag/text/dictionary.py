"""How common an English word is, and whether a string is a slip for a common one."""

from functools import cache, lru_cache
from heapq import nlargest
from math import log10

_COMMON_WORDS = 20_000


@cache
def _counts() -> dict[str, int]:
    from spellchecker import SpellChecker

    return dict(SpellChecker().word_frequency.dictionary)


@cache
def _common() -> frozenset[str]:
    """The common words, and each with any one letter left out."""
    counts = _counts()
    return frozenset(
        form for word in nlargest(_COMMON_WORDS, counts, key=counts.__getitem__) for form in _shortened(word)
    )


def _shortened(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


def in_dictionary(word: str) -> bool:
    return word.lower() in _counts()


def commonness(word: str) -> float:
    """0 for a word that the dictionary lacks, and about 1 for "the"."""
    return log10(_counts().get(word, 1)) / 8


@lru_cache(maxsize=50_000)
def is_slip(word: str) -> bool:
    """Not a word, but one added, dropped, changed or swapped letter away from a common one."""
    return word not in _counts() and len(word) < 20 and not _common().isdisjoint(_shortened(word))
