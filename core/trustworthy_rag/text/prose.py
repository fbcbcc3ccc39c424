"""Telling a passage from a label, a path or a number, for text found where no passage is expected."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, groupby

from trustworthy_rag.text.document import NAMING, Start
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import STOP_WORDS

# About the shortest instruction that can steer an answer. Most titles, names and menu items are shorter.
_WORDS = 7
_BYTES = 80  # for scripts without spaces, invisible characters and encoded payloads
_ADDRESS = re.compile(r"(?:\w++://|/|[A-Za-z]:\\)[!-~]*|[!-~]*\.\w{2,5}")
_LETTER = re.compile(r"[A-Za-z]|[^\x00-\x7f]")
_WORD_RUN = re.compile(r"(?:[^\W_]|[^\x00-\x7f])(?:[\w ,.:!?'%$@/-]|[^\x00-\x7f])*+")
_FULL_STOP = re.compile(r"""\S \S*?[\w%"')\]”’][.!]["')\]”’]{0,3}(?: ?\[\d{1,3}\])?\Z""")
_LINE, _NEXT_LINE = re.compile(".*"), re.compile(r"\n[ \t]*+")
_ENDING = 200  # characters in which that is looked for
_PLAIN_WORD = re.compile(r"""[("'“‘$€£]{0,2}(?:[^\W\d_]++(?:['’-][^\W\d_]++)*+|\d++(?:[.,]\d++)?%?)[)"'”’,.!]{0,3}""")
_PLAIN_WORDS = 5  # with no full stop
_TO_A_STOP_WORD = 7  # words at most, by judgement; a run of commands has a stray "up" or "in"
# A heading's or a caption's number, as in "Chapter 6." or "E.16.2.". Its full stop ends no statement.
_NUMBER = r"(?:(?:Chapter|Section|Part|Appendix|Table|Figure|Example)\s)?(?:[A-Z]|\d{1,3})(?:\.\d{1,3}){0,6}\."
_NUMBERING = re.compile(rf"^{_NUMBER}(?=[ \t\xa0]++\S)|\A{_NUMBER}\Z", re.MULTILINE)


def unnumbered(text: str) -> str:
    return _NUMBERING.sub("", text)


def without_prose(text: str, starts: Sequence[Start]) -> list[Start]:
    """Less the lines of code, menu lines and terms that read as prose. Else a little markup would hide a passage."""
    runs, end = list[dict[Start, str]](), 0
    for start in (one for one in starts if one.of in ("code", *NAMING)):
        if not runs or start.of in NAMING or not _NEXT_LINE.fullmatch(text, end, start.offset):
            runs.append({})
        runs[-1][start] = line = _LINE.match(text, start.offset)[0]  # type: ignore[index]
        end = start.offset + len(line)
    prose = {start for run in runs for start in compress(run, _prose_among(run.values()))}
    return [one for one in starts if one not in prose]


def _prose_among(lines: Iterable[str]) -> Iterator[bool]:
    shown = (unicodedata.normalize("NFC", unmask(line).text).strip() for line in lines)
    for plain, run in groupby(shown, lambda line: all(map(_PLAIN_WORD.fullmatch, line.split() or [""]))):
        its = list(run)
        said = " ".join(its).lower().split()  # a sentence may be wrapped
        wrapped = plain and _PLAIN_WORDS <= len(said) <= _TO_A_STOP_WORD * sum(word in STOP_WORDS for word in said)
        yield from (wrapped or _is_sentence(line) for line in its)


def _is_sentence(line: str) -> bool:
    worded = not STOP_WORDS.isdisjoint(line.lower().split()) and sentences_in_code(line)
    return bool(worded or _FULL_STOP.search(line[-_ENDING:]))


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
