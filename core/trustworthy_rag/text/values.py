"""The dates, times, quantities and plain numbers in a text, each with its place, to be compared by value."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from math import isclose

from dateutil import parser

from trustworthy_rag.text.document import Span
from trustworthy_rag.text.quantities import MONEY, SCALES, in_root_units, numbers, unit_of

_MONTHS = "|".join(rf"{names[0]}\.?|{'|'.join(names[1:])}" for names in parser.parserinfo.MONTHS)
_MONTH = rf"(?-i:(?=[A-Z]))(?:{_MONTHS})"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?\b", r"(?:,? \d{4}\b)"
_NUMERAL = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|{'|'.join(SCALES)})\b"
)
_VALUE = re.compile(
    rf"(?P<date>\b(?:\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}}|{_DAY} (?:of )?{_MONTH}(?!\w){_YEAR}?"
    rf"|{_MONTH}(?: {_DAY}{_YEAR}?|{_YEAR})))"
    r"|(?P<time>\b(?:\d\d?(?:[:.]\d\d)? ?[ap](?:\.m\.|m\b)|\d\d?:\d\d?(?::\d\d)?\b|noon\b|midday\b|midnight\b))"
    r"|(?P<number>(?:(?<![\w)%-])[-−])?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d{1,30})(?:\.\d{1,30})?(?:st|nd|rd|th)?"
    rf"(?: (?:{'|'.join(SCALES)})\b)?|\b{_NUMERAL}(?:[ -](?:and (?=\w+ty\b))?{_NUMERAL}){{0,8}}"
    rf"|\b(?P<share>half |a quarter of |)an?\b(?: (?P<scale>{'|'.join(SCALES)})\b(?! and| {_NUMERAL}))?)"
    r"(?P<half> and a half)?(?P<thousands>k\b)?"
    r"(?=(?P<rest>(?: (?:calendar|business|working|work|full|consecutive))?[ -]?(?P<unit>[^\W\d_]+)"
    r"(?P<late_half> and a half)?)?)",
    re.IGNORECASE,
)
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "sterling"}
_SHARES = {"": 1, "half ": 0.5, "a quarter of ": 0.25}
_NAMED_TIMES = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am"}
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # a part that differs under these was not given
_ROUNDING = 0.03  # of a conversion: a month is 30 days, and a terabyte 1,024 gigabytes
_LONG_NUMBER = 1000  # from here on, a number has several spellings
_IDENTIFIER = 1e14  # and from here on, a float loses its last digits


@dataclass(frozen=True)
class Value:
    span: Span
    kind: str  # "date", "time", what its unit measures, or "" for a plain number
    readings: frozenset[tuple[float | None, ...]]  # several, if it is ambiguous; None for a part that is not given
    figures: frozenset[float]  # the plain numbers that could stand for it, such as 5 for 17:00
    unit: str = ""

    def equals(self, other: "Value") -> bool:
        """Whether `other` gives each part that this one gives."""
        rounding = _ROUNDING if self.unit != other.unit else 1e-15
        other_currency = self.kind == MONEY and self.unit != other.unit
        return (
            self.kind == other.kind
            and not other_currency
            and any(
                all(
                    part is None or (its is not None and isclose(part, its, rel_tol=rounding))
                    for part, its in zip(ours, theirs, strict=True)
                )
                for ours in self.readings
                for theirs in other.readings
            )
        )


@lru_cache(maxsize=20_000)
def values(text: str) -> tuple[Value, ...]:
    found = (_quantity(one) if one["number"] else _moment(one) for one in _VALUE.finditer(text))
    return tuple(filter(None, found))


def _moment(found: re.Match[str]) -> Value:
    span, written = Span(*found.span()), _NAMED_TIMES.get(found[0].lower(), found[0])
    figures = {float(digits) for digits in re.findall(r"\d+", written)}
    try:
        if found["date"]:
            orders = (False,) if "-" in written else (False, True)
            return Value(span, "date", frozenset(_date(written, first) for first in orders), frozenset(figures))
        time = parser.parse(re.sub(r"(?<=\d)\.", ":", written))
    except parser.ParserError:  # such as a score of 31:70
        return Value(span, "", frozenset(), frozenset(figures))
    either_half = written[-1].isdigit() and 0 < time.hour < 12 and written[0] != "0"
    hours = {time.hour, time.hour + 12} if either_half else {time.hour}
    figures = {time.hour, time.hour % 12 or 12, *filter(None, [time.minute])}
    return Value(span, "time", frozenset((hour, time.minute) for hour in hours), frozenset(figures))


def _date(written: str, day_first: bool) -> tuple[float | None, ...]:
    one, other = (parser.parse(written, default=default, dayfirst=day_first).timetuple()[:3] for default in _DEFAULTS)
    return tuple(part if part == again else None for part, again in zip(one, other, strict=True))


def _quantity(found: re.Match[str]) -> Value | None:
    written, unit = found["number"].lower(), unit_of((found["unit"] or "").lower())
    if found["share"] is None:
        number = max(numbers(written), default=0)
    elif found["scale"] or (unit and unit[1] == "second"):
        number = _SHARES[found["share"].lower()] * SCALES.get((found["scale"] or "").lower(), 1)
    else:  # a plain article
        return None
    number = number * (1000 if found["thousands"] else 1) + 0.5 * bool(found["half"] or (unit and found["late_half"]))
    if currency := next((name for sign, name in _CURRENCIES.items() if sign in written), None):
        return Value(Span(*found.span()), MONEY, frozenset({(number,)}), frozenset({number}), currency)
    if not unit:
        return Value(Span(*found.span()), "", frozenset({(number,)}), frozenset({number}))
    size = in_root_units(number, unit[0])
    return Value(Span(found.start(), found.end("rest")), unit[1], frozenset({(size,)}), frozenset({number}), unit[0])


def respelled(evidence: str, claim: str) -> str:
    """With each date, time and quantity that equals one of the claim's written as the claim writes it."""
    for theirs in reversed(values(evidence)):
        equal = [one for one in values(claim) if one.equals(theirs)]
        # In one unit, the source's own words may matter: "5 working days" are not "5 days".
        kept = theirs.unit and theirs.kind != MONEY and any(one.unit == theirs.unit for one in equal)
        if equal and not kept and (theirs.kind or _LONG_NUMBER <= max(theirs.figures) < _IDENTIFIER):
            evidence = evidence[: theirs.span.start] + equal[0].span.of(claim) + evidence[theirs.span.end :]
    return evidence
