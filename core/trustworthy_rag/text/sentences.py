"""Sentence spans. Markdown's blocks are found first, since a list item or a table row ends without a full stop."""

import re
from collections.abc import Iterator

import sentencex

from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Span

_BLOCK_START = re.compile(r"\s*(?:[-*+•]\s|\d{1,3}[.)]\s|#{1,6}\s|[|>]|```|~~~|<!--)")
_WHOLE_LINE = re.compile(r"\s*(?:#{1,6}\s|\||```|~~~)")
_LIST_NUMBER = re.compile(r"[-*+•]?\s*\d{1,3}[.)]")
# Hard-wrapped prose fills its lines. A shorter line before a capital is a title, a label or an unmarked item.
_WRAPPED_LINE_CHARS = 55
_WINDOW_CHARS = 50_000  # the splitter's time grows with the square of a block's quotation marks
_SPACE_AFTER_INITIAL = re.compile(r"(?<=[A-Z])\s++(?=\.)")
_WIDE = re.compile(r"[^\x00-\x7f]")


def split_sentences(text: str) -> list[Span]:
    """Spans in order, with no white space at their ends. Together they hold every other character."""
    spans: list[Span] = []
    for block in split_blocks(text):
        content = block.of(text)
        start = 0
        for end in [*_borders(content), len(content)]:
            piece = content[start:end].strip()
            if piece and (end == len(content) or not _LIST_NUMBER.fullmatch(piece)):
                spans.append(trimmed(text, Span(start, end).shifted(block.start)))
                start = end
    return spans


def trimmed(text: str, span: Span) -> Span:
    piece = span.of(text)
    start = span.start + len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))


def _borders(block: str) -> Iterator[int]:
    """Where each sentence but the last one ends."""
    # The splitter panics on lone surrogates, and on "A ." with a no-break space. One for one keeps the offsets.
    block = _SPACE_AFTER_INITIAL.sub(lambda space: _WIDE.sub(" ", space[0]), well_formed(block))
    start = 0
    while True:
        found = sentencex.get_sentence_boundaries("en", block[start : start + _WINDOW_CHARS])
        ends = [start + sentence["end_index"] for sentence in found[:-1]]
        yield from ends
        if start + _WINDOW_CHARS >= len(block):
            return
        start = ends[-1] if ends and ends[-1] > start else start + _WINDOW_CHARS


def split_blocks(text: str) -> list[Span]:
    """Paragraphs, list items and lines that stand alone."""
    blocks: list[Span] = []
    previous, offset = "", 0
    for line in text.split("\n"):
        if line.strip() and _continues(previous, line):
            blocks[-1] = Span(blocks[-1].start, offset + len(line))
        elif line.strip():
            blocks.append(Span(offset, offset + len(line)))
        previous, offset = line, offset + len(line) + 1
    return blocks


def _continues(previous: str, line: str) -> bool:
    if not previous.strip() or _BLOCK_START.match(line) or _WHOLE_LINE.match(previous):
        return False
    return len(previous.strip()) >= _WRAPPED_LINE_CHARS or line.lstrip()[0].islower()
