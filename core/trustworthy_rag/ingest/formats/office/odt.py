"""OpenDocument text, read from its XML, with the styles that hide text followed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import CELL, LINE, PARAGRAPH, SPACE, DocumentBuilder, as_heading
from trustworthy_rag.ingest.formats.legibility import TINY_POINTS, WHITE, Colour, alike, from_hex
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.office.package import EMBEDDED_REASON, Package, attribute, tag_of
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.document import Hiding

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_GAPS = {
    **dict.fromkeys(("p", "h", "table", "title", "desc"), PARAGRAPH),
    **dict.fromkeys(("table-row", "line-break"), LINE),
    **dict.fromkeys(("s", "tab"), SPACE),
    "table-cell": CELL,
}
_APART: dict[str, tuple[str, Hiding | None]] = {  # read after the body, so that they break up no sentence
    "note-body": ("Footnotes", None),
    "annotation": ("Comments", "comment"),
    "deletion": ("Deleted text", "unshown"),
}
_ABOUT = ("creator", "date", "creator-initials", "date-string", "note-citation", "change-info")
_SHAPES = ("frame", "custom-shape", "rect", "ellipse")  # each has a fill of its own, and may lie over anything
_EMBEDDED = ("{*}object", "{*}object-ole", "{*}section-source")
_LABELS = ("string-value", "string-value-if-true", "string-value-if-false", "title", "label", "current-value", "value")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_LONGEST_CHAIN = 20  # also ends a cycle of styles


@dataclass(frozen=True)
class _Within:
    behind: Colour | None
    ink: Colour | None = None
    points: float = 12
    how: Hiding | None = None
    in_cell: bool = False

    @property
    def hiding(self) -> Hiding | None:
        unseen = self.ink and self.behind and alike(self.ink, self.behind)
        return self.how or ("tiny" if self.points < TINY_POINTS else "white" if unseen else None)


def read_odt(name: str, data: bytes) -> ParsedFile:
    package = Package(data, "ODT", limits.MAX_DOCX_TAGS)
    with refusing_broken("ODT"):
        if b"encryption-data" in package.source("META-INF/manifest.xml"):  # older programs write it as faulty XML
            raise InputError("The file is encrypted. Save it with no password.")
        content = package.xml("content.xml")
        shared, about = ([package.xml(part)] if package.source(part) else [] for part in ("styles.xml", "meta.xml"))
        (body,) = content.iterfind("{*}body/{*}text")
        walk = _Walk([*shared, content])
        walk.read(body)
        for root in shared:  # whose automatic styles have the same names as those of the content
            walk.use_styles([root])
            for page in root.iter("{*}master-page"):
                walk.read(page, "Header and footer")
        meta = (item for root in about for item in root.iter())
        properties = [(attribute(item, "name") or tag_of(item), (item.text or "").strip()) for item in meta]
    # The program's name is as long as a sentence, and two of its versions would seem to disagree.
    walk.draft.label([value for key, value in properties if key == "generator"])
    walk.draft.properties([value for key, value in properties if key != "generator"])
    embedded = next(body.iter(*_EMBEDDED), None) is not None
    unread = (Unread(name, EMBEDDED_REASON, "embedded file"),) if embedded else ()
    return ParsedFile(walk.draft.document(name, page_facts(properties)), unread)


class _Walk:
    """Recursion is safe here: libxml2 refuses elements nested more than 256 deep."""

    def __init__(self, roots: list["Element"]) -> None:
        self.draft = DocumentBuilder()
        self._apart: list[tuple[Element, _Within]] = []
        self.use_styles(roots)
        pages = (one for root in roots for one in root.iter("{*}page-layout-properties", "{*}drawing-page-properties"))
        papers = {_behind(_named(one), WHITE) for one in pages} or {WHITE}
        self._paper = papers.pop() if len(papers) == 1 else None

    def use_styles(self, roots: list["Element"]) -> None:
        styles = (one for root in roots for one in root.iter("{*}style"))
        self._styles = {(attribute(one, "family"), attribute(one, "name")): one for one in styles}

    def read(self, root: "Element", heading: str | None = None) -> None:
        self.draft.heading, self.draft.level = heading, 0
        self._visit(root, _Within(self._paper))
        while apart := sorted(self._apart, key=lambda one: list(_APART).index(tag_of(one[0]))):
            self._apart = []
            for element, within in apart:
                self.draft.heading, self.draft.level = _APART[tag_of(element)][0], 0
                self._children(element, within)

    def _visit(self, element: "Element", within: _Within) -> None:
        tag, draft, said = tag_of(element), self.draft, _named(element)
        if tag in ("hidden-text", "hidden-paragraph") and (value := said.pop("string-value", "")):
            self._text(value if value != element.text else "", replace(within, how="unshown"))
        draft.label([value for key, value in said.items() if key in _LABELS and value != element.text])
        if tag in _APART:
            self._apart.append((element, _Within(self._paper, how=_APART[tag][1] or within.hiding)))
        elif tag in _ABOUT:
            draft.label(list(element.itertext()))
        elif tag != "binary-data":
            inside, target = self._enter(element, tag, said, within), draft.target
            gap = SPACE if tag in ("p", "h") and within.in_cell else _GAPS.get(tag, "")
            draft.target = said.get("href", "") if tag == "a" else target
            draft.gap(gap)
            self._children(element, inside)
            draft.gap(gap)
            draft.target = target

    def _children(self, element: "Element", within: _Within) -> None:
        self._text(element.text, within)
        for child in element:
            self._visit(child, within)
            self._text(child.tail, within)

    def _text(self, text: str | None, within: _Within) -> None:
        if text:
            self.draft.gap(SPACE * bool(_WHITE_SPACE.match(text)))
            self.draft.add(_WHITE_SPACE.sub(" ", text).strip(" "), within.hiding)
            self.draft.gap(SPACE * bool(_WHITE_SPACE.match(text[-1])))

    def _enter(self, element: "Element", tag: str, said: dict[str, str], within: _Within) -> _Within:
        family = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}.get(tag, tag)
        for style in reversed(list(self._chain(family, said.get("style-name")))):
            within = _styled(within, {key: value for part in style for key, value in _named(part).items()})
        hidden = (
            (tag == "section" and said.get("display", "true") != "true")
            or (tag == "hidden-text" and said.get("is-hidden") == "true")
            or (tag in ("p", "h") and any(attribute(one, "is-hidden") == "true" for one in _own(element)))
            or (tag == "table-row" and said.get("visibility", "visible") != "visible")
        )
        if tag == "h" and (heading := as_heading("".join(_words(element)))):
            self.draft.heading, self.draft.level = heading, int(said.get("outline-level", 1))
        if tag in ("list-item", "table-cell"):
            is_header = next(element.iterancestors("{*}table-header-rows"), None) is not None
            self.draft.opens = "item" if tag == "list-item" else "header" if is_header else None
        behind, how = None if tag in _SHAPES else within.behind, within.how or ("unshown" if hidden else None)
        return replace(within, behind=behind, how=how, in_cell=within.in_cell or tag == "table-cell")

    def _chain(self, family: str, name: str | None) -> Iterator["Element"]:
        for _ in range(_LONGEST_CHAIN):
            if (style := self._styles.get((family, name))) is None:
                return
            yield style
            name = attribute(style, "parent-style-name")


def _own(paragraph: "Element") -> Iterator["Element"]:
    """Its fields that hide it, and not those of a note or a frame within it."""
    fields = paragraph.iter("{*}hidden-paragraph")
    return (one for one in fields if next(one.iterancestors("{*}p", "{*}h")) is paragraph)


def _words(element: "Element") -> Iterator[str]:
    """Without its notes and comments."""
    yield element.text or " " * (tag_of(element) in _GAPS)
    for child in element:
        yield from () if tag_of(child) in (*_APART, *_ABOUT, *_SHAPES) else _words(child)
        yield child.tail or ""


def _named(element: "Element") -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _styled(within: _Within, style: dict[str, str]) -> _Within:
    size, ink = style.get("font-size", ""), from_hex(style["color"].lstrip("#")) if "color" in style else within.ink
    points = float(size[:-2]) if size.endswith("pt") else within.points
    unshown = style.get("display", "true") not in ("true", "") or style.get("opacity") == "0%"
    return replace(
        within,
        behind=_behind(style, within.behind),
        ink=None if style.get("use-window-font-color") == "true" else ink,
        points=points * (float(size[:-1]) / 100 if size.endswith("%") else 1),
        how=within.how or ("unshown" if unshown else None),
    )


def _behind(style: dict[str, str], outer: Colour | None) -> Colour | None:
    if style.get("fill", "none") not in ("none", "solid"):  # a gradient or a picture
        return None
    colour = style.get("fill-color") if style.get("fill") == "solid" else style.get("background-color")
    return from_hex((colour or "").lstrip("#")) or outer
