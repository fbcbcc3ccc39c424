"""What a text says, seen through its words alone."""

import re
from functools import lru_cache

from Stemmer import Stemmer

from trustworthy_rag.text.quantities import in_digits

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+|(?<=\d)[.,]\d+)*")

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can could
    did do does during each every for from had has have he her here hers him his how i if in into is it its it's just
    many may me might more most much must my of off on once only or other our out over own per shall she should so some
    such than that the their them then there these they this those through to too under until up us very was we were
    what when where whether which while who whom whose why will with within would you your
    no not never none nor neither cannot can't don't doesn't didn't isn't aren't wasn't weren't won't yes""".split()  # noqa: SIM905
)

_FOREIGN_STEM = 5  # letters; a rough way past the endings of inflected languages
_NAME = re.compile(r"(?<=[\w,] )[^\W\d_]{3,}")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|false|untrue|incorrect|не|нет|nicht|kein\w*|nie)\b|n['’]t\b", re.I)


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=50_000)
def content_words(text: str) -> tuple[str, ...]:
    """Stems of the words that carry meaning, in order. A number is the same in digits and in letters."""
    return tuple(_stem(word) for word in words(text) if word not in STOP_WORDS)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not word.isascii():
        return word[:_FOREIGN_STEM] if word.isalpha() else word
    if (number := in_digits(word).replace(",", "")).isdigit():
        return number
    return str(Stemmer("english", 0).stemWord(word))  # a stemmer has state, so threads cannot share one


@lru_cache(maxsize=50_000)
def content_set(text: str) -> frozenset[str]:
    return frozenset(content_words(text))


def coverage(text: str, by: str) -> float:
    """The share of the text's content words that `by` has too."""
    own = content_set(text)
    return len(own & content_set(by)) / len(own) if own else 0.0


@lru_cache(maxsize=50_000)
def names(text: str) -> frozenset[str]:
    """Capitalised words that do not open a sentence, in lower case."""
    found = (word.lower() for word in _NAME.findall(text) if word[0].isupper() and not word.isupper())
    return frozenset(found) - STOP_WORDS


def negates(text: str) -> bool:
    return bool(_NEGATION.search(text))
