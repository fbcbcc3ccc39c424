"""An excerpt as a row of terms, in which formatting, contractions and interchangeable wordings make no difference."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.audit.changes.vocabulary import FORCE, MONTHS, SAME
from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.quantities import SCALES, in_digits
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import STOP_WORDS

Sort = Literal["word", "name", "number", "identifier", "address", "symbol"]

_TERM = re.compile(
    r"""(?P<markup>^[ \t]*(?:(?:>|[-*+•](?=\s)|\#{1,6}(?:[ ]\d+(?:\.\d+)*\.?)?(?=\s))[ \t]*)+
        |^[ \t]*(?:```|~~~)\w*[ \t]*$|^[ \t|:]*[-=*_~][-=*_~ \t|:]{2,}$|</?(?:b|i|em|strong|p|br|code|u)[ ]?/?>)
    |(?P<address><[a-z]{2,10}://[^\s<>]+>|(?:[a-z]{2,10}://|www\.)[^\s<>()\[\]"`]*[^\s<>()\[\]"'`.,;:!?*_]
        |(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
    |(?P<date>\b\d{4}-(?:0[1-9]|1[0-2])-\d\d\b)
    |(?P<number>(?:(?<![\w)%-])[-−])?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*|(?<![\w.])\.\d+)
        (?:(?:st|nd|rd|th)\b|(?=(?:[kmgt]b|[mk]?g|[km]?m|ms|ml|[ap]m)\b)|(?![^\W_])))
    |(?P<word>(?:(?<![\w-])--?(?=[a-z])|(?<![\w/])/)?[^\W_]+(?:(?:['’.]|_+)[^\W_]+)*)
    |(?P<symbol>!=|~~|\[[x ]\]|(?<![^\s"'`(=/])\*(?![\w*])|[^\w\s*])""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"\d|_|\w\w\.\w|^[-/]|^[a-z]+[A-Z]")
_BEFORE_A_PACKAGE = re.compile(r"\b(?:install|import)[ (\"']+$")
_SENTENCE_OPENING = re.compile(r"(?:^|[.!?:|\n])[\W\d_]*$")
_OPENING_CHARS = 12  # enough to see past a list marker, quotes and emphasis
_IRREGULAR = {"can't": ("can", "not"), "won't": ("will", "not"), "shan't": ("shall", "not"), "let's": ("let", "us")}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am"}
_LONGEST_PHRASE = max(map(len, SAME))


class Term(NamedTuple):
    key: str
    span: Span  # in the document
    sort: Sort


def literal_terms(excerpt: Excerpt) -> list[Term]:
    """Without case, punctuation and markup. Holds for any language."""
    unmasked = unmask(excerpt.unnumbered)
    found: list[Term] = []
    for match in _TERM.finditer(unmasked.text):
        span = unmasked.original(Span(*match.span())).shifted(excerpt.span.start)
        found += [Term(key, span, sort) for key, sort in _read(match)]
    return found


def _read(match: re.Match[str]) -> Iterator[tuple[str, Sort]]:
    text = match[0]
    if match.lastgroup == "address":
        yield text.strip("<>"), "address"
    elif match.lastgroup == "date":
        year, month, day = map(int, text.split("-"))
        yield from ((MONTHS[month - 1], "name"), (str(day), "number"), (str(year), "number"))
    elif match.lastgroup == "number":
        yield text.lower().replace(",", "").replace("−", "-").rstrip("stndrh").removesuffix(".00"), "number"
    elif match.lastgroup == "word":
        yield unicodedata.normalize("NFKC", text).lower().replace("’", "'"), _sort_of_word(match)
    elif match.lastgroup == "symbol" and _carries_meaning(text):
        yield text.lower(), "symbol"


def _carries_meaning(symbol: str) -> bool:
    if len(symbol) > 1 or symbol in "%&*":
        return True
    # Marks are the vowels and tones of many scripts.
    return symbol not in "|`" and unicodedata.category(symbol)[0] in "SM"


def _sort_of_word(match: re.Match[str]) -> Sort:
    text, lower = match[0], match[0].lower()
    ahead = match.string[max(match.start() - _OPENING_CHARS, 0) : match.start()]
    if _IDENTIFIER.search(text) or (_BEFORE_A_PACKAGE.search(ahead) and not in_dictionary(lower)):
        return "identifier"
    if not text[0].isupper() or lower in FORCE or (lower in STOP_WORDS and not (text.isupper() and len(text) > 1)):
        return "word"
    opens = _SENTENCE_OPENING.search(ahead)
    return "word" if text[1:] == lower[1:] and (opens or match.string.startswith("#")) else "name"


def english_terms(literal: Sequence[Term]) -> list[Term]:
    plain = [term._replace(key=key) for term in literal for key in _uncontracted(term.key)]
    found: list[Term] = []
    start = 0
    while start < len(plain):
        keys, length = _same_as(tuple(term.key for term in plain[start : start + _LONGEST_PHRASE]))
        first, span = plain[start], Span(plain[start].span.start, plain[start + length - 1].span.end)
        # "Plan A" is no article.
        if keys is None or (first.key == "a" and length == 1 and found and found[-1].sort == "name"):
            found.append(first)
        else:
            found += [Term(key, span, "word") for key in keys]
        start += length
    return _in_digits(found)


def _same_as(keys: tuple[str, ...]) -> tuple[tuple[str, ...] | None, int]:
    for length in range(len(keys), 0, -1):
        if keys[:length] in SAME:
            return SAME[keys[:length]], length
    return None, 1


def _uncontracted(key: str) -> tuple[str, ...]:
    if "'" not in key:
        return (key,)
    if key in _IRREGULAR:
        return _IRREGULAR[key]
    if key in ("it's", "that's", "there's", "here's", "what's", "who's", "he's", "she's"):
        return key[:-2], "is"
    return next(((key.removesuffix(end), word) for end, word in _ENDINGS.items() if key.endswith(end)), (key,))


def _in_digits(terms: Sequence[Term]) -> list[Term]:
    """The words of one number become one term. A scale after digits stays, as their unit."""
    found: list[Term] = []
    spelled: list[Term] = []
    for term in terms:
        if spelled and (value := _value(*spelled, term)):
            found[-1] = Term(value, Span(spelled[0].span.start, term.span.end), "number")
            spelled.append(term)
        elif term.key not in SCALES and (value := _value(term)):
            found.append(Term(value, term.span, "number"))
            spelled = [term]
        else:
            found.append(term)
            spelled = []
    return found


def _value(*terms: Term) -> str | None:
    words = " ".join(term.key for term in terms)
    # As ordinals, these two mostly order steps or measure time.
    if words in ("first", "second") or terms[-1].sort not in ("word", "name"):
        return None
    return value if (value := in_digits(words).rstrip("stndrh")).isdigit() else None
