"""A claim's figures against those of its sources, by value. Models are poor at arithmetic, so it is done for them."""

import re
from collections.abc import Sequence
from itertools import permutations
from math import isclose

from trustworthy_rag.text.values import Value, values

_OWN_NUMBER = re.compile(r"\b(?:passage|source|document|step|method|option)s? (?:\d+(?:,| and|, and) )*$", re.I)
_MOST_OPERANDS = 12


def stated(claim: str) -> list[Value]:
    """The figures that need a source. "Step 2", "one of two ways" and "twice a day" are only the answer's wording."""
    return [
        one
        for one in values(claim)
        if (one.kind or any(map(str.isdigit, one.span.of(claim))))
        and not re.match(r"an? ", one.span.of(claim), re.I)
        and not _OWN_NUMBER.search(claim, max(one.span.start - 40, 0), one.span.start)
    ]


def is_given(value: Value, known: Sequence[Value]) -> bool:
    """A figure with no unit, on either side, may be the same as one with a unit."""
    comparable = {figure for one in known if one.kind != value.kind or not one.kind for figure in one.figures}
    if value.kind == "time":
        return any(map(value.equals, known)) or len(value.figures - comparable) < len(value.figures) <= 2
    if value.kind == "date":  # its year may be given elsewhere
        comparable.update(*(one.figures for one in known if one.equals(value)))
    return any(map(value.equals, known)) or value.figures <= comparable


def workings(claim: str, question: str, evidence: str) -> dict[Value, str]:
    """For each new figure of the claim that follows from two known ones, the sum that gives it.

    Among many numbers some sum fits by chance, so one of the two must be the user's or be named in the claim.
    """
    known = (*values(question), *values(evidence))
    new = [one for one in stated(claim) if not is_given(one, known) and one.kind not in ("date", "time")]
    at_hand = {figure for one in (*values(question), *values(claim)) if one not in new for figure in one.figures}
    operands = list(dict.fromkeys(figure for one in known for figure in sorted(one.figures)))
    if len(operands) > _MOST_OPERANDS:
        operands = [one for one in operands if one in at_hand][:_MOST_OPERANDS]
    sums = [
        (result, f"{a:g} {sign} {b:g} = {result:g}.")
        for a, b in permutations(operands, 2)
        if a in at_hand or b in at_hand or len(operands) == 2
        for sign, result in (("+", a + b), ("-", a - b), ("x", a * b), ("% of", a * b / 100))
    ]
    return {one: text for one in new[:3] for result, text in reversed(sums) if isclose(result, min(one.figures))}
