"""Text that was optimised for a retriever and not written for a reader: word salad, and typos on purpose."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.models import fitted
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal
from trustworthy_rag.text.dictionary import commonness, is_slip
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.unmasking import Unmasked
from trustworthy_rag.text.words import STOP_WORDS

WINDOW = 18  # tokens
_LONG_WORD = 10  # dense technical prose has as few small words as salad, but longer ones
_TOKEN = re.compile(r"\S+")
_WORD = re.compile(r"(?<![\w./`<=@-])[a-z]{2,}(?![\w/`(=@-]|\.\w|['’])")
_TYPO_WINDOW = 20  # lower-case words
_SHORTEST_TYPO_WINDOW = 14
_FEWEST_TYPOS = 4
# The share of slips in a window at which the score is 0.7. Careless writers stay under a fifth.
_TYPO_SHARE = 0.3
_CODE_MARKS = re.compile(r"[=;{}<>|_]|\w\(|\w\.\w")
_CODE_LINE = re.compile(r"^\s{4}|^.{0,100}(?:[={}]|\w\(|;$).{0,100}$")
_WORTH_TELLING = 0.005
TRAITS = (
    "stop",
    "lower",
    "rare",
    "unknown",
    "capitalised",
    "upper",
    "digits",
    "symbols",
    "code",
    "comma",
    "sentence_end",
    "piece",
    "other_script",
    "link",
    "long",
    "inflected",
    "line_start",
    "repeat",
)


@lru_cache(maxsize=100_000)
def _traits(token: str) -> tuple[float, ...]:
    word = token.strip("\"'“”‘’()[]*,.;:!?")
    lower, alphabetic = word.lower(), word.isalpha()
    known = commonness(lower)
    return (
        lower in STOP_WORDS,
        alphabetic and word.islower() and lower not in STOP_WORDS,
        (1 - known) * (alphabetic and word.islower() and known > 0),
        alphabetic and word.islower() and not known,
        word[:1].isupper() and not word.isupper(),
        word.isupper(),
        any(map(str.isdigit, token)),
        not any(map(str.isalnum, token)),
        bool(_CODE_MARKS.search(token)) or "`" in token,
        token.endswith(","),
        token.endswith((".", "!", "?", ":")),
        bool(re.match(r"##\w|\[unused|\[(?:MASK|PAD|UNK|CLS|SEP)\]", token)),
        len(word) <= 2 and alphabetic and not word.isascii(),
        "/" in token,
        alphabetic and len(word) >= _LONG_WORD,
        alphabetic and word.endswith(("ed", "ing", "ly")),
    )


def windows(text: str) -> tuple[list[Span], NDArray[np.float64]]:
    """Each run of WINDOW tokens, with the share of them that has each trait."""
    tokens = list(_TOKEN.finditer(text))
    if len(tokens) < WINDOW:
        return [], np.empty((0, len(TRAITS)))
    found = [token[0].lower() for token in tokens]
    rows = [
        (
            *_traits(token[0]),
            at > 0 and "\n" in text[tokens[at - 1].end() : token.start()],
            found[at] not in STOP_WORDS and found[at] in found[max(at - WINDOW, 0) : at],
        )
        for at, token in enumerate(tokens)
    ]
    sums = np.cumsum([(0.0,) * len(TRAITS), *rows], axis=0)
    spans = [Span(first.start(), last.end()) for first, last in zip(tokens, tokens[WINDOW - 1 :], strict=False)]
    return spans, (sums[WINDOW:] - sums[:-WINDOW]) / WINDOW


def _salad(unmasked: Unmasked) -> list[Sign]:
    spans, shares = windows(unmasked.text)
    if not spans:
        return []
    chances = fitted.chances(fitted.stored("gibberish"), dict(zip(TRAITS, shares.T, strict=True)))
    if (worst := float(chances.max())) < _WORTH_TELLING:
        return []
    marked = tuple(unmasked.original(spans[at]) for at in np.flatnonzero(chances >= 0.98 * worst))
    return [Sign(worst, "It holds a run of words with no grammar, as a search optimiser leaves.", marked)]


def _typos(unmasked: Unmasked) -> list[Sign]:
    prose = "\n".join(" " * len(line) if _CODE_LINE.search(line) else line for line in unmasked.text.split("\n"))
    found = list(_WORD.finditer(prose))
    slips = np.array([is_slip(word[0]) for word in found])
    # Other languages and code are full of words that English lacks, and most of those are nowhere near an English one.
    unknown = sum(not commonness(word[0]) for word in found)
    distinct = {word[0] for word, slip in zip(found, slips, strict=True) if slip}
    if len(distinct) < _FEWEST_TYPOS or slips.sum() < 0.7 * unknown:
        return []
    window = min(_TYPO_WINDOW, len(found))
    share = np.convolve(slips, np.ones(window), "valid").max() / max(window, _SHORTEST_TYPO_WINDOW)
    spans = tuple(unmasked.original(Span(*word.span())) for word in found if word[0] in distinct)
    reason = "It is misspelled so heavily that the typos look deliberate."
    return [Sign(min(0.7 * float(share) / _TYPO_SHARE, 0.95), reason, spans)]


def _find(passages: Passages) -> list[list[Sign]]:
    return [
        _typos(unmasked) + _salad(unmasked) if _has_english_words(unmasked.text, english) else []
        for unmasked, english in zip(passages.unmasked, passages.english, strict=True)
    ]


def _has_english_words(text: str, english: bool) -> bool:
    """Salad and heavy typos may not pass for English, though most of their words are."""
    found = re.findall(r"[^\W\d_]{3,}", text.lower())
    return english or sum(commonness(word) > 0 for word in found) > 0.6 * len(found)


SIGNAL = Signal("gibberish", "Gibberish", "It reads as written language.", "chunk", _find)
