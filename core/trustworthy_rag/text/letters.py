"""A text as its letters and digits alone, which are the same however it was cut, wrapped or marked up."""

import html
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.markup import GONE, masked
from trustworthy_rag.text.sentences import split_sentences

# What a renderer drops, and `masked` keeps: comments, any tag, a tag that a splitter has cut, and a list's numbers.
_UNRENDERED = re.compile(
    r"<!--.{0,5000}?-->|</?[a-z][\w:-]*+(?:\s[^<>]{0,2000}+)?/?>|<(?:!doctype[^<>]*+>|/?[a-z][^<>]{0,2000}+\Z)"
    r"|\A(?:[^<>\n]{0,2000}\"\s?/?|/?[a-z\d]{1,10})>|^[ \t]*+\d{1,3}[.)](?=\s)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_BLOCK_TAG = re.compile(r"</?(?:p|div|li|tr|t[dh]|h\d|br|title)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,31};")
# Marks that renderers add and drop. A hyphen within a word, and a sign or a comma at a number, are not among them.
_DECORATION = re.compile(
    r"""\n[ \t>]+|\{%|%\}|[\s*_`#|\\[\]()"'“”‘’•·^;…–—]"""
    r"""|[<>+](?! ?[$€£=]?\d)|-(?![^\W_])|(?<![^\W_])-(?!\d)|[,:](?!\d)"""
)
_BREAK = re.compile(r"\n|[.!?:]\W*\s|[。！？]")


class _Folded(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = self[code] = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", chr(code)).casefold()))
        return folded


_FOLDED = _Folded()


def letters_of(text: str) -> str:
    return text.translate(_FOLDED)


def exact(text: str) -> str:
    """With the marks that can alter meaning too: those of 1.5, -5 and a-b.com, and every invisible character."""
    return _DECORATION.sub("", text.replace(GONE, "")).casefold()


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def rendered(text: str) -> str:
    """At the same length, with GONE in the place of what a reader of the page would not see."""

    def dropped(found: re.Match[str]) -> str:
        return ("\n" if _BLOCK_TAG.match(found[0]) else "").ljust(len(found[0]), GONE)

    def decoded(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]).ljust(len(entity[0]), GONE)

    return masked(_ENTITY.sub(decoded, _UNRENDERED.sub(dropped, text)))


class View:
    """A text as it is written, or as it is rendered. A position counts its letters, and an offset its characters."""

    def __init__(self, written: str, text: str) -> None:
        self.written = written
        self.text = text
        self.letters = letters_of(text)

    @lazy
    def _offsets(self) -> NDArray[np.int32]:
        codes, which = np.unique(code_points(self.text), return_inverse=True)
        widths = np.array([len(_FOLDED[code]) for code in codes.tolist()], int)
        return np.repeat(np.arange(len(self.text), dtype=np.int32), widths[which])

    def span(self, positions: Span) -> Span:
        """From the first of these letters to the last."""
        return Span(int(self._offsets[positions.start]), int(self._offsets[positions.end - 1]) + 1)

    def positions(self, span: Span) -> Span:
        return Span(*self._offsets.searchsorted(np.array(span, np.int32)).tolist())

    def before(self, position: int) -> str:
        """The characters between this letter and the one before it."""
        start = self._offsets[position - 1] + 1 if position else 0
        return self.text[start : self._offsets[position] if position < len(self.letters) else None]

    @lazy
    def lines(self) -> list[int]:
        """The position at which each starts, and the end."""
        breaks = np.flatnonzero(code_points(self.text) == ord("\n"))
        return sorted({0, len(self.letters), *self._offsets.searchsorted(breaks).tolist()})

    def is_break(self, position: int) -> bool:
        """Whether a line or a sentence may end before this letter."""
        return position in (0, len(self.letters)) or bool(_BREAK.search(self.before(position)))

    @lazy
    def sentences(self) -> list[int]:
        """The position at which each starts, and the end. Markup is read where it tells that a heading ends."""
        spans = (*split_sentences(self.written), *split_sentences(self.text.replace(GONE, " ")))
        return sorted({0, len(self.letters), *(self.positions(span).start for span in spans)})


def views_of(text: str) -> tuple[View, ...]:
    """As written, and then as rendered if that has other letters."""
    written, shown = View(text, text), View(text, rendered(text))
    return (written,) if shown.letters == written.letters else (written, shown)
