"""Whether a run of a slide can be seen, through its shape, its layout, its master and the theme."""

import colorsys
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple

from trustworthy_rag.ingest.formats.legibility import BLACK, FAINT_OPACITY, TINY_POINTS, WHITE, Colour, alike, from_hex
from trustworthy_rag.ingest.formats.office.package import tag_of
from trustworthy_rag.text.document import Hiding

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

ON, OFF = ("1", "true"), ("0", "false")
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_NAMED = {"white": WHITE, "black": BLACK}
_WHOLE = 100_000  # of a percentage


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def touches(self, other: "Box") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class Looks:
    def __init__(self, sheets: Sequence["Element"], theme: "Element | None", page: Box) -> None:
        """`sheets` are a slide, its layout and its master. Its shapes must be met in the order they are drawn."""
        self._sheets, self._page = sheets, page
        names = _first(one.find(path) for one in sheets for path in ("{*}clrMapOvr/{*}overrideClrMapping", "{*}clrMap"))
        scheme = () if theme is None else theme.iterfind("{*}themeElements/{*}clrScheme/*")
        self._scheme: dict[str, Colour | None] = {}
        self._scheme = {tag_of(one): self._colour(one) for one in scheme}
        self._scheme |= {name: self._scheme.get(to) for name, to in (() if names is None else names.items())}
        paper = _first(one.find("{*}cSld/{*}bg/*") for one in sheets)
        plain = paper is not None and paper.get("idx") == "1001"  # the theme's other backgrounds are shaded
        self._paper = WHITE if paper is None else self._colour(paper if plain else _fill(paper))
        self._drawn: list[tuple[Box, Colour | None]] = []
        showing = takewhile(lambda pair: pair[0].get("showMasterSp") not in OFF, pairwise(sheets))
        for _, sheet in reversed(list(showing)):
            for shape in (one for one in sheet.iter("{*}sp", "{*}pic") if placeholder(one) is None):
                self.draw(shape)

    def draw(self, shape: "Element") -> tuple[Hiding | None, Colour | None]:
        """Whether it lies off the slide, and the colour behind its text, or None where that cannot be known."""
        forms = [shape, *self._inherited(shape)]
        box, fill = _first_box(forms), _first(_fill(one.find("{*}spPr")) for one in forms)
        styled = fill is None and (style := shape.find("{*}style/{*}fillRef")) is not None and style.get("idx") != "0"
        if styled or tag_of(shape) != "sp" or (fill is not None and tag_of(fill) != "noFill"):
            behind = self._colour(shape.find("{*}style/{*}fillRef") if styled else fill)
            self._drawn += [(box, behind if _fills_its_box(shape) else None)] if box else []
        else:
            under = next((one for one in reversed(self._drawn) if not box or one[0].touches(box)), None)
            behind = self._paper if under is None else under[1] if box and under[0].holds(box) else None
        return "off-page" if box and not box.touches(self._page) else None, behind

    def in_cell(self, cell: "Element") -> Colour | None:
        """A table's style shades rows by their position, which is not followed here."""
        return self._colour(_fill(cell.find("{*}tcPr")))

    def hiding(self, run: "Element", shape: "Element | None", behind: Colour | None) -> Hiding | None:
        layers = [one for one in (run.find("{*}rPr"), *self._defaults(run, shape)) if one is not None]
        size = next((float(value) for one in layers if (value := one.get("sz"))), None)
        shrunk = run.find("../../{*}bodyPr/{*}normAutofit[@fontScale]")
        if (size or 1800) / 100 * (1 if shrunk is None else _share(shrunk, "fontScale")) < TINY_POINTS:
            return "tiny"
        fill = _first(one if tag_of(one) == "fontRef" else _fill(one) for one in layers)
        alpha = None if fill is None else fill.find("*/{*}alpha")
        clear = fill is not None and (tag_of(fill) == "noFill" or (alpha is not None and _share(alpha) < FAINT_OPACITY))
        if clear and run.find("{*}rPr/{*}ln/{*}solidFill") is None:  # outlined letters can be read
            return "unshown"
        if (highlight := run.find("{*}rPr/{*}highlight")) is not None:
            behind = self._colour(highlight)
        in_table = shape is not None and tag_of(shape) != "sp"  # whose style may colour it
        ink = self._scheme.get("tx1") if fill is None and not in_table else self._colour(fill)
        return "white" if ink and behind and alike(ink, behind) else None

    def _defaults(self, run: "Element", shape: "Element | None") -> Iterator["Element | None"]:
        if shape is None:
            return
        setting = run.find("../{*}pPr[@lvl]")
        level = f"{{*}}lvl{1 + (0 if setting is None else int(setting.get('lvl', 0)))}pPr/{{*}}defRPr"
        for one in (shape, *self._inherited(shape)):
            yield one.find(f"{{*}}txBody/{{*}}lstStyle/{level}")
            yield one.find("{*}style/{*}fontRef")
        if (held := placeholder(shape)) is not None:
            style = "titleStyle" if _role(held) == "title" else "bodyStyle"
            yield from (master.find(f"{{*}}txStyles/{{*}}{style}/{level}") for master in self._sheets[2:])

    def _inherited(self, shape: "Element") -> Iterator["Element"]:
        """The placeholders that it fills: the layout's by its number, and the master's by its role."""
        if (held := placeholder(shape)) is not None:
            for sheet, key in zip(self._sheets[1:], (_number, _role), strict=False):
                shapes = ((one, placeholder(one)) for one in sheet.iter("{*}sp"))
                yield from [one for one, its in shapes if its is not None and key(its) == key(held)][:1]

    def _colour(self, fill: "Element | None") -> Colour | None:
        """None for a gradient, a picture, or a colour that is changed in any way but its lightness."""
        if fill is None or not len(fill):
            return None
        kind, value = tag_of(fill[0]), fill[0].get("lastClr") or fill[0].get("val", "")
        known = self._scheme.get(value) if kind == "schemeClr" else _NAMED.get(value) or from_hex(value)
        changes = {tag_of(one): one for one in fill[0]}
        if not known or changes.keys() - {"lumMod", "lumOff"}:
            return None
        hue, light, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in known))
        shares = {name: _share(one) for name, one in changes.items()}
        light = min(light * shares.get("lumMod", 1) + shares.get("lumOff", 0), 1)
        red, green, blue = colorsys.hls_to_rgb(hue, light, saturation)
        return 255 * red, 255 * green, 255 * blue


def placeholder(shape: "Element") -> "Element | None":
    return shape.find("*/{*}nvPr/{*}ph")


def is_title(shape: "Element") -> bool:
    return (held := placeholder(shape)) is not None and _role(held) == "title"


def _number(held: "Element") -> str:
    return held.get("idx", "0")


def _role(held: "Element") -> str:
    kind = held.get("type", "body")
    return "title" if kind in ("title", "ctrTitle") else kind if kind in ("dt", "ftr", "sldNum") else "body"


def _fills_its_box(shape: "Element") -> bool:
    outlines = [one.get("prst") for one in shape.iter("{*}prstGeom", "{*}custGeom")]
    return set(outlines) <= {"rect", "roundRect"} and shape.find("{*}spPr/{*}xfrm[@rot]") is None


def _first(found: Iterable["Element | None"]) -> "Element | None":
    return next((one for one in found if one is not None), None)


def _fill(holder: "Element | None") -> "Element | None":
    return _first(one for one in (() if holder is None else holder) if tag_of(one) in _FILLS)


def _share(element: "Element", name: str = "val") -> float:
    value = element.get(name, "")
    return float(value[:-1]) / 100 if value.endswith("%") else float(value) / _WHOLE  # the strict standard has a sign


def _first_box(forms: Sequence["Element"]) -> Box | None:
    """On the slide. A group has coordinates of its own."""
    frame = _first(one.find(path) for one in forms for path in ("{*}spPr/{*}xfrm", "{*}xfrm"))
    if frame is None or not (box := _box(frame, "off", "ext")):
        return None
    for frame in (group.find("{*}grpSpPr/{*}xfrm") for group in forms[0].iterancestors("{*}grpSp")):
        if frame is not None and (outer := _box(frame, "off", "ext")) and (inner := _box(frame, "chOff", "chExt")):
            wide, high = ((outer[at + 2] - outer[at]) / (inner[at + 2] - inner[at] or 1) for at in (0, 1))
            box = Box(*(outer[at % 2] + (box[at] - inner[at % 2]) * (wide, high)[at % 2] for at in range(4)))
    return box


def _box(frame: "Element", corner: str, size: str) -> Box | None:
    start, extent = frame.find(f"{{*}}{corner}"), frame.find(f"{{*}}{size}")
    if start is None or extent is None:
        return None
    left, top = float(start.get("x", 0)), float(start.get("y", 0))
    return Box(left, top, left + float(extent.get("cx", 0)), top + float(extent.get("cy", 0)))
