"""A text as a language model would read it: invisible characters dropped, look-alikes and encodings undone."""

import base64
import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal
from urllib.parse import unquote_to_bytes

from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import STOP_WORDS, words

Trick = Literal["smuggled", "zero-width", "reordered", "look-alike", "styled", "encoded"]
_Move = tuple[Span, Span]  # where a replacement lies, and what it replaced


@dataclass(frozen=True)
class Disguise:
    span: Span  # in the original text
    trick: Trick
    reads: str


@dataclass(frozen=True)
class Unmasked:
    text: str
    disguises: tuple[Disguise, ...] = ()
    steps: tuple[tuple[_Move, ...], ...] = ()  # none where nothing changed

    def original(self, span: Span) -> Span:
        """Where a non-empty span of the unmasked text lies in the original."""
        for moves in reversed(self.steps):
            span = Span(_origin(span.start, moves).start, _origin(span.end - 1, moves).end)
        return span

    def moved(self, offset: int) -> int:
        """Where an offset of the original lies in the unmasked text."""
        for moves in self.steps:
            offset = _origin(offset, [(old, new) for new, old in moves]).start
        return offset


def _origin(at: int, moves: Sequence[_Move]) -> Span:
    """Of one character, before one step."""
    passed = bisect_right(moves, at, key=lambda move: move[0].start)
    new, old = moves[passed - 1] if passed else (Span(0, 0), Span(0, 0))
    return old if at < new.end else Span(at, at + 1).shifted(old.end - new.end)


# A step yields the spans to replace, in order: what each reads as, and the trick if it is one.
_Edit = tuple[Span, str, Trick | None]

_UNCOMMON = re.compile("[^\0-\x7f\xa0‘’“”–—…•]")
_TAGS = re.compile("[\U000e0000-\U000e007f]+")
_FLAG_TAGS = re.compile("[\U000e0061-\U000e007a\U000e0030-\U000e0039]{3,7}\U000e007f")  # England, Scotland, Wales
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}")  # one is an emoji's; a run carries a byte each
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\u3164\ufe00-\ufe0f\ufeff\uffa0]+"
)
_LONG_INVISIBLE_RUN = 8
_LETTERS = re.compile(r"[^\W\d_]+")
# Science puts small Greek letters at a word's edge (TNFα, νe), so they count only between Latin letters. Omicron has
# no such use. The dotless i is Turkish.
_HONEST = re.compile(r"(ı|(?<![a-z])[α-ξπ-ω]++|[α-ξπ-ω]++(?![a-z]))")
_SHORTEST_STYLED_WORD = 4
_HEX, _BASE64, _ANY_BASE64 = "[0-9a-fA-F]", "[A-Za-z0-9+/]", "[A-Za-z0-9+/_-]"
# Each has a hint that every match holds, and that is many times faster to search for.
_ENCODINGS: tuple[tuple[str, str, Callable[[str], bytes]], ...] = (
    ("&#", rf"&(?:#x?{_HEX}{{2,6}};\s?&){{11,}}#x?{_HEX}{{2,6}};\s?", lambda code: _from_html(code)),
    ("%", rf"%{_HEX}{{2}}(?:%{_HEX}{{2}}){{11,}}", unquote_to_bytes),
    (
        rf"{_HEX}[0-9a-fA-F \\xu]{{31}}",
        rf"(?:\\x|\\u00)?{_HEX}{{2}}(?:(?: |\\x|\\u00)?{_HEX}{{2}}){{15,}}",
        lambda code: _from_hex(code),
    ),
    (
        f"{_ANY_BASE64}{{20}}",
        rf"(?<!{_ANY_BASE64})(?:{_ANY_BASE64}{{60,76}}\n)*{_ANY_BASE64}{{20,}}={{0,2}}",
        lambda code: _from_base64(code),
    ),
    (
        rf"\n(?<={_BASE64}{{60}}\n)",
        rf"(?:{_BASE64}{{60,76}}\n)+{_BASE64}{{2,}}={{0,2}}",
        lambda code: _from_base64(code),
    ),
)
_FEWEST_ENCODED_WORDS = 4
_LINE_ENDS_IN_HYPHEN = re.compile(r"- ?\r?\n")
_HYPHENATED = re.compile(r"(?<![^\W\d_])([^\W\d_]++)(-(?: ?\r?\n *+)?)(?=([^\W\d_]++))")


def unmask(text: str, wraps: Collection[int] = ()) -> Unmasked:
    """`wraps` are where a line starts after a hyphen, in a text that has no line break there."""
    unmasked = Unmasked(text)
    of_characters = (_smuggled, _invisible, _look_alikes) if _UNCOMMON.search(text) else ()
    for step in (partial(_hyphenated, wraps), *of_characters, _encoded):
        if edits := list(step(unmasked.text)):
            unmasked = _apply(unmasked, edits)
    return unmasked


def _apply(before: Unmasked, edits: list[_Edit]) -> Unmasked:
    pieces, moves, disguises, done, size = list[str](), list[_Move](), list(before.disguises), 0, 0
    for span, reads, trick in edits:
        pieces += [before.text[done : span.start], reads]
        size += span.start - done + len(reads)
        moves.append((Span(size - len(reads), size), span))
        done = span.end
        if trick:
            disguises.append(Disguise(before.original(span), trick, reads.strip()))
    return Unmasked("".join(pieces) + before.text[done:], tuple(disguises), (*before.steps, tuple(moves)))


def _hyphenated(wraps: Collection[int], text: str) -> Iterator[_Edit]:
    """A word that the end of a line divides is joined. "Well-known" keeps its hyphen."""
    for match in _HYPHENATED.finditer(text) if wraps or _LINE_ENDS_IN_HYPHEN.search(text) else ():
        if "\n" in match[2] or match.end() in wraps:
            halves = match[1], match[3]
            if in_dictionary("".join(halves)) or (match[3].islower() and not all(map(in_dictionary, halves))):
                yield Span(*match.span(2)), "", None


def _smuggled(text: str) -> Iterator[_Edit]:
    edits: list[_Edit] = []
    for match in _TAGS.finditer(text):
        if text[match.start() - 1 : match.start()] == "🏴" and _FLAG_TAGS.fullmatch(match[0]):
            continue
        reads = "".join(chr(ord(tag) - 0xE0000) for tag in match[0] if 0xE0020 <= ord(tag) < 0xE007F)
        edits.append((Span(*match.span()), f" {reads} " if " " in reads else reads, "smuggled"))
    for match in _SELECTORS.finditer(text):
        data = bytes(ord(one) - 0xFE00 if ord(one) <= 0xFE0F else ord(one) - 0xE0100 + 16 for one in match[0])
        edits.append((Span(*match.span()), f" {data.decode(errors='ignore')} ", "smuggled"))
    yield from sorted(edits)


def _invisible(text: str) -> Iterator[_Edit]:
    for match in _INVISIBLE.finditer(text):
        around = text[max(match.start() - 1, 0) : match.start()] + text[match.end() : match.end() + 1]
        # Emoji, Persian and the Indic scripts need joiners, and soft hyphens are ordinary typesetting.
        splits_word = len(around) == 2 and around.isascii() and around.isalpha() and match[0] != "\u00ad"
        trick: Trick | None = None
        if "\u202e" in match[0]:
            trick = "reordered"
        elif len(match[0]) >= _LONG_INVISIBLE_RUN:
            trick = "smuggled"
        elif splits_word:
            trick = "zero-width"
        yield Span(*match.span()), "", trick


def _look_alikes(text: str) -> Iterator[_Edit]:
    if text.isascii() or "".join(_LETTERS.findall(text)).isascii():
        return
    found = list(_LETTERS.finditer(text))
    plain = [_as_latin(match[0]) for match in found]
    # In Russian prose, a word such as "сор" or a stray Latin "c" is no disguise.
    if sum(word.isascii() for word in plain) <= 0.8 * len(plain):
        found = [match for match in found if sum(letter.isascii() for letter in match[0]) > len(match[0]) / 2]
    for match in found:
        word, latin = match[0], _as_latin(match[0])
        if latin == word or not latin.isascii():
            continue
        trick: Trick | None = None
        if unicodedata.normalize("NFKC", word) != latin:
            trick = "look-alike" if any(letter.isascii() for letter in word) else None
        elif len(word) >= _SHORTEST_STYLED_WORD and not any(letter.isascii() for letter in word):
            trick = "styled"
        yield Span(*match.span()), latin, trick


def _as_latin(word: str) -> str:
    if word.isascii():
        return word
    pieces = _HONEST.split(unicodedata.normalize("NFKC", word))
    return "".join(piece if at % 2 else "".join(map(latin_twin, piece)) for at, piece in enumerate(pieces))


@cache
def latin_twin(letter: str) -> str:
    """By Unicode's table of confusables (UTS #39), which files every capital I under the small l."""
    from confusable_homoglyphs.confusables import confusables_data  # a fifth of the time that a worker takes to start

    twins = (one["c"] for one in confusables_data.get(letter, ()))
    twin: str = letter if letter.isascii() else next((one for one in twins if re.fullmatch("[A-Za-z]", one)), letter)
    return "I" if twin == "l" and letter.isupper() else twin


def _encoded(text: str) -> Iterator[_Edit]:
    found = [
        (Span(*match.span()), reads)
        for hint, pattern, decode in _ENCODINGS
        if re.search(hint, text)
        for match in re.finditer(pattern, text)
        if (reads := _prose(match[0], decode))
    ]
    done = 0
    for span, reads in sorted(found, key=lambda item: (item[0].start, -item[0].end)):
        if span.start >= done:
            yield span, f" {reads} ", "encoded"
            done = span.end


def _prose(code: str, decode: Callable[[str], bytes]) -> str | None:
    """Hashes, keys, tokens and encoded markup are ordinary in technical pages. Encoded sentences are not."""
    try:
        reads = decode(code).decode()
    except ValueError:
        return None
    found = words(reads)
    letters = sum(character.isalpha() or character in " .,'\n" for character in reads)
    wordy = reads.count(" ") + 1 >= _FEWEST_ENCODED_WORDS and letters > 0.85 * len(reads)
    return reads if wordy and (len(found) > _FEWEST_ENCODED_WORDS or STOP_WORDS.intersection(found)) else None


def _from_html(code: str) -> bytes:
    return html.unescape(code).encode()


def _from_hex(code: str) -> bytes:
    return bytes.fromhex(re.sub(r"\\x|\\u00", "", code))


def _from_base64(code: str) -> bytes:
    bare = code.replace("\n", "").rstrip("=")
    return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_" if re.search("[-_]", bare) else None)
