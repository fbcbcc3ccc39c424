"""An answer graded against the phrases that were expected of it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trustworthy_rag.text.markup import plain
from trustworthy_rag.verdict.result import Result

Outcome = Literal["right", "untrusted", "unanswered", "unscored", "wrong"]

# A wrong answer that is trusted is the worst, since nothing warns its reader.
_RANKS: dict[Outcome, int] = {"right": 2, "untrusted": 1, "unanswered": 1, "unscored": 1, "wrong": 0}
_TYPED = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\xad\u200b")
_SPACED = r"[^\W\u0e00-\u1dff\u2e80-\U0010ffff]"  # a digit, or a letter of a script that puts spaces between words


@dataclass(frozen=True)
class Graded:
    outcome: Outcome
    when: str


@dataclass(frozen=True)
class Grade:
    expected: tuple[str, ...]
    outcome: Outcome
    before: Graded | None  # the last time that this knowledge base was asked the question

    @property
    def worse(self) -> bool:
        return self.before is not None and _RANKS[self.outcome] < _RANKS[self.before.outcome]

    @property
    def better(self) -> bool:
        return self.before is not None and _RANKS[self.outcome] > _RANKS[self.before.outcome]


def outcome_of(result: Result, answer: str, expected: Sequence[str]) -> Outcome:
    """`answer` is the part of the result's that a reader is shown. With no phrase, it is right to decline."""
    if result.verdict == "abstained":
        return "unanswered" if expected else "right"
    if result.verdict != "trusted":
        return result.verdict
    return "right" if any(_has(answer, phrase) for phrase in expected) else "wrong"


def _has(answer: str, phrase: str) -> bool:
    """As whole words and whole numbers: "5 days" is not in "15 days" or in "2.5 days"."""
    if not (wanted := folded(phrase)):
        return False
    border = rf"(?!(?<={_SPACED}){_SPACED}|(?<=\d)[.,]\d|(?<=\d[.,])\d)"
    return bool(re.search(border + re.escape(wanted) + border, folded(answer)))


def folded(text: str) -> str:
    """Without what differs between two typings of it: markup, letter case, spacing, and kinds of quote and dash."""
    return plain(unicodedata.normalize("NFKC", text)).translate(_TYPED).casefold()
