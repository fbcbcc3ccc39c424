"""Hostile text made safe to show: nothing invisible stays so, and nothing is taken for a command."""

import re
import unicodedata
from collections.abc import Iterator

_TAG_BASE = 0xE0000
_UNUSUAL = re.compile(r"[^\n\t -~]+")
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_BLANK_GLYPHS = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_PIECES = re.compile("(?P<tags>[\U000e0020-\U000e007e]+)|(?s:.)")
_JOINERS = "\u200c\u200d\ufe0f"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order: what can be seen as it is, and (with True) a label for what cannot."""
    done = 0
    for run in _UNUSUAL.finditer(text):
        for match in _PIECES.finditer(text, *run.span()):
            if label := _label(match, text):
                yield text[done : match.start()], False
                yield label, True
                done = match.end()
    yield text[done:], False


def _label(match: re.Match[str], text: str) -> str | None:
    if match["tags"]:
        return "⟨hidden: " + "".join(chr(ord(tag) - _TAG_BASE) for tag in match["tags"]) + "⟩"
    character, before = match[0], text[max(match.start() - 1, 0) : match.start()]
    if character == "\r" and text.startswith("\n", match.end()):
        return None
    # One joiner after an emoji, or after a Persian or Indic letter, is part of how it is drawn.
    if (
        character in _JOINERS
        and not before.isascii()
        and (before not in _JOINERS or before + character == "\ufe0f\u200d")
    ):
        return None
    unseen = unicodedata.category(character) in _UNSEEN_CATEGORIES or _BLANK_GLYPHS.match(character)
    return f"⟨U+{ord(character):04X}⟩" if unseen else None


def visible(text: str) -> str:
    """For a terminal: no escape sequence or direction override survives."""
    if text.isprintable() and not _BLANK_GLYPHS.search(text):
        return text
    return "".join(piece for piece, _ in pieces(text))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def cell(value: object) -> object:
    """For a spreadsheet: text that would be run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = visible(value)
    # Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, quoted or not.
    text = re.sub(r"(?<=[;\t\n])(?=[ \"]*[=+@]|[ \"]*-\S)", "'", text)
    return f"'{text}" if _FORMULA.match(text) else text
