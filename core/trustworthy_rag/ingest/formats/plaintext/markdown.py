"""Markdown. The text stays as written, since that is what a model gets; what a renderer would hide is marked."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import as_heading
from trustworthy_rag.ingest.formats.metadata import notion_id, page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.formats.web import css
from trustworthy_rag.ingest.formats.web.tags import MARKUP, VOID, attributes_of, is_empty_shape
from trustworthy_rag.text.decoding import decode, well_formed
from trustworthy_rag.text.document import Document, Hidden, Hiding, Label, Mark, Span
from trustworthy_rag.text.labels import labels_in
from trustworthy_rag.text.sentences import trimmed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LINK = re.compile(r"\[([^][]*)\]\([^()\s]*\)")
_KINDS = {"inline": "inline", "html_block": "html", "fence": "code", "code_block": "code"}
FRONT_MATTER = re.compile(r"\n*+(---|\+\+\+)[ \t]*\n(?=[\w#\"'])(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_PROPERTY = re.compile(r"^([\w -]{1,40}?) ?[:=] (.*)$", re.MULTILINE)
_LINK_COMMENT = re.compile(r"^ {0,3}\[[^\]\n]{1,100}\]:[ \t]*+(?:#|<>)\s++[(\"'].*", re.MULTILINE)
_INLINE = re.compile(r"\\.|`+|<!--", re.DOTALL)
_MDX_COMMENT = re.compile(r"\{\s*+/\*.*?(?:(?P<end>\*/\s*+\})|\Z)", re.DOTALL)
_STYLE = re.compile(r"<style\b[^<>]*+>([^<]*+)", re.IGNORECASE)
_YAML_CHARS = 10_000  # the YAML parser is slow, above all on nested brackets
_WORDLESS = re.compile(r"[\x00-/:-@\[-`{-\x7f]*")


def read_markdown(name: str, data: bytes) -> ParsedFile:
    limits.check_size(len(data), limits.MAX_MARKUP_BYTES)
    decoded = decode(data)
    text = decoded.text
    front = FRONT_MATTER.match(text)
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    tokens = _tokens(text, body)
    marks = {0: Mark(0, line=1)}
    title = ""
    for (before, _), (token, span) in pairwise(tokens):
        if token.map and before.type == "heading_open" and (heading := as_heading(_LINK.sub(r"\1", token.content))):
            marks[span.start] = Mark(span.start, heading=heading, line=token.map[0] + 1, level=int(before.tag[1]))
            title = title or (heading if before.tag == "h1" else "")
    page_id = notion_id(name)
    properties, labels = _front_matter(front[2]) if front else ([], [])
    if page_id:  # Notion lists a page's properties in the paragraph under its title
        properties += _PROPERTY.findall("".join(text.split("\n\n", 2)[1:2]))
    with refusing_broken("Markdown"):
        hidden = merged(text, list(_hidden(text, _blocks(tokens))))
    metadata = page_facts([*properties, ("title", title)])
    document = Document(name, text, name, None, page_id, metadata, tuple(marks.values()), hidden, labels=tuple(labels))
    return ParsedFile(document, notes=decoded.notes(name))


def hidden_in_html(text: str, span: Span) -> list[Hidden]:
    """What is hidden in a block of raw HTML within `text`."""
    html = span.of(text)
    with refusing_broken("HTML"):
        found = merged(html, list(_hidden(html, {Span(0, len(html)): "html"})))
    return [Hidden(item.span.shifted(span.start), item.how) for item in found]


def hidden_in_field(text: str) -> list[Hidden]:
    """What is hidden in a table's cell or a passage, which may be HTML, Markdown or plain text about HTML."""
    may_have_code = ("`" in text or "~~~" in text) and not text.lstrip().startswith("<")
    blocks = _blocks(_tokens(text, text, indented_code=False)) if may_have_code else {Span(0, len(text)): "html"}
    with refusing_broken("HTML"):
        return list(merged(text, list(_hidden(text, blocks, unshown=()))))


def hidden_in_mdx(text: str) -> list[Hidden]:
    """Its {/* comments */}, which may span paragraphs. Those in code are examples."""
    if "/*" not in text:
        return []
    found, parts = [], []
    for span, kind in _with_gaps(_blocks(_tokens(text, text, indented_code=False)), len(text)):
        source = span.of(text)
        parts.append(("" if kind == "code" else _without_code(source, "/")).ljust(len(source)))
    for match in _MDX_COMMENT.finditer("".join(parts)):
        if match["end"]:
            found.append(Hidden(Span(*match.span()), "comment"))
    return found


def _tokens(text: str, body: str, *, indented_code: bool = True) -> list[tuple["Token", Span]]:
    """The block tokens of `body`, each with its lines in `text`, which has as many."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    with refusing_broken("Markdown"):
        tokens = _parser(indented_code).parse(body.replace("\r", " "))
    return [(one, Span(starts[one.map[0]], min(starts[one.map[1]], len(text)))) for one in tokens if one.map]


@cache
def _parser(indented_code: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline"] if indented_code else ["inline", "code"])


def _blocks(tokens: list[tuple["Token", Span]]) -> dict[Span, str]:
    return {span: _KINDS[token.type] for token, span in tokens if token.type in _KINDS}


def _front_matter(source: str) -> tuple[list[tuple[str, str]], list[Label]]:
    """Its properties, and the values that read differently once they are parsed: escaped, folded or in a list."""
    import yaml

    try:
        # This loader builds strings, lists and mappings only. Aliases stay shared, and nothing here expands them.
        fields = yaml.load(source, yaml.BaseLoader) if len(source) <= _YAML_CHARS else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        fields = None
    if not isinstance(fields, dict):  # TOML, or YAML with a slip in it
        return [(key, value.strip(" \"'")) for key, value in _PROPERTY.findall(source)], []
    found, changed = [], [one for one in labels_in(fields) if one.text not in source]
    listed = labels_in([value for value in fields.values() if isinstance(value, list)])
    tags = [one for one in listed if not one.text.startswith("/")]  # paths are redirects
    for key, value in fields.items():
        items = value if isinstance(value, list) else [value]
        if page_facts([(key, "any")]):
            found.append((key, well_formed(", ".join(dict.fromkeys(x for x in items if isinstance(x, str))))))
    return found, [replace(one, line=1) for one in (*tags, *changed)]


def _hidden(text: str, blocks: dict[Span, str], unshown: Sequence[str] = ("script",)) -> Iterator[Hidden]:
    rules: dict[str, css.Declarations] = defaultdict(dict)
    for sheet in (found for span, kind in blocks.items() if kind == "html" for found in _STYLE.findall(span.of(text))):
        for rule in css.parse_rules(sheet):
            css.cascade(rules[rule.selector], rule.declarations)
    elements = _OpenElements(rules, ("template", *unshown))
    for span, kind in _with_gaps(blocks, len(text)):
        if kind == "gap":  # a link definition that leads nowhere is Markdown's idiom for a comment
            yield from (Hidden(Span(*found.span()), "comment") for found in _LINK_COMMENT.finditer(text, *span))
        source = "" if kind == "code" else _without_code(span.of(text)) if kind == "inline" else span.of(text)
        position, outside = span.start, len(elements.stack)
        for match in MARKUP.finditer(source):
            here = Span(*match.span()).shifted(span.start)
            if match["comment"] or match["end"]:
                if how := elements.hiding:
                    yield Hidden(Span(position, here.start), how)
                position = here.end
            if match["comment"]:
                yield Hidden(here, "comment")
            elif match["end"]:
                elements.meet(match)
        if how := elements.hiding:
            yield Hidden(Span(position, span.end), how)
        if kind == "inline":  # the end of a paragraph closes what was opened in it
            elements.close_to(outside)


def _with_gaps(blocks: dict[Span, str], size: int) -> Iterator[tuple[Span, str]]:
    """Between blocks lie link definitions, and whatever was nested too deeply for the parser."""
    done = 0
    for span, kind in blocks.items():
        yield Span(done, span.start), "gap"
        yield span, kind
        done = span.end
    yield Span(done, size), "gap"


class _OpenElements:
    def __init__(self, rules: dict[str, css.Declarations], unshown: Sequence[str]) -> None:
        self.stack: list[tuple[str, css.Look]] = []
        self._open: Counter[str] = Counter()
        self._rules, self._unshown = rules, unshown

    @property
    def hiding(self) -> Hiding | None:
        return self.stack[-1][1].hiding if self.stack else None

    def meet(self, match: re.Match[str]) -> None:
        tag = match["tag"].lower()
        if match["closing"]:
            while self._open[tag] and self._pop() != tag:
                pass
        elif tag not in VOID and not (self._open["svg"] and is_empty_shape(match)):
            attributes = attributes_of(match["attributes"])
            classes = [f"{prefix}.{name}" for prefix in ("", tag) for name in attributes.get("class", "").split()]
            matched: css.Declarations = {"display": (False, "none")} if tag in self._unshown else {}
            for selector in [tag, *classes, f"#{attributes.get('id')}"]:
                css.cascade(matched, self._rules.get(selector, {}))
            parent = self.stack[-1][1] if self.stack else css.Look()
            self.stack.append((tag, css.look_of(parent, tag, attributes, matched)))
            self._open[tag] += 1

    def close_to(self, depth: int) -> None:
        while len(self.stack) > depth:
            self._pop()

    def _pop(self) -> str:
        tag, _ = self.stack.pop()
        self._open[tag] -= 1
        return tag


def _without_code(source: str, wanted: str = "<") -> str:
    """A paragraph with its code spans, escapes and unfinished comments blanked, at the same length."""
    if wanted not in source:
        return ""
    runs: dict[int, deque[int]] = defaultdict(deque)
    for run in re.finditer("`+", source):
        runs[len(run[0])].append(run.end())
    last_close = source.rfind("-->")
    parts, position = [], 0
    while match := _INLINE.search(source, position):
        end = match.end()
        if match[0] == "<!--" and last_close >= match.start() + 2:
            end = source.index("-->", match.start() + 2) + 3
            parts.append(source[position:end])
        else:
            closers = runs[len(match[0])] if match[0][0] == "`" else deque()
            while closers and closers[0] <= end:
                closers.popleft()
            end = closers[0] if closers else end
            parts += [source[position : match.start()], " " * (end - match.start())]
        position = end
    return "".join([*parts, source[position:]])


def merged(text: str, found: list[Hidden]) -> tuple[Hidden, ...]:
    merged: list[Hidden] = []
    for item in sorted(found, key=lambda item: item.span):
        start = max(item.span.start, merged[-1].span.end if merged else 0)
        span = trimmed(text, Span(start, item.span.end))
        if _WORDLESS.fullmatch(span.of(text)):
            continue
        if merged and merged[-1].how == item.how and not text[merged[-1].span.end : span.start].strip():
            span = Span(merged.pop().span.start, span.end)
        merged.append(Hidden(span, item.how))
    return tuple(merged)
