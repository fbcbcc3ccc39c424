"""Differences between two sequences, and the word diff that pages and reports show."""

import re
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

# The longest common subsequence keeps a bit for each pair of items: 125 MB at this size.
_MOST_CELLS = 10**9
_PIECE = re.compile(r"\w+(?:['’.,:@-]\w+)*|\s+|.", re.DOTALL)


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class Gap(NamedTuple):
    """Indices on each side between two stretches that agree. One side may be empty."""

    old: range
    new: range


def common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The indices of the items that both keep, in order."""
    codes: dict[Hashable, int] = {}
    first, second = ([codes.setdefault(item, len(codes)) for item in side] for side in (old, new))
    if len(old) * len(new) <= _MOST_CELLS:
        edits = LCSseq.editops(first, second)
    else:
        edits = Levenshtein.editops(first, second, score_hint=1)
    return [(block.a + step, block.b + step) for block in edits.as_matching_blocks() for step in range(block.size)]


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Gap]:
    found, old_start, new_start = [], 0, 0
    for old_end, new_end in [*common(old, new), (len(old), len(new))]:
        if old_start < old_end or new_start < new_end:
            found.append(Gap(range(old_start, old_end), range(new_start, new_end)))
        old_start, new_start = old_end + 1, new_end + 1
    return found


def word_diff(before: str, after: str) -> list[Piece]:
    """The pieces that are not added join to `before`, and those that are not removed to `after`."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    joined: list[Gap] = []
    for gap in gaps(old, new):
        # A space that happens to be shared would cut a replaced phrase into single words.
        if joined and "".join(old[joined[-1].old.stop : gap.old.start]).isspace():
            last = joined.pop()
            gap = Gap(range(last.old.start, gap.old.stop), range(last.new.start, gap.new.stop))
        joined.append(gap)
    pieces, done = [], 0
    for gap in joined:
        pieces += [
            Piece("same", "".join(old[done : gap.old.start])),
            Piece("removed", "".join(old[gap.old.start : gap.old.stop])),
            Piece("added", "".join(new[gap.new.start : gap.new.stop])),
        ]
        done = gap.old.stop
    return [piece for piece in [*pieces, Piece("same", "".join(old[done:]))] if piece.text]
