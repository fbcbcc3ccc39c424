"""Sentence spans. Markdown's blocks are found first, since a list item or a table row ends without a full stop."""

import re

import sentencex

from trustworthy_rag.documents.decoding import well_formed
from trustworthy_rag.documents.document import Span

_BLOCK_START = re.compile(r"\s*(?:[-*+•]\s|\d{1,3}[.)]\s|#{1,6}\s|[|>]|```|~~~|<!--)")
_WHOLE_LINE = re.compile(r"\s*(?:#{1,6}\s|\||```|~~~)")
_LIST_NUMBER = re.compile(r"[-*+•]?\s*\d{1,3}[.)]")
# Hard-wrapped prose fills its lines. A shorter line before a capital is a title, a label or an unmarked item.
_WRAPPED_LINE_CHARS = 55


def split_sentences(text: str) -> list[Span]:
    """Spans in order, with no white space at their ends. Together they hold every other character."""
    spans: list[Span] = []
    for block in _blocks(text):
        content = block.of(text)
        # The splitter cannot take lone surrogates. Each becomes one character, which keeps the offsets.
        found = sentencex.get_sentence_boundaries("en", well_formed(content))
        start = 0
        for end in [*(sentence["end_index"] for sentence in found[:-1]), len(content)]:
            piece = content[start:end].strip()
            if piece and (end == len(content) or not _LIST_NUMBER.fullmatch(piece)):
                spans.append(trimmed(text, Span(start, end).shifted(block.start)))
                start = end
    return spans


def trimmed(text: str, span: Span) -> Span:
    piece = span.of(text)
    start = span.start + len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))


def _blocks(text: str) -> list[Span]:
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
