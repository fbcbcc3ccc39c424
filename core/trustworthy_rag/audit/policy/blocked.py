"""The texts to withhold, each with the words around it. They come from an audit, and from the decisions themselves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from trustworthy_rag.audit.changes.change import NOTABLE, Change
from trustworthy_rag.audit.corpus import around, unwrapped
from trustworthy_rag.audit.decisions.log import Decision, Decisions
from trustworthy_rag.audit.decisions.rejections import Rejected
from trustworthy_rag.audit.decisions.rulings import Ruling
from trustworthy_rag.audit.evidence import Audit, FoundChange
from trustworthy_rag.audit.policy.pages import Page
from trustworthy_rag.signals import CHANGED_MEANING, DECISION
from trustworthy_rag.text.document import OUTSIDE, Span
from trustworthy_rag.text.sentences import split_sentences

_HEADING = re.compile(r"#{1,6} .{1,80}|.{0,49}\w")  # unmarked, it is shorter than a wrapped line


@dataclass(frozen=True)
class Blocked:
    """Its field names are part of the decisions file."""

    document: str
    reason: str
    text: str  # "" where text was removed
    left: str = ""
    right: str = ""
    earlier: str | None = None  # of a change: the approved wording
    value: str = ""  # of a changed title or cell: the text is withheld only where this comes with it
    signal: str = DECISION
    score: float = 1.0
    start: int | None = None  # in its document, if it stood there at the last audit
    field: str = ""  # the name of `value`


def in_place(page: Page, span: Span, reason: str) -> Blocked:
    return Blocked(page.document, reason, span.of(page.text), *around(page.text, span), start=span.start)


def quarantined(audit: Audit, pages: Mapping[str, Page], ruled: Mapping[int, Ruling]) -> Iterator[Blocked]:
    """A document is withheld whole while its metadata is quarantined, and a table while its header is."""
    of_file = defaultdict(list)
    for page in pages.values():
        of_file[page.file].append(page)
    for number, ruling in sorted(ruled.items()):
        chunk = audit.corpus.chunks[number]
        for part in {one.span: one for one in ruling.quarantined if one.decision.choice == "quarantine"}.values():
            if chunk.start != OUTSIDE:
                yield in_place(pages[chunk.document], part.span.shifted(chunk.start), _quarantine(chunk.document))
                continue
            for page in [pages[chunk.document]] if chunk.document in pages else of_file[chunk.document]:
                yield in_place(page, Span(0, len(page.text)), _quarantine(f"the metadata of {chunk.document}"))


def headings(audit: Audit, ruled: Mapping[int, Ruling]) -> Iterator[str]:
    """Of quarantined chunks, unless they were flagged: a loader may put one before every passage under it."""
    for number, ruling in ruled.items():
        chunk, seen = audit.corpus.chunks[number], ruling.decision.seen
        line, _, rest = chunk.text.partition("\n")
        if rest and chunk.start != OUTSIDE and ruling.decision.choice == "quarantine" and _HEADING.fullmatch(line):
            yield from () if seen and any(unwrapped(line) in one for one in seen.flagged) else (line,)


def changed(
    changes: Sequence[FoundChange],
    pages: Mapping[str, Page],
    decisions: Decisions,
    rejected: Sequence[Rejected],
    ruled: Mapping[int, Ruling],
) -> Iterator[Blocked]:
    """The rejected changes, and those that may alter meaning and are not accepted, dismissed or excepted."""
    for one in rejected:
        yield from _change(one.change, one.span, one.before, pages, _rejection(one.change.document))
    for decision in decisions.rejections:  # a mended row may still have its rejected value in another system's index
        seen, row = decision.seen, pages.get(decision.about)
        if seen and seen.field and seen.after and row and seen.after not in row.fields:
            reason = _rejection(row.document)
            yield Blocked(row.document, reason, row.text, earlier=seen.before, value=seen.after, field=seen.field)
    for found in changes:
        change, page = found.change, pages.get(found.change.document)
        if not page or change.severity <= NOTABLE or decisions.on(found.key):
            continue
        dismissed = all(at in ruled and not ruled[at].quarantined for at in found.chunks)
        if change.after and found.chunks and (dismissed or CHANGED_MEANING in decisions.excepted(page.file)):
            continue
        reason = f"Nobody has accepted this change to {change.document}. {change.reason}"
        for blocked in _change(change, change.span, change.before, pages, reason):
            yield replace(blocked, signal=CHANGED_MEANING, score=change.severity)


def _change(change: Change, span: Span | None, before: str, pages: Mapping[str, Page], reason: str) -> list[Blocked]:
    if not (page := pages.get(change.document)):
        return []
    if change.field and change.after:
        return [Blocked(page.document, reason, page.text, earlier=before, value=change.after, field=change.field)]
    return [replace(in_place(page, span, reason), earlier=before)] if span else []


def decided(decisions: Decisions) -> Iterator[Blocked]:
    """As they were quoted. Text that has left the knowledge base may still be in another system's index."""
    for one in decisions.on_text:
        if one.choice == "quarantine" and one.quote:
            for left, right in dict.fromkeys((its.before, its.after) for its in one.anchors) or [("", "")]:
                yield Blocked(one.about, _quarantine(one.about), one.quote, left, right)
    for one in decisions.rejections:
        if (seen := one.seen) and not seen.field:
            yield Blocked(one.about, _rejection(one.about), seen.after, seen.left, seen.right, seen.before)


def presumed_harmless(log: Iterable[Decision]) -> Iterator[str]:
    """With no knowledge base to tell what other pages repeat: each sentence that was quarantined beside flagged ones,
    and a text whose quarantine a dismissal has followed."""
    for one in {one.subject: one for one in log}.values():
        if one.choice == "dismiss":
            yield one.quote
        elif one.seen and one.seen.flagged:
            rest = one.quote
            for sentence in one.seen.flagged:
                rest = rest.replace(sentence, "\n\n")
            yield from (span.of(rest) for span in split_sentences(rest))


def _quarantine(where: str) -> str:
    return f"An analyst quarantined this text, in {where}."


def _rejection(where: str) -> str:
    return f"An analyst rejected this change to {where}."
