"""One pass over HTML source, for what the parsed tree cannot tell: lines, and the cost of parsing it."""

import html
import re
from collections import defaultdict, deque

from trustworthy_rag.ingest.formats.web.nesting import Nesting
from trustworthy_rag.ingest.formats.web.tags import MARKUP

# What looks like a tag within these is text.
_RAW_TEXT_ENDS = {
    tag: re.compile(rf"</{tag}[\s/>]|\Z", re.IGNORECASE)
    for tag in ("script", "style", "title", "textarea", "iframe", "noembed", "noframes", "xmp")
}


class SourceLines:
    def __init__(self, source: str) -> None:
        self.tags = 0
        self._lines: dict[str, deque[int]] = defaultdict(deque)
        nesting = Nesting()
        source += "<end>"
        line, position = 1, 0
        while match := MARKUP.search(source, position):
            line = self._note(source[position : match.start()], line)
            position = match.end()
            if match["comment"]:
                line = self._note(match[0][4:].removesuffix("-->"), line)
                continue
            self.tags += 1
            nesting.meet(match)
            line += match[0].count("\n")
            raw = match["end"] and not match["closing"] and not nesting.in_drawing
            if raw and (ends := _RAW_TEXT_ENDS.get(match["tag"].lower())) and (end := ends.search(source, position)):
                line, position = self._note(source[position : end.start()], line), end.start()

    def take(self, text: str) -> int | None:
        """The line of the next text or comment that reads so."""
        lines = self._lines.get(text.strip())
        return lines.popleft() if lines else None

    def _note(self, text: str, line: int) -> int:
        if text.strip():
            self._lines[html.unescape(text).strip()].append(line + text.count("\n", 0, len(text) - len(text.lstrip())))
        return line + text.count("\n")
