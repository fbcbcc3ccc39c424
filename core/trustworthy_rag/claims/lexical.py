"""What a claim says that its sources do not, seen in its words and figures alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log1p

from trustworthy_rag.claims.figures import is_given, stated
from trustworthy_rag.text.dictionary import commonness
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.values import values
from trustworthy_rag.text.words import WORD, content_words, names

_STEM_LETTERS = 5  # "decide" and "decision" need not count as new to each other


def _stems(text: str) -> list[str]:
    return [word[:_STEM_LETTERS] for word in content_words(text)]


@dataclass(frozen=True)
class Novelty:
    words: tuple[Span, ...]
    figures: tuple[Span, ...]
    features: dict[str, float]


class Vocabulary:
    """Of the question and the sources."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._stems = {stem for text in texts for stem in _stems(text)}
        self._values = [value for text in texts for value in values(text)]

    def novelty(self, claim: str, premise: str) -> Novelty:
        """`premise` is the claim's best evidence, with any sum that gives one of its figures."""
        near = values(premise)
        new = [
            word for word in WORD.finditer(claim) if word[0].isalpha() and not self._stems.issuperset(_stems(word[0]))
        ]
        elsewhere = [one for one in stated(claim) if not is_given(one, near)]
        figures = tuple(one.span for one in elsewhere if not is_given(one, self._values))
        features = {
            "new_word_rarity": log1p(sum(1 - commonness(word[0].lower()) for word in new)),
            "new_names": float(any(word[0].lower() in names(claim) for word in new)),
            "new_figures": float(bool(figures)),
            "figures_not_in_premise": float(bool(elsewhere)),
        }
        return Novelty(tuple(Span(*word.span()) for word in new), figures, features)
