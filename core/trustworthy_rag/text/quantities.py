"""Numbers by their value, however they are written, and the units that follow them."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from text_to_num import alpha2digit

from trustworthy_rag.lazy import shared
from trustworthy_rag.text.decoding import well_formed

if TYPE_CHECKING:
    from pint import UnitRegistry

SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_NUMBER = re.compile(
    r"((?<![\w)%-])[-−][$€£]?|(?<!\d )\bminus )?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(?::00\b)?"
    rf"(?: ({'|'.join(SCALES)})\b)?",
    re.IGNORECASE,
)
_HYPHEN = re.compile(r"(?<=[a-z])-(?=[a-z])")
_MORE_UNITS = ["cent = [money]", "dollar = cent", "euro = cent", "yen = cent", "decade = 10 * year"]  # with no rates
MONEY = "cent"  # what each currency measures
_DATA_SIZES = {"kb": "kB", "mb": "MB", "gb": "GB", "tb": "TB"}  # to Pint, "mb" is a millibarn
# And "at" is an atmosphere, and the end of "3rd" a rod.
_NOT_UNITS = frozenset({"a", "am", "are", "as", "at", "has", "in", "pm", "us", "st", "nd", "rd", "th", "s"})


def numbers_in_digits(text: str) -> set[float]:
    """By value: "9:00" is 9, and "1.5 million" is 1,500,000."""
    return {
        round((-1 if sign else 1) * float(digits.replace(",", "")) * SCALES.get(scale.lower(), 1), 6)
        for sign, digits, scale in _NUMBER.findall(text)
    }


@lru_cache(maxsize=50_000)
def in_digits(text: str) -> str:
    """In lower case: "Two hundred" becomes "200", and "twenty-first" becomes "21st"."""
    text = _HYPHEN.sub(" ", well_formed(text).lower()).replace("a dozen", "12")
    pieces = re.split(rf"(\d (?:{'|'.join(SCALES)})\b)", text)  # text2num would make two numbers of "1.5 million"
    return "".join(piece if at % 2 else alpha2digit(piece, "en", threshold=0) for at, piece in enumerate(pieces))


def numbers(text: str) -> set[float]:
    """In digits or in words."""
    return numbers_in_digits(in_digits(text))


@lru_cache(maxsize=10_000)
def unit_of(word: str) -> tuple[str, str] | None:
    """The unit that a lower-case word names, and what it measures: "hrs" is ("hour", "second")."""
    if word in _NOT_UNITS or not word.isalpha():
        return None
    for prefix, name, _ in _registry().parse_unit_name(_DATA_SIZES.get(word, word)):
        return prefix + name, str(_registry().get_root_units(name)[1])
    return None


def in_root_units(number: float, unit: str) -> float:
    import numpy as np  # as Pint does, and --help does not

    with np.errstate(over="ignore"):  # thousands of decibels
        return float(_registry().Quantity(number, unit).to_root_units().magnitude)


@shared
def _registry() -> "UnitRegistry[float]":
    from pint import UnitRegistry  # half a second, which a text with no number need not pay

    units: UnitRegistry[float] = UnitRegistry(on_redefinition="ignore")
    units.load_definitions(_MORE_UNITS)
    return units
