"""Whether a run of a Word document can be seen, through its own formatting and its styles."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trustworthy_rag.ingest.formats.legibility import BLACK, TINY_POINTS, WHITE, Colour, alike, from_hex
from trustworthy_rag.ingest.formats.office.package import attribute, tag_of
from trustworthy_rag.text.document import Hiding

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_OFF = ("0", "false", "off")
_HEADING = re.compile(r"heading (\d)|title", re.IGNORECASE)
_LONGEST_CHAIN = 20  # also ends a cycle of styles
_HIGHLIGHTS = {"white": WHITE, "black": BLACK}


class Styles:
    def __init__(self, root: "Element | None") -> None:
        styles = [] if root is None else list(root.iter("{*}style"))
        self._by_id = {attribute(style, "styleId"): style for style in styles}
        defaults = (style for style in styles if attribute(style, "default") in ("1", "true"))
        self._normal = next((attribute(s, "styleId") for s in defaults if attribute(s, "type") == "paragraph"), None)
        self._defaults = None if root is None else root.find("{*}docDefaults/{*}rPrDefault/{*}rPr")

    def heading_level(self, paragraph: "Element") -> int | None:
        """0 for a title, and None for what is no heading."""
        names = (attribute(style.find("{*}name")) or "" for style in self._of_paragraph(paragraph))
        return next((int(found[1] or 0) for name in names if (found := _HEADING.fullmatch(name))), None)

    def is_listed(self, paragraph: "Element") -> bool:
        found = (one.find("{*}pPr/{*}numPr/{*}numId") for one in (paragraph, *self._of_paragraph(paragraph)))
        return next((attribute(one) != "0" for one in found if one is not None), False)

    def behind(self, element: "Element", outer: Colour | None) -> Colour | None:
        """The background inside a paragraph, a table or a cell. None when it cannot be known."""
        tag = tag_of(element)
        if tag == "tbl":
            # A table style shades rows by their position, which is not followed here.
            styles = self._chain(attribute(element.find("{*}tblPr/{*}tblStyle")))
            if any(_shade(shading, WHITE) != WHITE for style in styles for shading in style.iter("{*}shd")):
                outer = None
        holders = [element, *self._of_paragraph(element)] if tag == "p" else [element]
        shadings = (holder.find(f"{{*}}{tag}Pr/{{*}}shd") for holder in holders)
        return _shade(next((shading for shading in shadings if shading is not None), None), outer)

    def hiding(self, run: "Element", paragraph: "Element | None", background: Colour | None) -> Hiding | None:
        holders = [run, *self._chain(attribute(run.find("{*}rPr/{*}rStyle"))), *self._of_paragraph(paragraph)]
        layers = [layer for layer in [*(h.find("{*}rPr") for h in holders), self._defaults] if layer is not None]
        format = {tag_of(setting): setting for layer in reversed(layers) for setting in layer}
        if "vanish" in format and attribute(format["vanish"]) not in _OFF:
            return "unshown"
        size = attribute(format.get("sz")) or ""
        if size.isdecimal() and float(size) / 2 < TINY_POINTS:  # in half points
            return "tiny"
        background = _shade(format.get("shd"), background)
        if (highlight := attribute(format.get("highlight")) or "none") != "none":
            background = _HIGHLIGHTS.get(highlight)
        ink = from_hex(attribute(format.get("color")))
        return "white" if ink and background and alike(ink, background) else None

    def _of_paragraph(self, paragraph: "Element | None") -> Iterator["Element"]:
        named = None if paragraph is None else attribute(paragraph.find("{*}pPr/{*}pStyle"))
        return self._chain(named or self._normal)

    def _chain(self, id: str | None) -> Iterator["Element"]:
        for _ in range(_LONGEST_CHAIN):
            if id is None or (style := self._by_id.get(id)) is None:
                return
            yield style
            id = attribute(style.find("{*}basedOn"))


def _shade(shading: "Element | None", outer: Colour | None) -> Colour | None:
    if (attribute(shading) or "clear") not in ("clear", "nil"):  # a pattern of two colours
        return None
    return from_hex(attribute(shading, "fill")) or outer
