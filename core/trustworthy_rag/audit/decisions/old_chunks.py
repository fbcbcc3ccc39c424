"""Finds a chunk of which only the digest is known, as in a decisions file of format 1, in a text now cut otherwise."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from trustworthy_rag.text.document import Span

# Most chunks ended at punctuation, or before a capital, a number or markup. Trying only those first is far quicker.
_BORDERS = (re.compile(r"(?<=\W) | (?![a-z])|(?<=[。！？])"), re.compile(r" |(?<=[。！？])"))
_MOST_WORDS = 254  # in a chunk of format 1
_MOST_TRIES = 5_000_000  # a few seconds: every run of words in 20,000


@lru_cache(maxsize=1024)
def spans_with_digests(text: str, digests: frozenset[str]) -> tuple[tuple[str, Span], ...]:
    """`text` is one document's, unwrapped."""
    found: list[tuple[str, Span]] = []
    for border in _BORDERS:
        if wanted := digests.difference(digest for digest, _ in found):
            tries = islice(_runs(text, border), _MOST_TRIES)
            found += [(digest, Span(start, end)) for digest, start, end in tries if digest in wanted]
    return tuple(found)


def _runs(text: str, border: re.Pattern[str]) -> Iterator[tuple[str, int, int]]:
    """The digest of the text between each two borders."""
    cuts = [(0, 0), *(cut.span() for cut in border.finditer(text)), (len(text), len(text))]
    for first, (_, start) in enumerate(cuts):
        hashed, done, words = hashlib.sha256(), start, 1
        for end, _ in cuts[first + 1 : first + 1 + _MOST_WORDS]:
            piece, done = text[done:end], end
            if (words := words + piece.count(" ")) > _MOST_WORDS:
                break
            hashed.update(piece.encode())
            yield hashed.hexdigest()[:32], start, end
