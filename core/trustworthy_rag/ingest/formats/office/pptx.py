"""PowerPoint decks, read from their XML: python-pptx passes over SmartArt, equations and comments.

A slide's number stands where a page's would.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import CELL, LINE, PARAGRAPH, SPACE, DocumentBuilder, as_heading
from trustworthy_rag.ingest.formats.legibility import Colour
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.office.package import EMBEDDED, EMBEDDED_REASON, Package, labels_of, tag_of, text_in
from trustworthy_rag.ingest.formats.office.pptx_looks import OFF, ON, Box, Looks, is_title, placeholder
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.document import Hiding

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_OTHER_PARTS = {
    "chart": "Chart",
    "chartEx": "Chart",
    "diagramData": "Diagram",
    "notesSlide": "Speaker notes",  # not marked as hidden: ordinary notes state facts, and would all be flagged
    "comments": "Comments",
}
_GAPS = {"p": PARAGRAPH, "tbl": PARAGRAPH, "tr": LINE, "tc": CELL, "br": LINE, "strCache": PARAGRAPH, "pt": CELL}
_NUMBER_CHARS = 12  # LibreOffice stores “<number>”
_ONLY_PICTURES = "The slide has a picture and no text. If the picture holds text, run OCR on it."


@dataclass(frozen=True)
class _Within:
    looks: Looks
    how: Hiding | None
    shape: "Element | None" = None
    behind: Colour | None = None
    in_cell: bool = False


def read_pptx(name: str, data: bytes) -> ParsedFile:
    package = Package(data, "PPTX", limits.MAX_DOCX_TAGS)
    with refusing_broken("PPTX"):
        main = package.parts("officeDocument")[0]
        if tag_of(root := package.xml(main)) != "presentation":
            raise ValueError("another kind of Office file")
        deck = _Deck(name, package, root.find("{*}sldSz"))
        parts = {link.id: link.part for link in package.related(main)}
        listed = [parts[_link_of(one)] for one in root.iterfind("{*}sldIdLst/*")]
        unlisted = [part for part in package.parts("slide", of=main) if part not in listed]
        for deck.draft.page, part in enumerate([*listed, *unlisted], 1):
            deck.slide(part, "unshown" if part in unlisted else None)
        deck.draft.page = None
        authors = map(package.xml, package.parts("commentAuthors", "authors", of=main))
        deck.draft.label([one.get("name") for part in (*authors, root) for one in part.iter()])  # and sections
        deck.draft.label(package.properties("custom-properties"))
        cores = package.parts("core-properties", "custom-properties")
        properties = [(tag_of(item), item.text or "") for part in cores for item in package.xml(part).iter()]
    deck.draft.properties([value for _, value in properties])
    return ParsedFile(deck.draft.document(name, page_facts(properties)), tuple(deck.unread), tuple(deck.notes))


def _link_of(element: "Element | None") -> str:
    """The id of its relationship, which is the one in a namespace."""
    return next((value for key, value in (() if element is None else element.items()) if key.endswith("}id")), "")


class _Deck:
    """Recursion is safe here: libxml2 refuses elements nested more than 256 deep."""

    def __init__(self, name: str, package: Package, size: "Element | None") -> None:
        self.draft = DocumentBuilder()
        self.unread: list[Unread] = []
        self.notes: list[str] = []
        self._name, self._package, self._targets = name, package, dict[str, str]()
        self._page = Box(0, 0, *(float("inf" if size is None else size.get(side, "inf")) for side in ("cx", "cy")))
        self._template = cache(self._read_template)

    def slide(self, part: str, how: Hiding | None) -> None:
        package, draft = self._package, self.draft
        root, where = package.xml(part), f"slide {draft.page}"
        how = "unshown" if root.get("show") in OFF else how
        sheets, theme = self._template(*package.parts("slideLayout", of=part)[:1])
        titles = [text_in(one) for shape in root.iter("{*}sp") if is_title(shape) for one in shape.iter("{*}p")]
        draft.heading, draft.level = as_heading(" ".join(titles)) or None, 1
        self._part(part, root, _Within(Looks([root, *sheets], theme, self._page), how))
        plain = Looks([], None, Box(*[float("-inf")] * 2, *[float("inf")] * 2))
        for kind, heading in _OTHER_PARTS.items():
            for other in package.parts(kind, of=part):
                draft.heading, draft.level = heading, 2
                self._part(
                    other, package.xml(other), _Within(plain, how or ("comment" if kind == "comments" else None))
                )
                if package.parts(*EMBEDDED, of=other):
                    self.notes.append("Charts on slides were read as they are shown, without their workbooks.")
        if package.parts(*EMBEDDED, of=part):
            self.unread.append(Unread(self._name, EMBEDDED_REASON, where))
        if not text_in(root).strip() and root.find(".//{*}pic") is not None:
            self.unread.append(Unread(self._name, _ONLY_PICTURES, where))

    def _read_template(self, layout: str | None = None) -> tuple[list["Element"], "Element | None"]:
        """A layout with its master, and their theme. What they write on every slide is checked once."""
        package = self._package
        parts = [layout, *package.parts("slideMaster", of=layout)[:1]] if layout else []
        sheets = list(map(package.xml, parts))
        shapes = (shape for sheet in sheets for shape in sheet.iter("{*}sp", "{*}tbl") if placeholder(shape) is None)
        self.draft.label([text_in(paragraph) for shape in shapes for paragraph in shape.iter("{*}p")])
        themes = (theme for master in parts[1:] for theme in package.parts("theme", of=master))
        return sheets, next(map(package.xml, themes), None)

    def _part(self, part: str, root: "Element", within: _Within) -> None:
        self._targets = self._package.targets(part)
        self._visit(root, within)
        self.draft.label([labels_of(root), [one.get("name") for one in root.iter("{*}cNvPr")]])

    def _visit(self, element: "Element", within: _Within) -> None:
        tag, draft = tag_of(element), self.draft
        if element.get("type") == "slidenum" and len(text_in(element)) <= _NUMBER_CHARS:
            return  # or a new slide would change every slide after it
        if tag in ("r", "fld"):
            draft.target = self._targets.get(_link_of(element.find("{*}rPr/{*}hlinkClick")), "")
            draft.add(text_in(element), within.how or within.looks.hiding(element, within.shape, within.behind))
            draft.target = ""
        elif tag in ("text", "v") or (tag in ("pt", "t") and not len(element)):  # a comment, or a chart's label
            draft.gap(PARAGRAPH if tag == "text" else CELL)
            draft.add((element.text or "").strip(), within.how)
        elif tag in ("numCache", "numLit", "numDim"):
            draft.label([one.text for one in element.iter("{*}v", "{*}pt")])
        elif tag == "cNvPr":
            for alternative in (element.get("title", ""), element.get("descr", "")):
                # Programs put a picture's file name there.
                draft.paragraph(alternative if " " in alternative else "", within.how)
        elif tag == "AlternateContent":  # stored for new and old versions of PowerPoint
            for version in {text_in(version): version for version in reversed(element)}.values():
                self._visit(version, within)
        else:
            inside = self._enter(element, tag, within)
            gap = SPACE if tag in ("p", "br") and within.in_cell else _GAPS.get(tag, "")
            draft.gap(gap)
            for child in element:
                self._visit(child, inside)
            draft.gap(gap)

    def _enter(self, element: "Element", tag: str, within: _Within) -> _Within:
        if tag == "tc":
            self.draft.opens = "header" if _is_header(element) else None
            return replace(within, in_cell=True, behind=within.looks.in_cell(element))
        if tag in ("sp", "pic", "cxnSp", "graphicFrame", "grpSp"):
            about = element.find("*/{*}cNvPr")
            if about is not None and about.get("hidden") in ON:
                return replace(within, how=within.how or "unshown")
            if tag != "grpSp":
                outside, behind = within.looks.draw(element)
                return replace(within, how=within.how or outside, shape=element, behind=behind)
        return within


def _is_header(cell: "Element") -> bool:
    setting = cell.find("../../{*}tblPr")
    return setting is not None and setting.get("firstRow") in ON and cell.getparent() is cell.find("../../{*}tr")
