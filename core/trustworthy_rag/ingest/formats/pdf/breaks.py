"""The sentences that run from one page to the next, past any footer and header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from trustworthy_rag.text.document import Document, Label, Span
from trustworthy_rag.text.sentences import split_sentences

_EDGE_LINES = 3  # a running header or footer lies among this many lines at a page's top or bottom
_NEAR_LINES = 4  # are searched for the two halves of a sentence
_PAGE_NUMBER = re.compile(r"\W*(?:\w{1,8}\.? )?0(?: ?(?:/|\w{1,4}) ?0)?\W*")
_ENDED = re.compile(r"[.!?。！？][\"”’)]?$")


def across_pages(document: Document) -> Iterator[Label]:
    """A chunk ends with its page, so no chunk has such a sentence whole."""
    starts = [(page, next(marks).offset) for page, marks in groupby(document.marks, lambda mark: mark.page)]
    pages = [
        (page, [line for line in Span(start, end).of(document.text).split("\n") if line.strip()])
        for (page, start), (_, end) in pairwise([*starts, (None, len(document.text))])
        if page
    ]
    edges = Counter(one for _, lines in pages for one in set(map(_shape, lines[:_EDGE_LINES] + lines[-_EDGE_LINES:])))
    bodies = [
        (page, body)
        for page, lines in pages
        if (body := [line for line in lines if edges[_shape(line)] < 2 and not _PAGE_NUMBER.fullmatch(_shape(line))])
    ]
    for (page, above), (_, below) in pairwise(bodies):
        before, after = "\n".join(above[-_NEAR_LINES:]), "\n".join(below[:_NEAR_LINES])
        if not _ENDED.search(before):
            first, second = split_sentences(before)[-1].of(before), split_sentences(after)[0].of(after)
            yield Label(_unhyphenated(f"{first}\n{second}"), page=page)


def _shape(line: str) -> str:
    return re.sub(r"\d+", "0", line.strip())


def _unhyphenated(lines: str) -> str:
    return re.sub(r"(?<=[^\W\d_])-\n?(?=[^\W\d_])", "", lines).replace("\n", " ")
