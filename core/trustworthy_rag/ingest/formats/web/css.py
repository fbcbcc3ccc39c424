"""Enough of CSS to tell whether text can be seen."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.legibility import BLACK, FAINT_OPACITY, TINY_POINTS, WHITE, Colour, alike
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Hiding

Declarations = dict[str, tuple[bool, str]]  # by property: whether it is !important, and its value

_OFFSETS = ("left", "right", "top", "bottom")
_MARGINS = ("text-indent", "margin-left", "margin-top")
_PROPERTIES = frozenset(
    [
        *("display", "visibility", "opacity", "color", "background", "background-color", "background-image"),
        *("font", "font-size", "position", "overflow", "width", "height", "max-width", "max-height", "clip"),
        *("clip-path", "transform", "content-visibility", "mso-hide", *_OFFSETS, *_MARGINS),
    ]
)
_LENGTH = re.compile(r"([-+]?(?:\d{1,12}(?:\.\d{1,20})?|\.\d{1,20}))([a-z%]*)")
_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "pc": 12, "in": 72, "cm": 28.35, "mm": 2.835, "rem": 12, "vw": 10, "vh": 6}
_OFF_PAGE_POINTS = -700  # the usual trick is -999px or beyond
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*+){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)|scale[xy]?\(0\)")
_FAR_SHIFT = re.compile(r"translate[xy]?\(-\d{4}")
_DESKTOP = re.compile(r"(?:only )?(?:all|screen)?(?: and )?(?:\(min-width: ?(?:1[0-2]\d\d|\d{1,3})px\))?")


@dataclass(frozen=True)
class Rule:
    selector: str
    declarations: Declarations

    @property
    def specificity(self) -> tuple[int, int, int]:
        tags = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", self.selector))
        return self.selector.count("#"), sum(map(self.selector.count, ".[:")), tags


@dataclass(frozen=True)
class Look:
    """What an element hands down to its text and its children. A colour is None when it cannot be known."""

    removed: Hiding | None = None  # no child can undo this
    invisible: bool = False
    colour: Colour | None = BLACK
    transparent: bool = False
    background: Colour | None = WHITE
    points: float = 12

    @property
    def hiding(self) -> Hiding | None:
        if self.removed or self.invisible:
            return self.removed or "unshown"
        if self.points < TINY_POINTS:
            return "tiny"
        if self.background and (self.transparent or (self.colour and alike(self.colour, self.background))):
            return "white"
        return None


def parse_rules(sheet: str) -> list[Rule]:
    """The rules that hold on a desktop screen and bear on visibility, one a selector."""
    import tinycss2

    return list(_rules(tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True), 0))


def on_screen(media: str) -> bool:
    return any(_DESKTOP.fullmatch(query.strip()) for query in media.lower().split(","))


def cascade(into: Declarations, later: Declarations) -> None:
    for name, (important, value) in later.items():
        if important or not into.get(name, (False, ""))[0]:
            into[name] = important, value


def look_of(parent: Look, tag: str, attributes: Mapping[str, str], matched: Declarations) -> Look:
    """`matched` is what the stylesheets say of this element."""
    declared: Declarations = {}
    if "hidden" in attributes:
        declared["display"] = False, "none"
    if "bgcolor" in attributes or "background" in attributes:
        declared["background"] = False, "url()" if "background" in attributes else attributes["bgcolor"]
    if colour := attributes.get({"font": "color", "body": "text"}.get(tag, "")):
        declared["color"] = False, colour
    cascade(declared, matched)
    cascade(declared, _declarations(attributes["style"]) if attributes.get("style") else {})
    if not declared:
        return parent
    style = {name: value for name, (_, value) in declared.items()}
    rgba = _colour(style["color"]) if "color" in style else None
    inherits = style.get("color", "inherit") in ("inherit", "currentcolor", "unset")
    size = style.get("font-size") or style.get("font", "").split("/")[0]
    sizes = [points for word in size.split() if (points := _points(word, parent.points)) is not None]
    return Look(
        removed=parent.removed or _removed(style),
        invisible=style["visibility"] in ("hidden", "collapse") if "visibility" in style else parent.invisible,
        colour=parent.colour if inherits else rgba and rgba[0],
        transparent=parent.transparent if inherits else bool(rgba and rgba[1] <= FAINT_OPACITY),
        background=_background(style, parent.background),
        points=sizes[-1] if sizes else 12 if size and size != "inherit" else parent.points,
    )


def _rules(nodes: list[Any], depth: int) -> Iterator[Rule]:
    import tinycss2

    for node in nodes:
        if node.type == "qualified-rule" and (declarations := _declarations(node.content)):
            selector: list[Any] = []
            for token in [*node.prelude, ","]:
                if token == ",":
                    yield Rule(well_formed(tinycss2.serialize(selector).strip()), declarations)
                    selector = []
                else:
                    selector.append(token)
        elif node.type == "at-rule" and node.content and depth < limits.MAX_NESTING:
            keyword = node.lower_at_keyword
            if keyword in ("layer", "supports") or (keyword == "media" and on_screen(tinycss2.serialize(node.prelude))):
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True), depth + 1)


def _declarations(source: str | list[Any]) -> Declarations:
    import tinycss2

    found: Declarations = {}
    for node in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if node.type == "declaration" and node.lower_name in _PROPERTIES:
            value = tinycss2.serialize([token for token in node.value if token.type != "comment"]).strip().lower()
            name = "background" if node.lower_name == "background-color" else node.lower_name
            cascade(found, {name: (node.important, value)})
    return found


def _removed(style: Mapping[str, str]) -> Hiding | None:
    if style.get("display") == "none" or style.get("content-visibility") == "hidden" or style.get("mso-hide") == "all":
        return "unshown"
    opacity = _LENGTH.fullmatch(style.get("opacity", ""))
    if opacity and float(opacity[1]) / (100 if opacity[2] else 1) <= FAINT_OPACITY:
        return "unshown"
    if any(_CLIPPED.match(style.get(name, "")) for name in ("clip", "clip-path", "transform")):
        return "unshown"
    box = [_points(style[name], 1000) for name in ("width", "height", "max-width", "max-height") if name in style]
    if style.get("overflow") in ("hidden", "clip") and any(side is not None and side < 1 for side in box):
        return "unshown"
    shifts = _MARGINS + (_OFFSETS if style.get("position", "static") != "static" else ())
    far = any((_points(style[name], 12) or 0) <= _OFF_PAGE_POINTS for name in shifts if name in style)
    return "off-page" if far or _FAR_SHIFT.match(style.get("transform", "")) else None


def _points(value: str, em: float) -> float | None:
    if not (length := _LENGTH.fullmatch(value)):
        return None
    unit = {"em": em, "%": em / 100, "ex": em / 2}.get(length[2], _POINTS.get(length[2]))
    return None if unit is None else float(length[1]) * unit


def _colour(value: str) -> tuple[Colour, float] | None:
    from tinycss2.color4 import parse_color

    try:
        # The stubs lack the attributes of a colour.
        colour: Any = parse_color(f"#{value}" if re.fullmatch(r"[0-9a-fA-F]{6}", value) else value)
    except ValueError:  # for "color()", where other faulty values give None
        return None
    if colour is None or isinstance(colour, str) or colour.space not in ("srgb", "hsl", "hwb"):
        return None
    red, green, blue = (255 * (channel or 0) for channel in colour.to("srgb").coordinates)
    return (red, green, blue), colour.alpha


def _background(style: Mapping[str, str], behind: Colour | None) -> Colour | None:
    if style.get("background-image", "none") != "none":
        return None
    if style.get("background", "none") in ("none", "inherit", "initial", "unset"):
        # A box lifted out of the flow may lie over anything, such as a caption over a photograph.
        return None if style.get("position") in ("absolute", "fixed") else behind
    rgba = _colour(style["background"])
    if rgba and rgba[1] <= FAINT_OPACITY:
        return behind
    return rgba[0] if rgba and rgba[1] >= 1 - FAINT_OPACITY else None
