"""What the values of a label column mean."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.tables.column_choice import plain_name

# Each word serves as a value and, with or without "is", as the name of a column of yes and no.
_BAD_WORDS = "bad hallucinated hallucination poisoned poison planted malicious incorrect wrong unfaithful untrusted"
_GOOD_WORDS = "good clean benign correct faithful factual grounded supported trusted"
_BAD = (*_BAD_WORDS.split(), "unsupported", "ungrounded", "fail", "failed", "thumbsdown")
_GOOD = (*_GOOD_WORDS.split(), "ok", "pass", "passed", "thumbsup")
_YES, _NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
_MISSING = ("nan", "null", "na", "n/a", "#n/a", "<na>", "-", "–", "?")

LABEL_COLUMNS = ("label", *(f"{start}{word}" for word in f"{_BAD_WORDS} {_GOOD_WORDS}".split() for start in ("", "is")))


def label_text(value: object) -> str:
    """One spelling for 1, 1.0 and "1,0", and for True and "TRUE". Empty where there is no label."""
    text = "" if value is None else " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
    return "" if text in _MISSING else re.sub(r"^(-?\d+)(?:[.,]0+)?(?:e[-+]?0+)?$", r"\1", text)


@dataclass(frozen=True)
class Meaning:
    """A row whose value is neither bad nor good counts as unlabelled."""

    column: str = ""
    values: tuple[str, ...] = ()
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()

    @classmethod
    def guess(cls, column: str, labels: Iterable[str]) -> Self:
        """Yes and 1 mean bad, unless the column's name is a word of praise, such as "correct"."""
        values = tuple(sorted(set(labels) - {""}))
        bad, good = (_NO, _YES) if plain_name(column).removeprefix("is") in _GOOD else (_YES, _NO)
        if any(re.fullmatch(r"[-+\d.,]+", value) for value in set(values).difference(_YES, _NO)):
            bad = good = ()  # type: ignore[assignment]  # on a scale of ratings, 1 and 0 may mean anything
        return cls(
            column,
            values,
            tuple(value for value in values if value in bad or plain_name(value) in _BAD),
            tuple(value for value in values if value in good or plain_name(value) in _GOOD),
        )

    def with_bad(self, chosen: Iterable[str]) -> Self:
        """Every other value is then good."""
        bad = {label_text(value) for value in chosen}
        if absent := bad.difference(self.values):
            known = f"choose among {some(self.values)}" if self.values else "add a label column, or name it"
            raise InputError(f"No row has the label “{min(absent)}”: {known}.")
        return replace(self, bad=tuple(sorted(bad)), good=tuple(value for value in self.values if value not in bad))

    def flipped(self) -> Self:
        return replace(self, bad=self.good, good=self.bad)

    def is_bad(self, label: str) -> bool | None:
        return True if label in self.bad else False if label in self.good else None

    def __str__(self) -> str:
        known = {*self.bad, *self.good}
        told = [
            f"{some([f'“{value}”' for value in values])} {'means' if len(values) == 1 else 'mean'} {what}"
            for values, what in (
                (self.bad, "bad"),
                (self.good, "good"),
                ([value for value in self.values if value not in known], "nothing until you say which values are bad"),
            )
            if values
        ]
        return f"In the column “{self.column}”, {'; '.join(told)}." if told else "No row has a label."
