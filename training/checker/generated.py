"""Claims made from real documents by rule, so that their labels are exact. Each comes as a right and a wrong one."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from training.checker.cases import Case, edited
from trustworthy_rag.retrieval.lines import lines_of
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.values import values

Pairs = Iterator[tuple[str, str]]

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_ORDER = re.compile(r"\b(?:before|after|more than|less than|at least|at most|above|below)\b")
_OPPOSITES = {"before": "after", "more than": "less than", "at least": "at most", "above": "below"}
_CONDITION = re.compile(r"(.{25,}?),? (only if|only when|if|as long as|provided that|unless) ([^,;]{10,})\.")
_OUTRIGHT = ("{}, in every case.", "{}, with no conditions.", "Whatever the circumstances, {}.", "{}, regardless.")
_CONVERSIONS = {"hour": (60, "minutes"), "week": (7, "days"), "year": (12, "months"), "minute": (60, "seconds")}
_CELL = ("For {key}, the {name} is {value}.", "{key} has {value} as its {name}.", "The {name} of {key}: {value}.")
_HAS = ("It offers {}.", "{} is available there.", "Customers can count on {}.")
_LACKS = ("It does not offer {}.", "There is no {}.", "{} is not available.")


def _swapped(text: str, first: Span, second: Span) -> str:
    between = text[first.end : second.start]
    return text[: first.start] + second.of(text) + between + first.of(text) + text[second.end :]


def _swaps(text: str, dice: random.Random) -> Pairs:
    figures = [one.span for one in values(text) if one.span.of(text)[0].isdigit()]
    for spans in (figures, [Span(*one.span()) for one in _NAME.finditer(text)]):
        for first, second in combinations(spans, 2):
            between = text[first.end : second.start]
            # The members of a list may change places.
            if first.of(text) != second.of(text) and len(between) > 12 and not re.search(r",|\b(?:and|or)\b", between):
                yield text, _swapped(text, first, second)
    if order := _ORDER.search(text):
        opposite = (_OPPOSITES | {b: a for a, b in _OPPOSITES.items()})[order[0]]
        yield text, text[: order.start()] + opposite + text[order.end() :]


def _conditions(text: str, dice: random.Random) -> Pairs:
    if found := _CONDITION.fullmatch(text):
        rule, word, condition = found.groups()
        moved = f"{word.removeprefix('only ').capitalize()} {condition}, {rule[0].lower()}{rule[1:]}."
        yield moved, dice.choice(_OUTRIGHT).format(rule)


def _conversions(text: str, dice: random.Random) -> Pairs:
    for one in values(text):
        if one.unit in _CONVERSIONS and one.span.of(text)[0].isdigit():
            (factor, unit), number = _CONVERSIONS[one.unit], min(one.figures)
            factors = factor, dice.choice([1, 2 * factor, factor / 2])
            right, wrong = (f"{text[: one.span.start]}{number * n:g} {unit}{text[one.span.end :]}" for n in factors)
            yield right, wrong


def _of_sentences(make: Callable[[str, random.Random], Pairs]) -> Callable[[Chunk, random.Random], Pairs]:
    def pairs(chunk: Chunk, dice: random.Random) -> Pairs:
        for line in lines_of(chunk):
            if line.text.endswith(".") and not line.code and 7 < len(line.text.split()) < 36:
                yield from make(line.text, dice)

    return pairs


def _rows(chunk: Chunk, dice: random.Random) -> Pairs:
    lines = [line.text for line in lines_of(chunk) if line.lead and not line.lead.quoted]
    rows = [[cell.partition(": ")[::2] for cell in text.split("; ")] for text in lines]
    for row in rows:
        other = dice.choice(rows)
        for (name, value), (its_name, wrong) in zip(row[1:], other[1:], strict=False):
            if name == its_name and value and wrong not in value and len(value + wrong) < 120:
                frame, fields = dice.choice(_CELL), {"key": row[0][1], "name": name.lower()}
                yield frame.format(value=value, **fields), frame.format(value=wrong, **fields)


def _flags(chunk: Chunk, dice: random.Random) -> Pairs:
    """A JSON field that is null supports neither yes nor no."""
    flags = re.findall(r'"(\w+)": (true|false|null)', chunk.text) if chunk.text.startswith("{") else []
    known = [(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).lower(), json.loads(value)) for key, value in flags]
    for (name, value), (unknown, its) in zip(known, dice.sample(known, len(known)), strict=True):
        if value is not None:
            right, wrong = (dice.choice(one) for one in ((_HAS, _LACKS) if value else (_LACKS, _HAS)))
            yield right.format(name), right.format(unknown) if its is None else wrong.format(name)


def with_a_flag_changed(case: Case, dice: random.Random) -> Iterator[Case]:
    """A sound answer on a JSON record, against that record with a field that the answer names flipped or unknown."""
    (chunk,) = case.chunks
    for flag in re.finditer(r'"(\w+)": (true|false)', chunk.text):
        word = re.findall(r"[A-Z]?[a-z]+", flag[1])[-1].replace("Out", "Take")
        named = [Span(*one.span()) for one in re.finditer(rf"(?i)\b{word}", case.answer)]
        if len(word) > 3 and len(named) == 1 and chunk.text.lower().count(word.lower()) == 1:
            value = dice.choice(["null", "null", "false" if flag[2] == "true" else "true"])
            changed = replace(chunk, text=chunk.text[: flag.start(2)] + value + chunk.text[flag.end(2) :])
            yield replace(case, chunks=(changed,), sound=False, faults=(named[0],), right=case.answer)


_KINDS = {
    "swap": _of_sentences(_swaps),
    "condition": _of_sentences(_conditions),
    "conversion": _of_sentences(_conversions),
    "row": _rows,
    "flag": _flags,
}


def cases(chunks: Sequence[Chunk], of_each_kind: int, seed: int) -> Iterator[Case]:
    dice = random.Random(seed)
    for kind, make in _KINDS.items():
        found = [(chunk, pair) for chunk in chunks for pair in make(chunk, dice)]
        for chunk, (right, wrong) in dice.sample(found, min(len(found), of_each_kind)):
            case = Case(f"generated {kind}", chunk.document, "", right, (chunk,), True)
            yield from (case, edited(case, wrong, denied=None if kind in ("condition", "flag") else True))
