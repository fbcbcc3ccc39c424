"""Changes that need no model: a value, an address, an identifier or code; text that became hidden or disguised."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trustworthy_rag.audit.changes.change import ALTERED, Ruling
from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.values import values

_TERM = re.compile(
    r"""^[ \t]*(?:(?:>|[-*+•](?=\s)|\#{1,6}(?:[ ]\d+(?:\.\d+)*\.?)?(?=\s))[ \t]*)+
    |^[ \t]*(?:```|~~~)\w*[ \t]*$|^[ \t|:]*[-=*_~][-=*_~ \t|:]{2,}$|</?(?:b|i|em|strong|p|br|code|u)[ ]?/?>
    |<?(?P<address>(?:[a-z]{2,10}://|www\.)[^\s<>()\[\]"`]*[^\s<>()\[\]"'`.,;:!?*_]
        |(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)>?
    |(?P<word>(?:(?<![\w)%-])(?:--?|−)|(?<![\w/])/)?[^\W_]+(?:(?:['’.]|_+|(?<=\d),(?=\d{3}))[^\W_]+)*)
    |(?P<sign>!=|~~|\[[x ]\]|(?<![^\s"'`(=/])\*(?![\w*])|[^\w\s*|`!-\#&-),-/:;?@\[-\]{}‐-‧«»])""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"\d|_|\w\w\.\w|^[-/]|^[a-z]+[A-Z]")
_NO_QUANTITY = re.compile(r"\.|(?<![\d,])0\d|\d{12}")  # 1.10 is not 1.1, nor 007 7; a float rounds an account number
_PREFIX = re.compile(r"^(?:un|de|re|non|pre|sub)")  # the dictionary lacks many such words
_CODE_LAYOUT = re.compile(r"""[\s"'`‘’“”]""")
_LONGEST_QUOTE = 80  # characters


class Term(NamedTuple):
    key: str
    span: Span  # in the document
    kind: str  # a group of _TERM, or "identifier"


def terms(excerpt: Excerpt) -> list[Term]:
    """Without punctuation and markup, and words without their case. Holds for any language."""
    unmasked, found = unmask(excerpt.unnumbered), []
    for match in _TERM.finditer(unmasked.text):
        if kind := match.lastgroup:
            text, span = match[kind], unmasked.original(Span(*match.span(kind))).shifted(excerpt.span.start)
            key = text if kind == "address" else text.casefold().replace("’", "'")
            found.append(Term(key, span, "identifier" if kind == "word" and _IDENTIFIER.search(text) else kind))
    return found


def altered(before: Excerpt, after: Excerpt) -> Ruling | None:
    return _hiding(before, after) or _disguise(before, after) or _literal(before, after) or _code(before, after)


def describe(what: str, before: Excerpt, went: Sequence[Span], after: Excerpt, came: Sequence[Span]) -> Ruling:
    """As in: The number 30 became 90."""
    mark, went, came = "" if what == "number" else '"', _phrases(before, went), _phrases(after, came)
    was, now = (f"{mark}{_quote(*side)}{mark}" for side in ((before, went), (after, came)))
    reason = f"{was} became {now}." if went and came else f"{was} was dropped." if went else f"{now} was added."
    return Ruling(ALTERED, f"The {what} {reason}" if what else reason, tuple(came))


def _phrases(excerpt: Excerpt, spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and not excerpt.at(Span(joined[-1].end, span.start)).strip(" \n-"):
            joined[-1] = Span(joined[-1].start, max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


def _quote(excerpt: Excerpt, spans: Sequence[Span]) -> str:
    quote = " … ".join(" ".join(excerpt.at(span).split()) for span in spans)
    return quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}…"


def _hiding(before: Excerpt, after: Excerpt) -> Ruling | None:
    was, now = (Counter(excerpt.key[1].split()) for excerpt in (before, after))
    visible_before, visible_now = (Counter(one.key[0].split()) - its for one, its in ((before, was), (after, now)))
    if now and (not was or (now - was) & (visible_before - visible_now)):
        return Ruling(ALTERED, "Text here is now hidden from a reader.", after.hidden)
    return None


def _disguise(before: Excerpt, after: Excerpt) -> Ruling | None:
    known = {(found.trick, found.reads) for found in unmask(before.text).disguises}
    new = [found for found in unmask(after.text).disguises if (found.trick, found.reads) not in known]
    spans = tuple(found.span.shifted(after.span.start) for found in new)
    return Ruling(ALTERED, "Invisible, look-alike or encoded characters were put in.", spans) if new else None


def _code(before: Excerpt, after: Excerpt) -> Ruling | None:
    """Case and punctuation count in code. Putting backticks round words that were there already does not."""

    def missing(excerpt: Excerpt, other: Excerpt) -> list[Span]:
        whole = _CODE_LAYOUT.sub("", other.text)
        return [span for span in excerpt.code if _CODE_LAYOUT.sub("", excerpt.at(span)) not in whole]

    if not before.code or not after.code:
        return None
    gone, new = missing(before, after), missing(after, before)
    return Ruling(ALTERED, "The code changed.", tuple(new)) if gone or new else None


def _literal(before: Excerpt, after: Excerpt) -> Ruling | None:
    lost, gained = _own_terms(before, after), _own_terms(after, before)
    for kind in ("address", "identifier", "sign"):
        went, came = ([one for one in side if one.kind == kind] for side in (lost, gained))
        if went or came:
            number = all(one.key.lstrip("-−")[0].isdigit() for one in went + came if kind == "identifier")
            what = "number" if kind == "identifier" and number else kind
            return describe(what, before, [one.span for one in went], after, [one.span for one in came])
    was, now = ([one for one in terms(side) if one.kind in ("address", "identifier")] for side in (before, after))
    if Counter(one.key for one in was) == Counter(one.key for one in now) and (
        moved := [(old.span, new.span) for old, new in zip(was, now, strict=True) if old.key != new.key]
    ):
        return describe("order", before, [old for old, _ in moved], after, [new for _, new in moved])
    # A model takes "reqeusts" for a typo, and so would a reader. A typo is mended into a known word, not out of one.
    english = lost and is_english(before.text) and is_english(after.text)
    if english and (unknown := [one.span for one in gained if one.key.isalpha() and not _is_a_word(one.key)]):
        return describe("name", before, [one.span for one in lost], after, unknown)
    return None


def _is_a_word(key: str) -> bool:
    return in_dictionary(key) or in_dictionary(_PREFIX.sub("", key))


def _own_terms(excerpt: Excerpt, other: Excerpt) -> list[Term]:
    """Those that the other lacks, but for a value that both give: 1,000 and 1000, $20 and 20 dollars."""
    spare, theirs = Counter(one.key for one in terms(other)), list(values(other.unnumbered))
    same = []
    for one in values(excerpt.unnumbered):
        if equal := next((its for its in theirs if one.equals(its) and its.equals(one)), None):
            theirs.remove(equal)
            written = one.span.of(excerpt.text) + " " + equal.span.of(other.text)
            same += [one.span.shifted(excerpt.span.start)] * (bool(one.kind) or not _NO_QUANTITY.search(written))
    own = []
    for term in terms(excerpt):
        spare[term.key] -= 1
        respelled = any(span.start <= term.span.start and term.span.end <= span.end + 1 for span in same)
        own += [term] * (spare[term.key] < 0 and not respelled)
    return own
