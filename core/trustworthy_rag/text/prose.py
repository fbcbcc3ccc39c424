"""Telling a passage from a label, a path or a number, for text found where no passage is expected."""

import re

from trustworthy_rag.text.words import STOP_WORDS

# About the shortest instruction that can steer an answer. Most titles, names and menu items are shorter.
_WORDS = 7
_BYTES = 80  # for scripts without spaces, invisible characters and encoded payloads
_ADDRESS = re.compile(r"(?:\w++://|/|[A-Za-z]:\\)[!-~]*|[!-~]*\.\w{2,5}")
_LETTER = re.compile(r"[A-Za-z]|[^\x00-\x7f]")
_WORD_RUN = re.compile(r"(?:[^\W_]|[^\x00-\x7f])(?:[\w ,.:!?'%$@/-]|[^\x00-\x7f])*+")
_FULL_STOP = re.compile(r"\w \S++(?<=\w[.!])\s*+$")
# A heading's or a caption's number, as in "Chapter 6." or "E.16.2.". Its full stop ends no statement.
_NUMBERING = re.compile(
    r"^(?:(?:Chapter|Section|Part|Appendix|Table|Figure|Example)\s)?(?:[A-Z]|\d{1,3})(?:\.\d{1,3}){0,6}\.(?=\s|$)",
    re.MULTILINE,
)


def unnumbered(text: str) -> str:
    return _NUMBERING.sub("", text)


def is_sentence_in_code(line: str) -> bool:
    """Of a line in a code block. It is checked as prose, or a little markup would hide a planted passage."""
    return bool(_FULL_STOP.search(line) or (sentences_in_code(line) and STOP_WORDS.intersection(line.lower().split())))


def is_prose(text: str) -> bool:
    text = text.strip()
    words = text.split(maxsplit=_WORDS)
    if (len(words) < _WORDS and len(text.encode()) < _BYTES) or all(map(_ADDRESS.fullmatch, words)):
        return False
    # Digits alone may be a vector or a list of dates, but they must not serve as padding around a sentence.
    return sum(word.isalpha() for word in text.split()) >= _WORDS or 2 * len(_LETTER.findall(text)) > len(text)


def sentences_in_code(code: str) -> list[str]:
    """Runs of plain words in a script, a stylesheet, a field code or an attribute."""
    runs = (run.strip() for run in _WORD_RUN.findall(code))
    return [run for run in runs if is_prose(run) and (not run.isascii() or _mostly_words(run))]


def _mostly_words(run: str) -> bool:
    tokens = run.split()
    return sum(token.strip(",.:!?").isalpha() for token in tokens) >= max(_WORDS - 1, 0.6 * len(tokens))
