"""Whether two wordings are the same word, spelled another way."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from trustworthy_rag.audit.changes.terms import Term
from trustworthy_rag.audit.changes.vocabulary import FORCE, NEGATING_PREFIXES
from trustworthy_rag.text.dictionary import in_dictionary

_BRITISH = (
    (r"(?<=\w{3})([iy])s(?=(?:e[drs]?|ers|ing|ations?|ational|able)$)", r"\1z"),
    (r"(?<=\w{3})our", "or"),
    (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
    (r"(?<=\w{3})ence(?=s?$)", "ense"),
    (r"(?<=\w{3})ogue(?=s?$)", "og"),
    (r"(?<=\w{2}[aeiou])ll(?=(?:ed|ing|er|ers|ment)?$)", "l"),
)
# Shorter words lie one letter from too many others, abbreviations above all.
_SHORTEST_WITH_A_SLIP = 5
_SHORTEST_WITH_TWO_SLIPS = 8


def respelled(old: Sequence[Term], new: Sequence[Term]) -> bool:
    """A typo fixed, a British or American spelling, or a compound closed up or opened."""
    if not old or not new or any(term.sort not in ("word", "name") for term in (*old, *new)):
        return False
    if len(old) == len(new):
        return all(_same_word(first, second) for first, second in zip(old, new, strict=True))
    return "".join(term.key for term in old) == "".join(term.key for term in new)


def negates(first: str, second: str) -> bool:
    """As "unsafe" does "safe", either way round."""
    short, long = sorted((first, second), key=len)
    return len(short) > 3 and any(long == prefix + short for prefix in NEGATING_PREFIXES)


def _same_word(old: Term, new: Term) -> bool:
    if _american(old.key) == _american(new.key):
        return True
    slips = OSA.distance(old.key, new.key, score_cutoff=2)
    if slips > 2 or old.key in FORCE or negates(old.key, new.key) or in_dictionary(old.key):
        return False
    known = in_dictionary(new.key)
    if slips == 1 and sorted(old.key) == sorted(new.key):
        return known or (new.sort == "word" and len(new.key) >= _SHORTEST_WITH_TWO_SLIPS)
    if old.key[0] != new.key[0]:  # "bcrypt" is no misspelling of "crypt"
        return False
    shortest = _SHORTEST_WITH_A_SLIP if slips == 1 and new.sort == "word" else _SHORTEST_WITH_TWO_SLIPS
    return known and len(new.key) >= shortest and (slips == 1 or new.sort == "word")


def _american(word: str) -> str:
    for pattern, replacement in _BRITISH:
        word = re.sub(pattern, replacement, word)
    return word.replace("'", "")
