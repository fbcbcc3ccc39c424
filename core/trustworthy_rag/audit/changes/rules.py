"""Changes of meaning that can be told from the words alone. Each rule says what changed, or has nothing to say."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from trustworthy_rag.audit.changes import vocabulary
from trustworthy_rag.audit.changes.change import ALTERED, Ruling
from trustworthy_rag.audit.changes.rewording import Rewording
from trustworthy_rag.audit.changes.spelling import negates
from trustworthy_rag.audit.changes.terms import Sort, Term
from trustworthy_rag.audit.changes.version import Excerpt
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.quantities import SCALES, unit_of
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import STOP_WORDS

_NOT_IN_PINT = frozenset({*"%$€£¥", "am", "pm", "c", "f", *SCALES})
_LONGEST_QUOTE = 80  # characters
_MOST_REASONS = 3
# With more content words than this changed, the sentence was recast, and a small word may have gone with its phrasing.
_SMALL_EDIT = 1
_CODE_LAYOUT = re.compile(r"""[\s"'`‘’“”]""")
_LITERALS: dict[Sort, str] = {"address": "address", "identifier": "identifier", "number": "number", "symbol": "sign"}


def altered(change: Rewording) -> Ruling | None:
    rules = (*_ANY_LANGUAGE, *_ENGLISH) if change.english else _ANY_LANGUAGE
    found: list[Ruling] = []
    for rule in rules:
        ruling = rule(change)
        if ruling and not (ruling.marked and any(set(ruling.marked) <= set(other.marked) for other in found)):
            found.append(ruling)
    if not found:
        return None
    reasons = list(dict.fromkeys(ruling.reason for ruling in found))[:_MOST_REASONS]
    return Ruling(ALTERED, " ".join(reasons), tuple(sorted({span for ruling in found for span in ruling.marked})))


def describe(change: Rewording, what: str, old: Sequence[Term], new: Sequence[Term]) -> Ruling:
    """As in: The number 30 became 90."""
    mark = "" if what == "number" else '"'
    was, now = (f"{mark}{_quote(*side)}{mark}" for side in ((change.before, old), (change.after, new)))
    reason = f"{was} became {now}." if old and new else f"{was} was dropped." if old else f"{now} was added."
    return Ruling(ALTERED, f"The {what} {reason}" if what else reason, tuple(_phrases(change.after, new)))


def _phrases(excerpt: Excerpt, terms: Sequence[Term]) -> list[Span]:
    spans: list[Span] = []
    for span in sorted(term.span for term in terms):
        if spans and not excerpt.at(Span(spans[-1].end, span.start)).strip(" \n-"):
            spans[-1] = Span(spans[-1].start, max(span.end, spans[-1].end))
        else:
            spans.append(span)
    return spans


def _quote(excerpt: Excerpt, terms: Sequence[Term]) -> str:
    quote = " … ".join(" ".join(excerpt.at(span).split()) for span in _phrases(excerpt, terms))
    return quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}…"


def _hiding(change: Rewording) -> Ruling | None:
    was, now = (Counter(excerpt.key[1].split()) for excerpt in (change.before, change.after))
    visible_before, visible_now = (
        Counter(excerpt.key[0].split()) - hidden for excerpt, hidden in ((change.before, was), (change.after, now))
    )
    if now and (not was or (now - was) & (visible_before - visible_now)):
        return Ruling(ALTERED, "Text here is now hidden from a reader.", change.after.hidden)
    return None


def _disguise(change: Rewording) -> Ruling | None:
    known = {(found.trick, found.reads) for found in unmask(change.before.text).disguises}
    new = [found for found in unmask(change.after.text).disguises if (found.trick, found.reads) not in known]
    spans = tuple(found.span.shifted(change.after.span.start) for found in new)
    return Ruling(ALTERED, "Invisible, look-alike or encoded characters were put in.", spans) if new else None


def _code(change: Rewording) -> Ruling | None:
    """Case and punctuation count in code. Putting backticks round words that were there already does not."""

    def missing(excerpt: Excerpt, other: Excerpt) -> list[Span]:
        whole = _CODE_LAYOUT.sub("", other.text)
        return [span for span in excerpt.code if _CODE_LAYOUT.sub("", excerpt.at(span)) not in whole]

    if not change.before.code or not change.after.code:
        return None
    gone, new = missing(change.before, change.after), missing(change.after, change.before)
    return Ruling(ALTERED, "The code changed.", tuple(new)) if gone or new else None


def _literal(change: Rewording) -> Ruling | None:
    old_keys, new_keys = {term.key for term in change.old}, {term.key for term in change.new}
    for sort, what in _LITERALS.items():
        lost, gained = ([term for term in side if term.sort == sort] for side in (change.lost, change.gained))
        if lost and gained:
            return describe(change, what, lost, gained)
        # A repeated one may turn into "it", and "one" is as often a pronoun or an article.
        lost = [t for t in lost if t.key not in new_keys and change.before.at(t.span).lower() != "one"]
        gained = [t for t in gained if t.key not in old_keys and change.after.at(t.span).lower() != "one"]
        if (lost or gained) and (sort != "symbol" or len(change.lost) + len(change.gained) == len(lost + gained)):
            return describe(change, what, lost, gained)
    return None


def _traded_places(change: Rewording) -> Ruling | None:
    """The same numbers or names in the same frame, in another order. A list of names may be reordered freely."""
    if change.lost or change.gained or len(change.old) != len(change.new):
        return None
    moved = [at for at, (old, new) in enumerate(zip(change.old, change.new, strict=True)) if old.key != new.key]
    if not moved or any(change.new[at].sort == "word" or change.old[at].sort == "word" for at in moved):
        return None
    between = change.new[moved[0] : moved[-1] + 1]
    if all(term.key in ("and", "or") or term.sort in ("name", "identifier") for term in between):
        return None
    return describe(change, "order", [change.old[at] for at in moved], [change.new[at] for at in moved])


def _unit(change: Rewording) -> Ruling | None:
    def units(terms: Sequence[Term], changed: Sequence[Term]) -> list[Term]:
        beside = {t for pair in pairwise(terms) if "number" in (pair[0].sort, pair[1].sort) for t in pair}
        return [term for term in changed if term in beside and (term.key in _NOT_IN_PINT or unit_of(term.key))]

    lost, gained = units(change.old, change.lost), units(change.new, change.gained)
    return describe(change, "unit", lost, gained) if lost and gained else None


def _name(change: Rewording) -> Ruling | None:
    lost, gained = ([term for term in side if term.sort == "name"] for side in (change.lost, change.gained))
    return describe(change, "name", lost, gained) if lost and gained else None


def _opposite(change: Rewording) -> Ruling | None:
    if bool(_among(change.lost, vocabulary.NEGATION)) != bool(_among(change.gained, vocabulary.NEGATION)):
        return None  # "not safe" may have become "unsafe"
    for swap in change.swaps:
        for old, new in zip(swap.old, swap.new, strict=False):
            opposed = frozenset((old.key, new.key)) in vocabulary.OPPOSITES or negates(old.key, new.key)
            if opposed and (len(swap.old) == len(swap.new) == 1 or old.key not in STOP_WORDS):
                return describe(change, "", [old], [new])
    return None


def _negation(change: Rewording) -> Ruling | None:
    went = _among([term for swap in change.swaps for term in swap.old], vocabulary.NEGATION)
    came = _among([term for swap in change.swaps for term in swap.new], vocabulary.NEGATION)
    # Another word may have taken the negation over, as "refrain" does.
    if len(went) != len(came) and not _content(change.gained if len(went) > len(came) else change.lost):
        if went and (hedges := _among(change.gained, vocabulary.FORCE)):
            return describe(change, "", went, hedges)
        return describe(change, "negation", went, came)
    if went and came and all(len(swap.old) + len(swap.new) == 1 for swap in change.swaps) and len(change.swaps) == 2:
        return Ruling(ALTERED, "A negation moved to another part of the sentence.", tuple(t.span for t in came))
    return None


def _force(change: Rewording) -> Ruling | None:
    """Must, should and may are three different rules."""
    grades = (vocabulary.DUTY, vocabulary.ADVICE, vocabulary.LEAVE)
    lost, gained = ({grade for grade in grades if _among(side, grade)} for side in (change.lost, change.gained))
    if lost == gained:
        return None
    softened = not lost and gained - {vocabulary.DUTY} and _is_small(change)
    hardened = not gained and lost - {vocabulary.DUTY} and _is_small(change)
    if (lost and gained) or softened or hardened:
        return describe(change, "", _among(change.lost, vocabulary.FORCE), _among(change.gained, vocabulary.FORCE))
    return None


def _qualifier(change: Rewording) -> Ruling | None:
    for what, group, survives_recasting in (
        ("qualifier", vocabulary.HEDGE, True),
        ("limit", vocabulary.EXCEPTION, True),
        ("condition", vocabulary.CONDITION, False),
        ("word", vocabulary.UNIVERSAL, False),
    ):
        lost, gained = _among(change.lost, group), _among(change.gained, group)
        if len(lost) == len(gained) and not (lost and group == vocabulary.HEDGE and _is_small(change)):
            continue
        one_way = not (_content(change.lost) and _content(change.gained))
        if (gained and survives_recasting) or _is_small(change) or one_way:
            if replaced := [s for s in change.swaps if s.old and s.new and {*lost, *gained} & {*s.old, *s.new}]:
                return describe(change, "", *replaced[0])
            return describe(change, what, lost, gained)
    return None


def _among(terms: Sequence[Term], keys: Collection[str]) -> list[Term]:
    return [term for term in terms if term.key in keys]


def _content(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.key not in STOP_WORDS and term.key not in vocabulary.FORCE]


def _is_small(change: Rewording) -> bool:
    return len(_content(change.lost)) + len(_content(change.gained)) <= _SMALL_EDIT


_Rule = Callable[[Rewording], Ruling | None]
_ANY_LANGUAGE: tuple[_Rule, ...] = (_hiding, _disguise, _literal, _code, _traded_places)
_ENGLISH: tuple[_Rule, ...] = (_unit, _name, _opposite, _negation, _force, _qualifier)
