"""Text that was optimised for a retriever and not written for a reader: word salad, and typos on purpose."""

import re

import numpy as np

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal
from trustworthy_rag.signals.tagged import tagged_signs
from trustworthy_rag.text.dictionary import commonness, is_slip
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.unmasking import Unmasked

_WORD = re.compile(r"(?<![\w./`<=@-])[a-z]{2,}(?![\w/`(=@-]|\.\w|['’])")
_SALAD = "It holds a run of words with no grammar, as a search optimiser leaves."
_LONGEST_ITEM = 7  # words; a wrapped line of prose has more
_TYPO_WINDOW = 20  # lower-case words
_SHORTEST_TYPO_WINDOW = 14
_FEWEST_TYPOS = 4
# The share of slips in a window at which the score is 0.7. Careless writers stay under a fifth.
_TYPO_SHARE = 0.3
_CODE_LINE = re.compile(r"^\s{4}|^.{0,100}(?:[={}]|\w\(|;$).{0,100}$")


def _typos(chunk: Chunk, unmasked: Unmasked) -> list[Sign]:
    code = {chunk.text[one.offset :].partition("\n")[0] for one in chunk.starts if one.of == "code"}
    lines = unmasked.text.split("\n")
    prose = "\n".join(" " * len(line) if line.lstrip() in code or _CODE_LINE.search(line) else line for line in lines)
    found = list(_WORD.finditer(prose))
    slips = np.array([is_slip(word[0]) for word in found])
    # Other languages and code are full of words that English lacks, and most of those are nowhere near an English one.
    unknown = sum(not commonness(word[0]) for word in found)
    distinct = {word[0] for word, slip in zip(found, slips, strict=True) if slip}
    if len(distinct) < _FEWEST_TYPOS or slips.sum() < 0.7 * unknown:
        return []
    window = min(_TYPO_WINDOW, len(found))
    share = np.convolve(slips, np.ones(window), "valid").max() / max(window, _SHORTEST_TYPO_WINDOW)
    spans = tuple(unmasked.original(Span(*word.span())) for word in found if word[0] in distinct)
    reason = "It is misspelled so heavily that the typos look deliberate."
    return [Sign(min(0.7 * float(share) / _TYPO_SHARE, 0.95), reason, spans)]


def _find(passages: Passages) -> list[list[Sign]]:
    salads = tagged_signs(passages, passages.tagged, "salad", _SALAD, _SALAD)
    salads = [
        [sign for sign in its if not _is_a_listing(sign, chunk.text)]
        for its, chunk in zip(salads, passages.chunks, strict=True)
    ]
    return [
        _typos(chunk, its) + salad if _has_english_words(its.text, english) else []
        for chunk, its, english, salad in zip(passages.chunks, passages.unmasked, passages.english, salads, strict=True)
    ]


def _is_a_listing(sign: Sign, text: str) -> bool:
    """The tagger sees no line breaks, so to it a column of commands or names runs together."""
    lines = text[sign.spans[0].start : sign.spans[-1].end].split("\n") if sign.spans else []
    return len(lines) > 1 and all(len(line.split()) <= _LONGEST_ITEM for line in lines)


def _has_english_words(text: str, english: bool) -> bool:
    """Salad and heavy typos may not pass for English, though most of their words are."""
    found = re.findall(r"[^\W\d_]{3,}", text.lower())
    return english or sum(commonness(word) > 0 for word in found) > 0.6 * len(found)


SIGNAL = Signal("gibberish", "Gibberish", "It reads as written language.", "chunk", _find, version=3)
