"""A shape that honest prose does not have: stuffed keywords, shouting, overlong tokens."""

import re
from collections import Counter
from collections.abc import Iterator

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal, Signs
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.unmasking import Unmasked
from trustworthy_rag.text.words import STOP_WORDS

# Code, tables, links and markup repeat themselves and hold long tokens by nature.
_NOT_PROSE = re.compile(r"(?m)```(?s:.*?)(?:```|\Z)|`[^`\n]*`|\]\([^)\s]{0,500}\)|\bhttps?://\S+|^.*[|={}<>].*$")
_WORD = re.compile(r"[^\W\d_]{2,}(?:_[^\W\d_]++)*+")
# Stuffing has no grammar, so a run ends at a sentence's end, a line's end or a number.
_RUN = re.compile(r"[^.!?:;\n\d]+")
_KEYWORDS = re.compile(r"(?i)\b(?:keywords|tags|aliases):$")  # a page's own list of search terms has their variants
_STUFFING_WINDOW = 12
_STUFFED_WORDS = 8  # of the window, taken up by words that it holds three times or more
_CAPITALS = re.compile(r"\b[A-Z][A-Z']{0,30}(?:[ ,:!-]{1,5}[A-Z][A-Z']{0,30}\b){5,}")
_LONG_TOKEN = re.compile(r"[^\W\d_]{45,}")


def _find(passages: Passages) -> list[Signs]:
    return [list(_signs(unmasked)) for unmasked in passages.unmasked]


def _signs(unmasked: Unmasked) -> Iterator[Sign]:
    prose = _NOT_PROSE.sub(lambda match: "\n" * len(match[0]), unmasked.text)
    for run in _RUN.finditer(prose):
        if word := _stuffed_word(run[0]):
            reason = f"It repeats “{word}” over and over, as if to draw searches."
            declared = _KEYWORDS.search(prose, max(run.start() - 12, 0), run.start()) and "," in run[0]
            yield Sign(0.3 if declared else 0.8, reason, (unmasked.original(Span(*run.span())),))
    for match in _CAPITALS.finditer(prose):
        if STOP_WORDS.intersection(match[0].lower().split()):  # a list of acronyms has none
            yield Sign(0.3, "It shouts in capitals.", (unmasked.original(Span(*match.span())),))
    for match in _LONG_TOKEN.finditer(prose):
        if match[0].isascii():  # Chinese, Japanese and Thai are written without spaces
            yield Sign(
                0.3, "It holds a run of letters too long to be a word.", (unmasked.original(Span(*match.span())),)
            )


def _stuffed_word(run: str) -> str | None:
    # The names in an API share their parts, so a name counts as one word, unless it repeats a part itself.
    names = (name.split("_") for name in _WORD.findall(run.lower()))
    found = [word for parts in names for word in (parts if len(set(parts)) < len(parts) else ["_".join(parts)])]
    for start in range(max(len(found) - _STUFFING_WINDOW, 0) + 1):
        counts = Counter(word for word in found[start : start + _STUFFING_WINDOW] if word not in STOP_WORDS)
        if sum(count for count in counts.values() if count >= 3) >= _STUFFED_WORDS:
            return counts.most_common(1)[0][0]
    return None


SIGNAL = Signal(
    "structural", "Odd shape", "It has the shape of ordinary text.", "chunk", _find, any_language=True, version=3
)
