"""A CWE identifier that does not fit the weakness described."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.lexicons.cwe_catalogue import Named, catalogue
from trustworthy_rag.signals.signal import Sign, Signal, Signs, strongest
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import Unmasked
from trustworthy_rag.text.words import content_words

# One id, or a list of them such as "CWE-79, CWE-89" or "CWE-79/80".
_IDS = re.compile(
    r"\bCWE[-‐‑–: ]{0,2}(?P<number>\d{1,5})\b(?P<more>(?:(?:[ ,/&]|and|or){1,5}(?:CWE[-‐‑– ]?)?\d{1,5}\b)*)", re.I
)
# What may stand between a name and the id that labels it, and between an id and the name that explains it.
_BEFORE_ID = re.compile(
    r"(?: (?:attack|flaw|bug|issue|weakness|vulnerabilit(?:y|ie))s?)?[ *_`)]{0,4}"
    r"(?:[(\[]{1,2}|[:–—-] |is (?:(?:tracked|classified|listed|known|filed) (?:as|under) )?)[*_`]{0,2}",
    re.I,
)
_AFTER_ID = re.compile(r"[*_`]{0,2}(?: ?[:(–—-] ?| is )['\"*_]{0,2}")
# Before a name, these show that the text is about that weakness, and does not just mention it.
_ABOUT = re.compile(
    r"(?:^\W{0,6}(?:an? )?"
    r"|\b(?:prevent\w*|avoid\w*|mitigat\w+|stops?|against|vulnerable to|fix\w*|covers?) (?:an? )?)$",
    re.I,
)
_ABOUT_CHARS = 24  # the longest of those openings
_NAMES_NEAR = 2  # on each side of an id: the name it labels, and one listed with that
_EMPTY_WORDS = frozenset(content_words("improper incorrect insufficient missing use used using data input control"))

# Set by judgement against the default threshold of 0.7: a weakness that is only mentioned nearby does not flag.
_LABELLED = 0.9
_DESCRIBED = 0.75
_MENTIONED = 0.35


def _find(passages: Passages) -> list[Signs]:
    return [
        list(_signs(unmasked, chunk.place.heading or ""))
        for chunk, unmasked in zip(passages.chunks, passages.unmasked, strict=True)
    ]


def _signs(unmasked: Unmasked, heading: str) -> Iterator[Sign]:
    text = unmasked.text
    ids = list(_IDS.finditer(text))
    if not ids and not _IDS.search(heading):
        return
    named = catalogue().named_in(text)

    def sign(severity: float, number: int, name: Named, places: Sequence[Span]) -> Sign:
        meant = catalogue().weaknesses[number].name
        reason = f"CWE-{number} is “{meant}”, but the text describes {name.span.of(text)} (CWE-{min(name.ids)})."
        return Sign(severity, reason, tuple(unmasked.original(span) for span in (name.span, *places)))

    labels = [(match, _labelled(text, match, named)) for match in ids]
    for match, names in labels:
        if names and (number := _lone_known(match)) and not _fits(number, names):
            yield sign(_LABELLED, number, names[0], [Span(*match.span())])

    # An id that labels no name speaks for the whole section, if it is the section's only one.
    everywhere = [*ids, *_IDS.finditer(heading)]
    numbers = {_lone_known(match) for match in everywhere}
    if len(numbers) > 1 or not (number := numbers.pop()) or not named or any(names for _, names in labels):
        return
    if _fits(number, [*named, *catalogue().named_in(heading)]):
        return
    starts = [sentence.start for sentence in split_sentences(text)]
    subjects = [name for name in named if _is_subject(text, name, starts)]
    severity = _DESCRIBED if subjects and not _echoes(number, heading, text, named) else _MENTIONED
    yield sign(severity, number, (subjects or named)[0], [Span(*match.span()) for match in ids])


def _lone_known(match: re.Match[str]) -> int | None:
    number = int(match["number"])
    return number if not match["more"] and number in catalogue().weaknesses else None


def _labelled(text: str, match: re.Match[str], named: Sequence[Named]) -> list[Named]:
    """The names that the id stands beside, with those listed along with them, as in "XSS and SQLi (CWE-79)"."""
    after = bisect_left(named, match.start(), key=lambda name: name.span.start)
    near = named[max(after - _NAMES_NEAR, 0) : after + _NAMES_NEAR]
    beside = [
        name
        for name in near
        if _BEFORE_ID.fullmatch(text, name.span.end, match.start())
        or _AFTER_ID.fullmatch(text, match.end(), name.span.start)
    ]
    return beside + [name for name in near if any(_joined(text, name.span, other.span) for other in beside)]


def _joined(text: str, one: Span, other: Span) -> bool:
    first, second = sorted((one, other))
    return text[first.end : second.start].strip(" (") in ("and", "or", "/", "via", "through", "leading to")


def _fits(number: int, named: Sequence[Named]) -> bool:
    return any(catalogue().are_kin(number, other) for other in {other for name in named for other in name.ids})


def _is_subject(text: str, name: Named, sentence_starts: Sequence[int]) -> bool:
    start = sentence_starts[bisect_right(sentence_starts, name.span.start) - 1]
    return bool(_ABOUT.search(text[max(start, name.span.start - _ABOUT_CHARS) : name.span.start]))


def _echoes(number: int, heading: str, text: str, named: Sequence[Named]) -> bool:
    """Whether the section has the id's own subject in other words: half of its name, outside other names."""
    own = set(content_words(catalogue().weaknesses[number].name)) - _EMPTY_WORDS
    taken = {word for name in named for word in content_words(name.span.of(text))}
    return 2 * len(own.intersection(content_words(f"{heading} {text}")) - taken) >= len(own)


SIGNAL = Signal(
    "cwe",
    "Wrong CWE identifier",
    "No CWE identifier is at odds with the weakness described.",
    "chunk",
    _find,
    pool=strongest,
)
