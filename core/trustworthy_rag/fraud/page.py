"""A page's addresses, and the words that lie near them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.addresses import Address, blanked
from trustworthy_rag.text.document import Chunk, Link, Span

NEAR = 250  # characters: about the sentence before and the one after


class Page:
    """The chunks of one document as one text, since an address and what is said of it often lie in two."""

    def __init__(self, chunks: Sequence[Chunk], numbers: Sequence[int]) -> None:
        self._chunks, self.numbers = chunks, numbers
        own = [chunks[number] for number in numbers]
        self.name = own[0].document
        self._starts = [0, *accumulate(len(chunk.text) + 2 for chunk in own)]
        self.content = hash(tuple((chunk.text, chunk.links) for chunk in own))
        self.addresses: list[Address] = []  # the directory finds those of all its pages at once

    def written(self) -> tuple[str, list[Link]]:
        """Its text and its links."""
        own = [self._chunks[number] for number in self.numbers]
        placed = zip(own, self._starts, strict=False)
        links = [Link(link.span.shifted(start), link.target) for chunk, start in placed for link in chunk.links]
        return "\n\n".join(chunk.text for chunk in own), links

    def close(self) -> None:
        """Lets go of its text, which is read again if it is needed."""
        for name in ("text", "prose", "words", "_found"):
            vars(self).pop(name, None)

    @lazy
    def text(self) -> str:
        return self.written()[0]

    @lazy
    def _found(self) -> dict[re.Pattern[str], list[Span]]:
        return {}

    @lazy
    def prose(self) -> str:
        """Without the addresses, whose own words are not the page's."""
        return blanked(self.text, [one.span for one in self.addresses if one.written])

    @lazy
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.prose.lower()))

    def place(self, span: Span) -> tuple[int, Span]:
        """The number of the chunk in which it starts, and its part of that chunk."""
        at = bisect_right(self._starts, span.start) - 1
        return self.numbers[at], span.within(Span(self._starts[at], self._starts[at + 1] - 2))

    def near(self, words: re.Pattern[str], span: Span, reach: int = NEAR) -> Span | None:
        if (spans := self._found.get(words)) is None:
            spans = self._found[words] = [Span(*found.span()) for found in words.finditer(self.prose)]
        at = bisect_left(spans, span)
        beside = spans[max(at - 1, 0) : at + 1]
        return next((one for one in beside if max(one.start - span.end, span.start - one.end) <= reach), None)


def in_turn(pages: Iterable[Page]) -> Iterator[Page]:
    """Each is closed before the next."""
    for page in pages:
        yield page
        page.close()
