"""HTML pages: the text a browser would show, and the text it would not."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import CELL, LINE, PARAGRAPH, SPACE, DocumentBuilder, as_heading
from trustworthy_rag.ingest.formats.metadata import notion_id, page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.formats.web import confluence, css
from trustworthy_rag.ingest.formats.web.source_lines import SourceLines
from trustworthy_rag.ingest.formats.web.tags import MARKUP, attributes_of, with_end_tags
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.document import Hiding, Opening
from trustworthy_rag.text.prose import is_prose, sentences_in_code

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    *("p", "div", "pre", "blockquote", "table", "ul", "ol", "dl", "hr", "section", "article", "aside", "main"),
    *("nav", "header", "footer", "form", "fieldset", "figure", "details", "address", "center", "template", "body"),
)
_LINES = ("br", "li", "dt", "dd", "tr", "caption", "figcaption", "summary", "legend", "option", "textarea", "title")
_GAPS = {
    **dict.fromkeys(_BLOCKS + _HEADINGS, PARAGRAPH),
    **dict.fromkeys(_LINES, LINE),
    **dict.fromkeys(("td", "th"), CELL),
    **dict.fromkeys(("button", "label", "text", "desc"), SPACE),
}
_OPENS: dict[str, Opening | None] = {"li": "item", "dd": "item", "dt": "term", "th": "header", "td": None}
_NEVER_SHOWN = ("template", "noembed", "noframes", "iframe", "datalist")
_NOT_WORDS = frozenset({"class", "style", "d", "points", "srcset", "sizes", "rel", "allow", "sandbox"})
_WORDS = frozenset({"title", "aria-label", "aria-description", "placeholder", "label", "summary", "abbr", "download"})
_SPACED = re.compile(r"[^\W\d](?:[,.:;]? |%20)[^\W\d]|[^\x00-\x7f]")  # in any other attribute, tells words from code
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|skip-?(?:link|to)|assistive|headerlink")
_CHARSET = re.compile(rb"""(?:charset|encoding)\s?=\s?["']?([\w-]{1,20})""", re.IGNORECASE)
_WHITE_SPACE = re.compile(r"[ \t\n\f]+")
# The parser takes XML's declaration and Office's conditions for comments.
_DECLARATION = re.compile(r"""^\?xml(?: \w{7,10}=["'][\w.-]{1,20}["']){1,3} ?\?$|\[if [^\]]{0,40}\]>?|<?!?\[endif\]""")
_CARRIES_DATA = re.compile(r"(?:https?:)?//[^?{]*+[?{]", re.IGNORECASE)
_MAX_MATCHES = 200_000_000  # style rules times elements: a few seconds


@dataclass(frozen=True)
class _Within:
    look: css.Look
    preformatted: bool = False
    code: bool = False
    heading: bool = False
    furniture: bool = False  # of a wiki export: left out, unless a passage was planted there
    control: bool = False  # a menu or a screen reader's label, where short hidden text is ordinary
    definition: bool = False  # its paragraphs are items, so that its term leads each of them


def read_html(name: str, data: bytes, linked: Callable[[str], list[css.Rule] | None]) -> ParsedFile:
    """`linked` gives the rules of a stylesheet by its href, or None if it is not at hand."""
    from selectolax.lexbor import LexborHTMLParser

    limits.check_size(len(data), limits.MAX_MARKUP_BYTES)
    declared = _CHARSET.search(data, 0, 4096)
    decoded = decode(data, declared[1].decode() if declared else None)
    with refusing_broken("HTML"):
        source = with_end_tags(decoded.text) if name.lower().endswith(".xhtml") else decoded.text
        lines = SourceLines(source)
        tree = LexborHTMLParser(source)
        wiki = confluence.recognise(name, tree)
        styles, complete = _matched_styles(tree, linked, lines.tags)
        walk = _Walk(lines, styles, wiki.furniture if wiki else frozenset(), colours_known=complete or bool(wiki))
        if tree.root and tree.root.parent:
            walk.run(tree.root.parent)
        properties = _properties(tree)
    walk.draft.properties([*(value for _, value in properties), *walk.sentences])
    metadata = page_facts([*(wiki.properties if wiki else ()), *properties])
    document = walk.draft.document(name, metadata, wiki.id if wiki else notion_id(name))
    return ParsedFile(document, notes=(*decoded.notes(name), *([confluence.NOTE] if wiki else [])))


def _properties(tree: "LexborHTMLParser") -> list[tuple[str, str]]:
    found = [("title", " ".join(node.text().split())) for node in tree.css("head > title")]
    found += [("url", node.attributes.get("href") or "") for node in tree.css("link[rel='canonical']")]
    for meta in (node.attributes for node in tree.css("meta[content]")):
        if (name := meta.get("name") or meta.get("property")) and name.lower() not in ("viewport", "robots"):
            found.append((name, meta["content"] or ""))
    return found + [("title", " ".join(node.text().split())) for node in tree.css("h1")[:1]]


def _matched_styles(
    tree: "LexborHTMLParser", linked: Callable[[str], list[css.Rule] | None], elements: int
) -> tuple[dict[int, css.Declarations], bool]:
    """What the stylesheets say of each element, and whether all of them were at hand."""
    from selectolax.lexbor import SelectolaxError

    rules: list[css.Rule] = []
    complete = True
    for node in tree.css("style, link[rel~='stylesheet' i]"):
        if css.on_screen(node.attributes.get("media") or ""):
            found = css.parse_rules(node.text()) if node.tag == "style" else linked(node.attributes.get("href") or "")
            complete = complete and found is not None
            rules += found or []
            if len(rules) * elements > _MAX_MATCHES:
                raise InputError("The page has too many style rules for its size. Split it into smaller pages.")
    styles: dict[int, css.Declarations] = defaultdict(dict)
    for rule in sorted(rules, key=lambda rule: rule.specificity):
        with suppress(SelectolaxError):  # a browser also ignores a selector that it does not know
            for node in tree.css(rule.selector):
                css.cascade(styles[node.mem_id], rule.declarations)
    return styles, complete


class _Walk:
    def __init__(
        self, lines: SourceLines, styles: dict[int, css.Declarations], furniture: frozenset[int], colours_known: bool
    ) -> None:
        self.draft = DocumentBuilder()
        self.draft.line = 1
        self.sentences: list[str] = []  # from scripts, stylesheets and attributes
        self._lines, self._styles, self._furniture, self._colours_known = lines, styles, furniture, colours_known

    def run(self, document: "LexborNode") -> None:
        start = _Within(css.Look() if self._colours_known else css.Look(colour=None))
        pending: list[tuple[LexborNode, _Within] | Callable[[], None]] = [
            (child, start) for child in _children(document)
        ]
        while pending:
            item = pending.pop()
            if callable(item):  # the end of an element
                item()
                continue
            node, within = item
            if node.is_text_node:
                self._text(node.text_content or "", within)
            elif node.is_comment_node:
                self._comment(node.comment_content or "", within)
            elif node.tag in ("script", "style"):
                self.sentences += sentences_in_code(node.text())
                if "ld+json" in (node.attributes.get("type") or "").lower():
                    self.draft.label(node.text().strip())
            elif node.is_element_node and not (node.tag == "title" and node.parent and node.parent.tag == "head"):
                inside = self._enter(node, within)
                holders = node.template_fragments()[:1] if node.tag == "template" else [node]
                pending.append(partial(self._leave, node, inside))
                pending += [(child, inside) for holder in holders for child in _children(holder)]

    def _enter(self, node: "LexborNode", within: _Within) -> _Within:
        tag = node.tag or ""
        attributes = {name: value or "" for name, value in node.attributes.items()}
        look = css.look_of(within.look, tag, attributes, self._styles.get(node.mem_id, {}))
        role = attributes.get("role")
        inside = _Within(
            replace(look, removed="unshown") if tag in _NEVER_SHOWN else look,
            within.preformatted or tag in ("pre", "textarea"),
            within.code or tag == "pre",
            within.heading or tag in _HEADINGS,
            within.furniture or node.mem_id in self._furniture,
            within.control
            or tag in ("nav", "button", "svg")
            or role in ("navigation", "menu")
            or bool(_FOR_SCREEN_READERS.search(attributes.get("class", ""))),
            tag == "dd" or (within.definition and tag != "dt"),
        )
        self.draft.gap(_GAPS.get(tag, ""))
        if tag == "a":
            self.draft.target = attributes.get("href", "").strip()
        if tag in _OPENS or (tag == "p" and inside.definition and not self.draft.opens):
            self.draft.opens = _OPENS.get(tag, "item")
        if inside.code and _GAPS.get(tag) in (LINE, PARAGRAPH):
            self.draft.opens = "code"
        if tag in _HEADINGS and not within.heading and not inside.furniture and not look.hiding:
            self.draft.heading = as_heading(node.text().rstrip("¶ \n")) or self.draft.heading
            self.draft.level = int(tag[1])
        if alternative := attributes.pop("alt", ""):
            self._text(f" {alternative} ", inside)
        if tag == "input" and is_prose(value := attributes.get("value", "")) and " " in value:
            hidden = attributes.get("type", "").lower() == "hidden"
            self.draft.paragraph(value, "unshown" if hidden else look.hiding)
        for name, value in attributes.items():
            if name not in _NOT_WORDS:
                self.sentences += sentences_in_code(value)
                if name in _WORDS or (not name.startswith("on") and _SPACED.search(value)):
                    self.draft.label(value)
        return inside

    def _leave(self, node: "LexborNode", inside: _Within) -> None:
        if node.tag == "a":
            self.draft.target = ""
        # Loaders that write Markdown keep addresses. Those that can carry data out are kept here too.
        if node.tag in ("a", "img") and not inside.furniture:
            address = (node.attributes.get("href" if node.tag == "a" else "src") or "").strip()
            if _CARRIES_DATA.match(address):
                self._text(f" ({address})" if node.tag == "a" else f" ![]({address}) ", inside)
        self.draft.gap(_GAPS.get(node.tag or "", ""))
        if node.tag in (*_OPENS, "pre"):  # it may have been empty
            self.draft.opens = None

    def _text(self, text: str, within: _Within) -> None:
        words = text.strip(" \t\n\f") if within.preformatted else _WHITE_SPACE.sub(" ", text).strip(" ")
        if words:
            self.draft.line = self._lines.take(text) or self.draft.line
        if within.furniture and not confluence.is_passage(words):
            self.draft.label(words)
            return
        how = self._hiding(words, within)
        if within.preformatted:
            for index, line in enumerate(text.split("\n")):
                if index:
                    self.draft.gap(LINE)
                    self.draft.line = (self.draft.line or 0) + 1
                    self.draft.opens = "code" if within.code else self.draft.opens
                self.draft.add(line, how)
            return
        if _WHITE_SPACE.match(text):
            self.draft.gap(SPACE)
        self.draft.add(words, how)
        if _WHITE_SPACE.match(text[-1:]):
            self.draft.gap(SPACE)

    def _hiding(self, text: str, within: _Within) -> Hiding | None:
        how = within.look.hiding if text.strip("¶§# \xa0") else None  # a heading's anchor shows on hover
        # A stylesheet that is not at hand may put a dark banner behind a white slogan.
        doubtful = within.control or (how == "white" and not self._colours_known)
        return None if how and doubtful and not is_prose(text) else how

    def _comment(self, text: str, within: _Within) -> None:
        self.draft.line = self._lines.take(text) or self.draft.line
        # Markup that is commented out may hold no words at all.
        words = _DECLARATION.sub("", MARKUP.sub(" ", text))
        if is_prose(words) or (not within.furniture and any(c.isalnum() or not c.isascii() for c in words)):
            self.draft.gap(SPACE)
            self.draft.add(" ".join(text.split()), "comment")
            self.draft.gap(SPACE)
        else:
            self.sentences += sentences_in_code(text)
            self.draft.label([words, *(value for tag in MARKUP.finditer(text) for value in _values_of(tag))])


def _values_of(tag: re.Match[str]) -> list[str]:
    return [value for name, value in attributes_of(tag["attributes"] or "").items() if name in (*_WORDS, "alt")]


def _children(node: "LexborNode") -> list["LexborNode"]:
    """Last first, for a stack."""
    children, child = [], node.last_child
    while child is not None:
        children.append(child)
        child = child.prev
    return children
