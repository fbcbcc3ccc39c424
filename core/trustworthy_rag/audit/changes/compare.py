"""Lists what was added, removed and changed since a baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from trustworthy_rag import progress
from trustworthy_rag.audit.changes.alignment import align
from trustworthy_rag.audit.changes.change import NOTABLE, Change, Kind, Ruling
from trustworthy_rag.audit.changes.edited import judge_edited
from trustworthy_rag.audit.changes.fields import edited_fields, fields
from trustworthy_rag.audit.changes.inquiry import Inquiry, settle
from trustworthy_rag.audit.changes.matching import match_documents
from trustworthy_rag.audit.changes.version import Excerpt, Version
from trustworthy_rag.audit.changes.whole_sentences import judge_added, judge_moved, judge_removed
from trustworthy_rag.ingest.formats.embedded import with_hidden_markup
from trustworthy_rag.ingest.sources.records import without_wrapping
from trustworthy_rag.models.judge import Judge
from trustworthy_rag.text.document import Document, Span

# A change that lacks only its marked words, severity and reason, and the case that will give them.
_Case = tuple[Callable[..., Change], Ruling | Inquiry]


class Compared(NamedTuple):
    old: Document | None
    new: Document | None
    changes: list[Change]


def compare(before: Sequence[Document], after: Sequence[Document], judge: Judge) -> list[Change]:
    """In the order of `after`, then the removed documents. The model is loaded only if the rules leave it work."""
    return [change for one in compare_documents(before, after, judge) for change in one.changes]


def compare_documents(
    before: Sequence[Document], after: Sequence[Document], judge: Judge, known: Sequence[Compared] = ()
) -> list[Compared]:
    """Those that differ. Two objects that are `known` together are not compared again."""
    differing = [(old, new) for old, new in match_documents(before, after) if old is not new and _differ(old, new)]
    found = {(id(one.old), id(one.new)): one.changes for one in known}
    cases: list[tuple[list[Change], _Case]] = []
    for done, (old, new) in enumerate(differing):
        if (pair := (id(old), id(new))) not in found:
            progress.report("Comparing with the baseline", done, len(differing), "documents")
            found[pair] = []
            cases += ((found[pair], case) for case in _cases(old, new))
    for (changes, (make, _)), ruling in zip(cases, settle([case for _, (_, case) in cases], judge), strict=True):
        change = make(**ruling._asdict())
        changes.append(replace(change, marked=()) if change.field else change)  # marks point into the text
    return [Compared(old, new, found[id(old), id(new)]) for old, new in differing]


def _differ(old: Document | None, new: Document | None) -> bool:
    return old is None or new is None or (old.text, old.hidden, fields(old)) != (new.text, new.hidden, fields(new))


def _cases(old: Document | None, new: Document | None) -> Iterator[_Case]:
    if old and new:
        old = without_wrapping(old, new)
        yield from _within(Version(with_hidden_markup(old)), Version(with_hidden_markup(new)))
        yield from _beside(old, new)
    elif new:
        yield _change("added", new, "", new.text, Span(0, len(new.text))), Ruling(NOTABLE, "This document is new.")
    elif old:
        yield _change("removed", old, old.text, "", None), Ruling(NOTABLE, "This document was removed.")


def _within(old: Version, new: Version) -> Iterator[_Case]:
    edits = align(old, new)
    added = {index for edit in edits if not edit.old for index in edit.new}
    kept = set(new.keys)
    for edit in edits:
        after = new.excerpt(edit.new)
        if not edit.old:
            yield _change("added", new.document, "", after.text, after.span), judge_added(new, edit, added)
            continue
        before = old.excerpt(edit.old)
        change = _change("changed" if edit.new else "removed", new.document, before.text, after.text, after.span)
        if not edit.new:
            yield change, judge_removed(before, kept)
        else:
            yield change, judge_moved(old, new, edit) if edit.moved else judge_edited(before, after)


def _beside(old: Document, new: Document) -> Iterator[_Case]:
    for name, before, after, ruling in edited_fields(old, new):
        kind: Kind = "changed" if before and after else "added" if after else "removed"
        change = partial(_change(kind, new, before, after, None), field=name)
        yield change, ruling or judge_edited(_whole(before), _whole(after))


def _whole(text: str) -> Excerpt:
    version = Version(Document("", text))
    return version.excerpt(range(len(version.sentences)))


def _change(kind: Kind, document: Document, before: str, after: str, span: Span | None) -> Callable[..., Change]:
    place = document.place_at(span.start if span else 0)
    return partial(Change, kind, document.id, document.identity, place, before, after, span)
