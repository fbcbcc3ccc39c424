"""One version of a document, cut into the sentences that are compared."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trustworthy_rag.text.document import Document, Span
from trustworthy_rag.text.sentences import split_sentences

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_CODE = re.compile(r"^ {0,3}(?:```|~~~)[^\n`]*\n(.*?)(?:^ {0,3}(?:```|~~~)|\Z)|`([^`\n]+)`", re.DOTALL | re.MULTILINE)
_STEP_NUMBER = re.compile(r"^[ \t]*((\d{1,3})[.)])(?=\s)", re.MULTILINE)
_ITEM = re.compile(r"[-*+•]\s|\d{1,3}[.)]\s|\|")


@dataclass(frozen=True)
class Excerpt:
    """Whole sentences of a document. Every span counts from the start of the document."""

    span: Span
    text: str
    unnumbered: str  # as long as `text`, with a dash for the number of each list item
    hidden: tuple[Span, ...]
    code: tuple[Span, ...]

    def at(self, span: Span) -> str:
        return span.shifted(-self.span.start).of(self.text)

    @property
    def key(self) -> tuple[str, str]:
        """Its words and its hidden words, whatever the wrapping of lines and the numbering of items."""
        hidden = (span.shifted(-self.span.start).of(self.unnumbered) for span in self.hidden)
        return " ".join(self.unnumbered.split()), " ".join(" ".join(hidden).split())

    def same_as(self, other: "Excerpt") -> bool:
        # Wrapping can bring a number to the start of a line, where it looks like an item's.
        return self.key == other.key or (self.key[1] == other.key[1] and self.text.split() == other.text.split())


class Version:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.sentences = split_sentences(document.text)
        self._unnumbered = _unnumbered(document.text)
        self._hidden = _merged(hidden.span for hidden in document.hidden)
        self._code = [Span(*match.span(match.lastindex or 0)) for match in _CODE.finditer(document.text)]
        breaks = [match.end() for match in _PARAGRAPH_BREAK.finditer(document.text)]
        self.paragraphs = [bisect_right(breaks, span.start) for span in self.sentences]  # of each sentence
        self.keys = [self.excerpt(range(index, index + 1)).key for index in range(len(self.sentences))]

    def excerpt(self, sentences: range) -> Excerpt:
        """With no sentences, it is empty and lies where they would have been."""
        if sentences:
            span = Span(self.sentences[sentences.start].start, self.sentences[sentences.stop - 1].end)
        else:
            point = self.sentences[sentences.start - 1].end if sentences.start else 0
            span = Span(point, point)
        hidden, code = _within(self._hidden, span), _within(self._code, span)
        return Excerpt(span, span.of(self.document.text), span.of(self._unnumbered), hidden, code)

    def opens_item(self, sentence: int) -> bool:
        """Whether it starts a list item or a table row."""
        return _ITEM.match(self.document.text, self.sentences[sentence].start) is not None


def _unnumbered(text: str) -> str:
    """Only numbers that count up from one are an item's. Any other may end a wrapped sentence, and so be a fact."""
    expected = {0, 1}

    def dashed(match: re.Match[str]) -> str:
        if int(match[2]) not in expected:
            return match[0]
        expected.add(int(match[2]) + 1)
        return match[0].replace(match[1], "-".ljust(len(match[1])))

    return _STEP_NUMBER.sub(dashed, text)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _within(spans: Sequence[Span], outer: Span) -> tuple[Span, ...]:
    first = bisect_right(spans, outer.start, key=lambda span: span.end)
    last = bisect_right(spans, outer.end - 1, key=lambda span: span.start)
    return tuple(Span(max(span.start, outer.start), min(span.end, outer.end)) for span in spans[first:last])
