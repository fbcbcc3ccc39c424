"""Word documents, read from their XML: python-docx passes over text boxes, tracked changes and notes."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import CELL, LINE, PARAGRAPH, SPACE, DocumentBuilder, as_heading
from trustworthy_rag.ingest.formats.legibility import WHITE, Colour, from_hex
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.office.docx_styles import Styles
from trustworthy_rag.ingest.formats.office.package import (
    EMBEDDED,
    EMBEDDED_REASON,
    Package,
    attribute,
    labels_of,
    tag_of,
    text_in,
)
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.document import Hiding
from trustworthy_rag.text.prose import sentences_in_code

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_OTHER_PARTS = {
    "header": "Header",
    "footer": "Footer",
    "footnotes": "Footnotes",
    "endnotes": "Endnotes",
    "diagramData": "Diagram",
    "chart": "Chart",
    "comments": "Comments",
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_GAPS = {"p": PARAGRAPH, "tbl": PARAGRAPH, "tr": LINE, "tc": CELL}
_QUOTED = re.compile(r'"([^"]*+)"')  # a field's argument, such as a link's tooltip
_FORMATTING = frozenset({"pPr", "rPr", "tblPr", "tcPr", "trPr", "sectPr"})


@dataclass(frozen=True)
class _Within:
    background: Colour | None
    how: Hiding | None = None
    paragraph: "Element | None" = None
    in_cell: bool = False


def read_docx(name: str, data: bytes) -> ParsedFile:
    package = Package(data, "DOCX", limits.MAX_DOCX_TAGS)
    with refusing_broken("DOCX"):
        main = package.parts("officeDocument")[0]
        root = package.xml(main)
        if tag_of(root) != "document":
            raise ValueError("another kind of Office file")
        walk = _Walk(Styles(next(map(package.xml, package.parts("styles", of=main)), None)))
        paper = from_hex(attribute(root.find("{*}background"), "color")) or WHITE
        walk.targets = package.targets(main)
        walk.visit(root, _Within(paper))
        walk.draft.label(labels_of(root))
        for kind, heading in _OTHER_PARTS.items():
            for part in package.parts(kind, of=main):
                walk.draft.heading, walk.draft.level, walk.on_picture = heading, 0, False
                walk.targets = package.targets(part)
                walk.visit(other := package.xml(part), _Within(paper, "comment" if kind == "comments" else None))
                walk.draft.label(labels_of(other))
        walk.draft.label(package.properties("custom-properties", "extended-properties"))
        cores = package.parts("core-properties", "custom-properties")
        properties = [(tag_of(item), item.text or "") for part in cores for item in package.xml(part).iter()]
        unread = (Unread(name, EMBEDDED_REASON, "embedded file"),) if package.parts(*EMBEDDED, of=main) else ()
    walk.draft.properties([value for _, value in properties])
    return ParsedFile(walk.draft.document(name, page_facts(properties)), unread)


class _Walk:
    """Recursion is safe here: libxml2 refuses elements nested more than 256 deep."""

    def __init__(self, styles: Styles) -> None:
        self.draft = DocumentBuilder()
        self.on_picture = False  # since a shape was laid behind the text, as on a cover page, up to the page's end
        self.targets: dict[str, str] = {}  # of the part being read
        self._styles = styles

    def visit(self, element: "Element", within: _Within) -> None:
        tag, draft = tag_of(element), self.draft
        if tag in ("t", "delText"):
            draft.add(element.text or "", within.how)
        elif tag == "lastRenderedPageBreak" or (tag == "br" and attribute(element, "type") == "page"):
            self.on_picture = False
            draft.gap(LINE if tag == "br" else "")
        elif tag in ("br", "cr"):
            draft.gap(LINE)
        elif tag in _CHARACTERS:
            draft.add(_CHARACTERS[tag], within.how)
        elif tag in ("instrText", "v"):  # a field's code, a chart's label
            for sentence in sentences_in_code(element.text or ""):
                draft.paragraph(sentence, within.how)
            draft.label(_QUOTED.findall(element.text or "") if tag == "instrText" else element.text)
        elif tag == "docPr":
            for alternative in (element.get("title"), element.get("descr")):
                if alternative:
                    draft.paragraph(alternative, within.how)
        elif tag == "AlternateContent":
            # A text box is stored twice, for new and old versions of Word. Loaders read both.
            for version in {text_in(version): version for version in reversed(element)}.values():
                self.visit(version, within)
        elif tag == "hyperlink":
            draft.target = self.targets.get(attribute(element, "id") or "", "")
            for child in element:
                self.visit(child, within)
            draft.target = ""
        elif tag not in _FORMATTING:
            inside = self._enter(element, tag, within)
            gap = SPACE if tag == "p" and within.in_cell else _GAPS.get(tag, "")
            draft.gap(gap)
            for child in element:
                self.visit(child, inside)
            draft.gap(gap)

    def _enter(self, element: "Element", tag: str, within: _Within) -> _Within:
        if tag == "r":
            background = None if self.on_picture else within.background
            return replace(within, how=within.how or self._styles.hiding(element, within.paragraph, background))
        if tag == "p":
            level = self._styles.heading_level(element)
            self.draft.opens = "item" if self._styles.is_listed(element) else None
            if within.in_cell and element.find("../../{*}trPr/{*}tblHeader") is not None:
                self.draft.opens = "header"
            if level is not None and (heading := as_heading(text_in(element))):
                self.draft.heading, self.draft.level = heading, level
            return replace(within, paragraph=element, background=self._styles.behind(element, within.background))
        if tag in ("tbl", "tc"):
            return replace(within, in_cell=True, background=self._styles.behind(element, within.background))
        if tag in ("del", "moveFrom"):
            return replace(within, how=within.how or "unshown")
        if tag == "txbxContent":  # a shape has a fill of its own, and may lie over anything
            return replace(within, background=None)
        if tag == "anchor" and element.get("behindDoc") in ("1", "true"):
            self.on_picture = True
        return within
