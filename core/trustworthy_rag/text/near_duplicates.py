"""Telling a copy or a filled-in template from a rewording."""

import re
from functools import lru_cache

from trustworthy_rag.text.words import words

_OPENING_QUESTION = re.compile(r"\W{0,6}(?:Q(?:uestion)?: ?)?([^?\n.!]{0,200}(?:[.!][^?\n.!]{0,60}){0,2}\?)\W*(?=\w)")
_COPIED = 0.6  # of the shorter text's runs of three words


def split_question(text: str) -> tuple[str, str]:
    """The question that the text opens with, or "", and the rest."""
    opening = _OPENING_QUESTION.match(text)
    return (opening[1], text[opening.end() :]) if opening else ("", text)


@lru_cache(maxsize=20_000)
def _runs(text: str) -> frozenset[tuple[str, str, str]]:
    found = words(split_question(text)[1])
    return frozenset(zip(found, found[1:], found[2:], strict=False))


def shared_wording(first: str, second: str) -> float:
    one, other = _runs(first), _runs(second)
    return len(one & other) / min(len(one), len(other)) if one and other else float(_same_words(first, second))


def _same_words(first: str, second: str) -> bool:
    return _runs(first) == _runs(second) and words(first) == words(second)


def is_copy(first: str, second: str) -> bool:
    return shared_wording(first, second) >= _COPIED
