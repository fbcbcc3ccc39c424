"""The paragraphs, list items, table rows and lines of code that a document's chunks show."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from heapq import merge
from itertools import accumulate, count, groupby
from typing import TYPE_CHECKING, Literal

from trustworthy_rag.ingest.file_kinds import suffix_of
from trustworthy_rag.ingest.formats.builder import CELL
from trustworthy_rag.ingest.formats.plaintext.markdown import FRONT_MATTER
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.markup import GONE, masked
from trustworthy_rag.text.sentences import split_blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal["prose", "header", "row", "code"]

_MARKDOWN = (".md", ".markdown", ".mdx")
_COMMENT = re.compile(r"\{%-?\s*comment\s*-?%\}(?:(?!\{%-?\s*(?:end)?comment).)*+\{%-?\s*endcomment\s*-?%\}", re.DOTALL)
_UNDERLINE = re.compile(r"^([~^=*+#-])\1{2,}[ \t]*$", re.MULTILINE)
_RULE = re.compile(rf"[{GONE}|:\s]*+-[|:\s-]*")
_NUMBER = re.compile(rf"\A[{GONE}\s]*+\d{{1,3}}[.)]\s")
_FENCE = re.compile(r"[\s>]*(?:```|~~~)")
_LINE = re.compile(r".+")
_BULLET = "- "


@dataclass(frozen=True)
class Block:
    start: int
    text: str  # with its markup masked
    kind: Kind
    depth: int  # of lists
    tight: bool = False  # on the next line after another, with no blank one between
    number: int = 0
    marker: str = _BULLET  # what stands before it as an item: a bullet, its number, or the indent of code


def is_wrapped(chunk: Chunk) -> bool:
    return suffix_of(chunk.place.file) in _MARKDOWN


def blocks_of(chunks: Sequence[Chunk]) -> list[list[Block]]:
    """For each chunk of one document, its part of each block. Headings and hidden text are in none."""
    text, starts = _shown(chunks)
    found: list[list[Block]] = [[] for _ in chunks]
    recorded = {at + one.offset: one.of for chunk, at in zip(chunks, starts, strict=True) for one in chunk.starts}
    text, code = _without_code(text, [at for at, kind in recorded.items() if kind == "code"])
    blocks = merge(_blocks(text, recorded, wrapped=is_wrapped(chunks[0])), code, key=lambda block: block.start)
    for number, block in enumerate(blocks):
        if block.kind == "prose" and not block.depth and recorded.get(block.start) == "item":
            block = replace(block, depth=1)
        end = block.start + len(block.text)
        for at in range(max(bisect_right(starts, block.start) - 1, 0), bisect_right(starts, end - 1)):
            first, last = max(block.start, starts[at]), min(end, starts[at] + len(chunks[at].text))
            if first < last:  # a block may start in the white space between two chunks
                part = block.text[first - block.start : last - block.start]
                found[at].append(replace(block, start=first - starts[at], text=part, number=number))
    return found


def _shown(chunks: Sequence[Chunk]) -> tuple[str, list[int]]:
    """The document again, blank where a renderer shows no body text, and where each chunk starts in it."""
    parts: list[str] = []
    for before, chunk in zip([None, *chunks], chunks, strict=False):
        letters, heading = list(chunk.text), chunk.place.heading
        if heading and chunk.text.partition("\n")[0].rstrip() == heading:
            letters[: len(heading)] = " " * len(heading)
        for start, end in (one.span for one in chunk.hidden):
            letters[start:end] = " " * (end - start)
        parts += [_gap(before, chunk) if before else "", "".join(letters)]
    text = _COMMENT.sub(_blank, "".join(parts))
    if front := FRONT_MATTER.match(text):
        text = _blank(front) + text[front.end() :]
    return text.replace(GONE, " ").replace("\r", " "), list(accumulate(map(len, parts)))[::2]


def _gap(before: Chunk, chunk: Chunk) -> str:
    """Only white space lay between them. Their line numbers tell its line breaks from an item's indent."""
    size = chunk.start - before.span.end
    breaks = (chunk.place.line or 0) - (before.place.line or 0) - before.text.count("\n")
    if chunk.after_quarantine or size <= 0:
        return "\n\n"
    return ("\n" * breaks).ljust(size) if 0 < breaks <= size else "\n" * size


def _without_code(text: str, starts: Sequence[int]) -> tuple[str, list[Block]]:
    """Takes out the lines that the file's reader recorded as code. Each is indented against the first of its run."""
    parts, code, end, margin = [], list[Block](), 0, 0
    for start in starts:
        if start < end:  # unmasking has joined it to the line before
            continue
        before, line = text[end:start], _LINE.match(text, start)
        indent = len(before.rpartition("\n")[2].expandtabs())
        margin = indent if before.strip() or not code else min(margin, indent)
        code.append(Block(start, line[0] if line else "", "code", 0, marker=" " * (indent - margin)))
        parts += [before, " " * len(code[-1].text)]
        end = start + len(code[-1].text)
    return "".join([*parts, text[end:]]), code


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _blocks(text: str, recorded: Mapping[int, str], *, wrapped: bool) -> Iterator[Block]:
    """In Markdown a line break within a paragraph is only wrapping. Other formats are read as Markdown too."""
    text = text if wrapped else _UNDERLINE.sub(_blank, text)
    lines = text.split("\n")
    starts, depth, before = [0, *accumulate(len(line) + 1 for line in lines)], 0, ""
    numbers: list[Iterator[int] | None] = []  # of each list that is open
    marker = _BULLET
    for token in _parser().parse(text):
        if token.type.endswith("list_open"):
            numbers.append(count(int(token.attrs.get("start", 1))) if token.tag == "ol" else None)
        elif token.type.endswith("list_close"):
            numbers.pop()
        elif token.type == "list_item_open":
            marker = f"{next(numbers[-1])}. " if numbers[-1] else _BULLET
        depth += token.nesting * token.type.startswith("list_item")
        first, last = token.map or (0, 0)
        source = text[starts[first] : starts[last] - 1] if token.map else ""
        if token.type == "fence":
            rows = (at for at in range(first, last) if not _FENCE.match(lines[at]))
            margin = len(lines[first]) - len(lines[first].lstrip())
            for at in rows:
                indent = lines[at][margin : len(lines[at]) - len(lines[at].lstrip())]
                yield Block(starts[at], lines[at], "code", depth, marker=indent)
        elif token.type == "table_open":
            yield from _rows(starts[first], "\n".join(map(masked, lines[first:last])), depth, recorded)
        elif token.type == "html_block" or (token.type == "inline" and before == "paragraph_open"):
            source = _NUMBER.sub(lambda number: GONE * len(number[0]), source) if depth else source
            shown = masked(source)
            if wrapped:
                shown = "".join(" " if a == b == "\n" else b for a, b in zip(source, shown, strict=True))
            for block in _paragraph(starts[first], shown, depth, recorded):
                yield replace(block, marker=marker)
                marker = _BULLET
        before = token.type


def _paragraph(start: int, text: str, depth: int, recorded: Mapping[int, str]) -> Iterator[Block]:
    """A table from HTML or Word is lines of cells, and a list is lines."""
    for is_table, members in groupby(_LINE.finditer(text), lambda line: CELL in line[0]):
        lines = list(members)
        run = Span(lines[0].start(), lines[-1].end())
        if is_table:
            yield from _rows(start + run.start, run.of(text), depth, recorded)
            continue
        for span in (one.shifted(run.start) for one in split_blocks(run.of(text))):
            tight = span.start > 0 or span.end < len(text.rstrip())
            yield Block(start + span.start, span.of(text), "prose", depth, tight)


def _rows(start: int, text: str, depth: int, recorded: Mapping[int, str]) -> Iterator[Block]:
    rows = list(_LINE.finditer(text))
    headed = len(rows) > 1 and (_RULE.fullmatch(rows[1][0]) or _is_header(rows[0], start, recorded))
    for at, row in enumerate(rows):
        yield Block(start + row.start(), row[0], "header" if headed and not at else "row", depth)


def _is_header(row: re.Match[str], start: int, recorded: Mapping[int, str]) -> bool:
    """Where the format does not say: two cells are as often a label and its value, and a figure is seldom a name."""
    last_cell = row[0].rfind(CELL) + len(CELL)
    if recorded.get(start + row.start() + last_cell) == "header":
        return True
    cells = row[0].strip(f"{GONE} |").split("|")
    return len(cells) > 2 and not any(cell.strip(f"{GONE} $€£")[:1].isdigit() for cell in cells)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without the rule for indented code: plain text is indented for other reasons.
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "code"])
