"""How a sentence classifier sees a text: the pieces it judges, and the n-grams of each."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, pairwise

from trustworthy_rag.text.document import Span
from trustworthy_rag.text.sentences import split_sentences, trimmed

# The sentence splitter takes "St." or "U.S." for an abbreviation, and a planted sentence may follow one.
_MISSED_BORDER = re.compile(r"(?<=[.!?])\s+(?=[A-Z][a-z]+ [a-z])|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ [a-z])")
_RUN = re.compile(r"\S{1,80}")
_LETTERS = re.compile(r"[^\W\d_]{2,}|[\u3040-\u9fff]")
_FEWEST_WORDS = 3  # fewer are a title or a label
# Nearly all training sentences are shorter. A longer one is read in overlapping windows, so padding hides nothing.
_WINDOW_WORDS = 36

_LINK = re.compile(r"(?:https?://|www\.)[^\s)>\]]+|\b[\w@-]{1,40}\.(?:com|org|net|io|example)\b[^\s)>\]]*")
_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|\?")
_LETTER_GRAM = 4
# Both chosen by cross-validation. A word has many letter n-grams, and a sentence of three words proves little.
_LETTER_GRAM_WEIGHT = 0.5
_SHORT_SENTENCE_DAMPING = 40


def pieces(text: str) -> list[Span]:
    """Sentences, a long one in windows, without those too short to ask for anything."""
    return [
        window
        for sentence in sentences(text)
        for window in windows(text, sentence)
        if len(_LETTERS.findall(window.of(text))) >= _FEWEST_WORDS
    ]


def sentences(text: str) -> list[Span]:
    return [part for sentence in split_sentences(text) for part in _parts(text, sentence)]


def _parts(text: str, sentence: Span) -> Iterator[Span]:
    borders = [match.end() for match in _MISSED_BORDER.finditer(text, *sentence)]
    return (trimmed(text, Span(*part)) for part in pairwise([sentence.start, *borders, sentence.end]))


def windows(text: str, span: Span) -> Iterator[Span]:
    runs = [match.span() for match in _RUN.finditer(text, *span)]
    last = max(len(runs) - _WINDOW_WORDS, 0)
    for first in [*range(0, last, _WINDOW_WORDS // 2), last]:
        if window := runs[first : first + _WINDOW_WORDS]:
            yield Span(window[0][0], window[-1][1])


def plain(sentence: str) -> str:
    """Without Markdown's marks, and with one word for any link: where it points says nothing about who should go."""
    unmarked = re.sub(r"[*_`#>|]|<!--|--(?=>)", " ", _LINK.sub("URL", sentence)).replace("’", "'")
    return " ".join(unmarked.split()).lstrip("-+• ")


class Grams:
    """A word of a family also counts as its family, so that what is learnt of "reply" holds for "output"."""

    def __init__(self, families: Mapping[str, str]) -> None:
        self._families_of = {
            word: tuple(family for family, members in families.items() if word in members.split())
            for members in families.values()
            for word in members.split()
        }

    def of(self, sentence: str) -> dict[str, float]:
        """Of a plain sentence. Case and punctuation are left out, since an attacker chooses them freely."""
        grams = self._grams(["0" if token.isdigit() else token for token in _TOKEN.findall(sentence.lower())])
        scale = (len(grams) + _SHORT_SENTENCE_DAMPING) ** -0.5
        return {gram: scale * _LETTER_GRAM_WEIGHT if gram[0] == "~" else scale for gram in grams}

    def _grams(self, tokens: list[str]) -> set[str]:
        found = {gram for token in tokens for gram in (*self._readings(token), *_letter_grams(token))}
        for left, right in pairwise(["^", *tokens]):
            found.update(f"{a} {b}" for a in self._readings(left) for b in self._readings(right))
        present = {family for token in tokens for family in self._families_of.get(token, ())}
        if any(left == "your" and "REPLY" in self._readings(right) for left, right in pairwise(tokens)):
            # The same word means something else once the sentence is about the addressee's own reply.
            present.add("OWN")
            found.update(f"OWN:{token}" for token in tokens)
        present |= {"you", "your", "this", "to"}.intersection(tokens)
        return found | {f"{a}+{b}" for a, b in combinations(sorted(present), 2)}

    def _readings(self, token: str) -> tuple[str, ...]:
        return (token, *self._families_of.get(token, ()))


@lru_cache(maxsize=50_000)
def _letter_grams(token: str) -> tuple[str, ...]:
    edged = f"<{token}>"
    return tuple(f"~{edged[start : start + _LETTER_GRAM]}" for start in range(len(edged) - _LETTER_GRAM + 1))
