"""The sentences that run from one page to the next, past any footer and header."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

from trustworthy_rag.text.document import Document, Label, Span
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import unmask

_EDGE_LINES = 3  # a running header or footer lies among this many lines at a page's top or bottom
_LINE = re.compile(r"\S.*")
_PAGE_NUMBER = re.compile(r"\W*+(?:[^\W\d]{1,8}\.? )?0(?: ?(?:/|[^\W\d]{1,4}) ?0)?\W*+")


def across_pages(document: Document) -> Iterator[Label]:
    """A chunk ends with its page, so no chunk has such a sentence whole."""
    lines = list(_body_lines(document))
    # The last line of a page goes on with the first of the next, whatever their length and case.
    ends = ["\n" if page == following else "\f" for (page, _), (following, _) in pairwise([*lines, (0, Span(0, 0))])]
    texts = [span.of(document.text) + end for (_, span), end in zip(lines, ends, strict=True)]
    body, starts = "".join(texts), [0, *accumulate(map(len, texts))]
    for sentence in split_sentences(body.replace("\f", " ")):
        if "\f" in (words := sentence.of(body)):
            its = range(bisect_right(starts, sentence.start) - 1, bisect_left(starts, sentence.end))
            parts = (sentence.within(Span(starts[at], starts[at + 1] - 1)).shifted(lines[at][1].start) for at in its)
            whole = unmask(words.replace("\f", "\n"), range(len(words)))
            yield Label(" ".join(whole.text.split()), parts=tuple(parts))


def _body_lines(document: Document) -> Iterator[tuple[int, Span]]:
    """Each with its page, but for page numbers and the lines that several pages start or end with."""
    starts = [(page, next(marks).offset) for page, marks in groupby(document.marks, lambda mark: mark.page)]
    wraps = [one.offset for one in document.starts if one.of == "wrap"]  # PDFium drops the break after a hyphen
    pages = {
        page: [
            (Span(*line.span()), _shape(line[0]))
            for part in pairwise([start, *wraps[bisect_right(wraps, start) : bisect_left(wraps, end)], end])
            for line in _LINE.finditer(document.text, *part)
        ]
        for (page, start), (_, end) in pairwise([*starts, (None, len(document.text))])
        if page
    }
    edges = ({shape for _, shape in lines[:_EDGE_LINES] + lines[-_EDGE_LINES:]} for lines in pages.values())
    running = Counter(shape for shapes in edges for shape in shapes)
    for page, lines in pages.items():
        yield from ((page, span) for span, shape in lines if running[shape] < 2 and not _PAGE_NUMBER.fullmatch(shape))


def _shape(line: str) -> str:
    return re.sub(r"\d+", "0", line.strip())
