"""An estimate of how deeply HTML source nests, to refuse a page before it swamps the parser."""

import re
from collections import Counter

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.web.tags import VOID, is_empty_shape

_END_OPTIONAL = frozenset(["p", "li", "dt", "dd", "tr", "td", "th", "option", "tbody", "thead", "colgroup"])
# A parser reopens each of these in every later block until it is closed, so a small file can make a huge tree.
_REOPENED = frozenset(["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"])
_MAX_REOPENINGS = 2_000_000


class Nesting:
    def __init__(self) -> None:
        self._scopes: list[Counter[str]] = [Counter()]  # what is open in the page, then in each open table cell
        self._depth = self._unclosed = self._reopenings = self._drawings = 0
        self._item = ""  # the list item that is open, if no other tag of a list has come since

    def meet(self, match: re.Match[str]) -> None:
        if match["end"]:
            self._follow(match["tag"].lower(), bool(match["closing"]), is_empty_shape(match))
        self._reopenings += self._unclosed
        if self._depth > limits.MAX_OPEN_TAGS or self._reopenings > _MAX_REOPENINGS:
            raise InputError(
                f"Too many elements are nested or left open (the limit is {limits.MAX_OPEN_TAGS:,}). "
                "Open the page in a browser and save it again."
            )

    @property
    def in_drawing(self) -> bool:
        """Within SVG or MathML, which are parsed by other rules."""
        return bool(self._drawings)

    def _follow(self, tag: str, closing: bool, empty: bool) -> None:
        # The end of a cell closes whatever was left open in it.
        ends_cell = tag in ("td", "th", "tr") or (tag == "table" and closing)
        if ends_cell and len(self._scopes) > 1 and not self._scopes[-1]["table"]:
            for name, count in list(self._scopes[-1].items()):
                self._change(name, -count)
            self._scopes.pop()
        opened = self._scopes[-1]
        if tag in ("td", "th") and not closing and opened["table"]:
            self._scopes.append(Counter())
        if tag in ("li", "dt", "dd", "ul", "ol", "dl"):
            item = "" if closing else {"li": "li", "dt": "dd", "dd": "dd"}.get(tag, "")
            if item and self._item not in ("", item):  # an item ends only the items of its own kind
                self._change(item, 1)
            self._item = item
        if tag in VOID or tag in _END_OPTIONAL or (tag == "rt" and opened["ruby"]) or (empty and self.in_drawing):
            return
        if closing:
            self._change(tag, -min(opened[tag], 1))
        elif tag != "a" or not opened[tag]:  # a link ends the one before it
            self._change(tag, 1)

    def _change(self, tag: str, by: int) -> None:
        self._scopes[-1][tag] += by
        self._depth += by
        self._unclosed += by if tag in _REOPENED else 0
        self._drawings += by if tag in ("svg", "math") else 0
