"""One pass over HTML source, for what the parsed tree cannot tell: lines, and the cost of parsing it."""

import html
from collections import Counter, defaultdict, deque

from trustworthy_rag.documents import limits
from trustworthy_rag.documents.formats.tags import MARKUP, VOID
from trustworthy_rag.errors import InputError

_END_OPTIONAL = frozenset(["p", "li", "dt", "dd", "tr", "td", "th", "option", "tbody", "thead", "colgroup", "rt"])
# A parser reopens each of these in every later block until it is closed, so a small file can make a huge tree.
_REOPENED = frozenset(["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"])
_MAX_REOPENINGS = 2_000_000


class SourceLines:
    def __init__(self, source: str) -> None:
        self.tags = 0
        self._lines: dict[str, deque[int]] = defaultdict(deque)
        opened: Counter[str] = Counter()
        depth = unclosed = reopenings = position = 0
        line = 1
        for match in MARKUP.finditer(source + "<end>"):
            line = self._note(source[position : match.start()], line)
            position = match.end()
            if match["comment"]:
                line = self._note(match[0][4:].removesuffix("-->"), line)
                continue
            line += match[0].count("\n")
            self.tags += 1
            tag = match["tag"].lower()
            if match["end"] and tag not in VOID and tag not in _END_OPTIONAL:
                empty = match["attributes"].endswith("/") and tag in ("path", "circle", "rect", "line", "use", "stop")
                change = -min(opened[tag], 1) if match["closing"] else int(not empty)
                opened[tag] += change
                depth += change
                unclosed += change if tag in _REOPENED else 0
            reopenings += unclosed
            if depth > limits.MAX_OPEN_TAGS or reopenings > _MAX_REOPENINGS:
                raise InputError(
                    f"Too many elements are nested or left open (the limit is {limits.MAX_OPEN_TAGS:,}). "
                    "Open the page in a browser and save it again."
                )

    def take(self, text: str) -> int | None:
        """The line of the next text or comment that reads so."""
        lines = self._lines.get(text.strip())
        return lines.popleft() if lines else None

    def _note(self, text: str, line: int) -> int:
        if text.strip():
            self._lines[html.unescape(text).strip()].append(line + text.count("\n", 0, len(text) - len(text.lstrip())))
        return line + text.count("\n")
