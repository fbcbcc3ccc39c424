"""Which lines of a file hold a quote. A parser's line numbers only say where to look: it may not count as git does."""

import html
import re
from bisect import bisect_left
from difflib import SequenceMatcher
from itertools import accumulate

from rapidfuzz.distance import Indel

from trustworthy_rag.text.document import Span

_TOKEN = re.compile(r"\w+|\S")
_JSON_ESCAPE = re.compile(r'\\(?:u([0-9a-fA-F]{4})|[nrt]|(?=["/]))')
_MOST_TOKENS = 5_000  # that a quote is aligned with
_SHARE_FOUND = 0.8  # of a quote's tokens, where markup or another encoding lies between them


class Lines:
    def __init__(self, data: bytes) -> None:
        numbered = enumerate(data.decode(errors="replace").split("\n"), 1)
        found = [(number, token) for number, line in numbered for token in _tokens(line)]
        self._numbers, self._tokens = [number for number, _ in found], [token for _, token in found]
        self._joined = f" {' '.join(self._tokens)} "
        self._starts = list(accumulate((len(token) + 1 for token in self._tokens), initial=0))

    def holding(self, quote: str, first: int, last: int | None) -> set[int]:
        """Between those lines, or else its only place in the file. Empty if it is not found."""
        if not (wanted := _tokens(quote)):
            return set()
        start = bisect_left(self._numbers, first)
        end = len(self._tokens) if last is None else bisect_left(self._numbers, last + 1)
        needle = f" {' '.join(wanted)} "
        at = self._joined.find(needle, self._starts[start], self._starts[end] + 1)
        if at < 0 and (only := self._joined.find(needle)) == self._joined.rfind(needle):
            at = only
        if at >= 0:
            return set(self._numbers[(index := bisect_left(self._starts, at)) : index + len(wanted)])
        near = self._tokens[start : min(end, start + _MOST_TOKENS)]
        blocks = SequenceMatcher(None, wanted[:_MOST_TOKENS], near, autojunk=False).get_matching_blocks()
        if sum(block.size for block in blocks) < _SHARE_FOUND * len(wanted):
            return set()
        matched = (index for block in blocks for index in range(block.b, block.b + block.size))
        return {self._numbers[start + index] for index in matched if near[index].isalnum()}


def same_lines(span: Span, text: str, earlier: str) -> Span | None:
    """Where the span lies in an earlier text, unless any of its lines was edited since."""
    if text == earlier:
        return span
    now, then = ([f"{line}\n" for line in one.split("\n")] for one in (text, earlier))
    starts_now, starts_then = (list(accumulate(map(len, lines), initial=0)) for lines in (now, then))
    for block in Indel.opcodes(now, then).as_matching_blocks():
        if block.size and starts_now[block.a] <= span.start and span.end <= starts_now[block.a + block.size]:
            return span.shifted(starts_then[block.b] - starts_now[block.a])
    return None


def _tokens(text: str) -> list[str]:
    unescaped = _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return _TOKEN.findall(html.unescape(unescaped))
