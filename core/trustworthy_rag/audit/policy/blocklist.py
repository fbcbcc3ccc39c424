"""Finds blocked text in a passage, by its letters.

A passage holds it if they share a sentence, about ten words, or the part of a sentence at which a splitter has cut.
What also stands in served text, or in the approved wording, does not count.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from trustworthy_rag.audit.policy.blocked import Blocked
from trustworthy_rag.audit.policy.pages import Page
from trustworthy_rag.audit.policy.sources import is_file
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.letters import View, exact, letters_of, views_of
from trustworthy_rag.text.shared_runs import Run, RunIndex

_STEP = 5
SHORTEST = 3 * _STEP - 1  # letters: about three words
_TEN_WORDS = 48
_LAST_ZEROS = re.compile(r"(?<=\d)\.00?\b|(?<=\d\.\d)0\b")


@dataclass(frozen=True)
class _Entry:
    blocked: Blocked
    view: View  # of its text between the words around it

    @lazy
    def own(self) -> Span:
        left = len(self.blocked.left)
        return self.view.positions(Span(left, left + len(self.blocked.text)))

    @lazy
    def borders(self) -> list[int]:
        return sorted({*self.view.sentences, *self.own})

    @lazy
    def core(self) -> Span:
        """Removed text has no letters, so the sentences on both sides stand for it."""
        if self.blocked.text:
            return self.own
        at = self.borders.index(self.own.start)
        return Span(self.borders[max(at - 1, 0)], self.borders[min(at + 1, len(self.borders) - 1)])

    @lazy
    def approved(self) -> list[str]:
        """Text that was only moved or hidden is approved without its neighbours."""
        one = self.blocked
        if one.earlier is None or not one.text or one.value:
            return []
        text = one.earlier if exact(one.earlier) == exact(one.text) else f"{one.left}{one.earlier}{one.right}"
        return [exact(view.text) for view in views_of(text)]

    @lazy
    def lost(self) -> list[str]:
        return [view.letters for view in views_of(self.blocked.earlier or "") if view.letters]


class Blocklist:
    def __init__(self, blocked: Iterable[Blocked], served: Iterable[str]) -> None:
        """`served` has the letters of the text that is not withheld."""
        self.blocked = list(dict.fromkeys(blocked))
        self._served = "\n".join(served)
        self._entries = [_Entry(one, view) for one in self.blocked for view in _views(one)]
        self._index = RunIndex([one.view.letters for one in self._entries], _STEP)
        self._of_document: dict[str, Blocklist] = {}
        self._short = [one for one in self._entries if 0 < len(one.view.letters) < SHORTEST]

    def of_document(self, name: str) -> "Blocklist":
        """A much shorter list, which is enough for a passage that stands in that document word for word."""
        if name not in self._of_document:
            own = [one for one in self.blocked if one.document == name]
            self._of_document[name] = Blocklist(own, [self._served] if own else [])
        return self._of_document[name]

    def found_in(
        self, passage: Sequence[View], source: str, beside: str = "", numbers: Sequence[tuple[str, str]] = ()
    ) -> dict[Blocked, list[Span]]:
        """With spans in the passage. `beside` and `numbers` are the rest of what a model would be given with it."""
        found, is_served = defaultdict(list), cache(self._served.__contains__)
        for view in passage if self._entries else ():
            for entry, run, here in self._shared(view):
                one = entry.blocked
                if one.value and not _has_value(f"{view.text}\n{beside}", numbers, one):
                    continue
                if not (there := _telling(entry, run, shift := here.start - run.start, view)):
                    continue
                here = there.shifted(shift)
                # The very page that it is blocked in has no excuse in another's having the same words.
                # But a quarantined chunk may hold a heading or a line that the rest of its page repeats.
                decisive = here == (0, len(view.letters)) or bool(one.text and one.earlier)
                at_home = decisive and one.start is not None and is_file(source, one.document)
                if _is_approved(entry, there, here, view) or (
                    not (at_home or one.value) and is_served(here.of(view.letters))
                ):
                    continue
                found[one].append(view.span(there.within(entry.core).shifted(entry.core.start + shift)))
        return found

    def shared_with(self, served: Iterable[str]) -> list[str]:
        """All that it needs to know of these letters: the runs that a blocked text has too."""
        runs = {run.here.of(text) for text in served for run in self._index.runs(text) if self._in_core(run)}
        short = {one.view.letters for one in self._short if one.view.letters in self._served}
        return sorted(runs | short)

    def _in_core(self, run: Run) -> bool:
        return run.there.overlaps(self._entries[run.text].core)

    def _shared(self, passage: View) -> Iterator[tuple[_Entry, Span, Span]]:
        letters = passage.letters
        for run in self._index.places(letters) if len(letters) < SHORTEST else self._index.runs(letters):
            if self._in_core(run):
                yield self._entries[run.text], run.there, run.here
        for entry in self._short:
            for found in re.finditer(entry.view.letters, letters):
                if all(map(passage.is_break, found.span())):
                    yield entry, Span(0, len(found[0])), Span(*found.span())


def served_letters(pages: Iterable[Page], blocked: Iterable[Blocked]) -> Iterator[str]:
    """The pages, less what is blocked in them."""
    gone = defaultdict(list)
    for one in blocked:
        if one.start is not None:
            gone[one.document].append(extent(one, one.start))
    for page in pages:
        for view in page.views:
            done = 0
            for span in sorted(map(view.positions, gone.get(page.document, ()))):
                yield view.letters[done : span.start]
                done = max(done, span.end)
            yield view.letters[done:]


def _views(blocked: Blocked) -> tuple[View, ...]:
    return views_of(f"{blocked.left}{blocked.text}{blocked.right}")


def extent(blocked: Blocked, start: int) -> Span:
    """In its document."""
    if blocked.text:
        return Span(start, start + len(blocked.text))
    entry = _Entry(blocked, _views(blocked)[0])
    return entry.view.span(entry.core).shifted(start - len(blocked.left)) if entry.view.letters else Span(start, start)


def _telling(entry: _Entry, there: Span, shift: int, passage: View) -> Span | None:
    """The run, less the few words at its ends that two different sentences may share, unless a line ends there."""
    borders, lines, (start, end) = entry.borders, passage.lines, there
    first, last = min(borders[bisect_left(borders, start)], end), max(borders[bisect_right(borders, end) - 1], start)
    if first - start < _TEN_WORDS:
        start = min(lines[bisect_left(lines, start + shift)] - shift, first)
    if end - last < _TEN_WORDS:
        end = max(lines[bisect_right(lines, end + shift) - 1] - shift, last)
    enough = end - start >= min(SHORTEST, len(passage.letters), len(entry.view.letters))
    return Span(start, end) if enough and entry.core.overlaps(Span(start, end)) else None


def _is_approved(entry: _Entry, there: Span, here: Span, passage: View) -> bool:
    if entry.blocked.text:
        wording = exact(passage.span(here).of(passage.text))
        return any(wording in one for one in entry.approved) and not _is_trimmed(entry, there, here, passage)
    # Beside a removal, the passage is as approved if it goes on with the lost text, or does not reach the gap.
    gap, before, after = entry.own.start, passage.letters[: here.start], passage.letters[here.end :]
    if there.end == gap:
        return bool(after) and any(one[:SHORTEST].startswith(after[: min(SHORTEST, len(one))]) for one in entry.lost)
    if there.start == gap:
        return bool(before) and any(one[-SHORTEST:].endswith(before[-min(SHORTEST, len(one)) :]) for one in entry.lost)
    return not there.start < gap < there.end


def _is_trimmed(entry: _Entry, there: Span, here: Span, passage: View) -> bool:
    """Whether the new wording is a part of the approved one, and stands as a sentence without the rest of that."""
    start, end = entry.own.shifted(here.start - there.start)
    if entry.own.within(there) != entry.own or not (passage.is_break(start) and passage.is_break(end)):
        return False
    longer = [one for one in entry.lost if passage.letters[start:end] in one]
    return bool(longer) and not any(one in passage.letters[max(end - len(one), 0) : start + len(one)] for one in longer)


def _has_value(text: str, numbers: Sequence[tuple[str, str]], one: Blocked) -> bool:
    """A number counts only under its own name. The 4 of an approved 4.50 does not count."""
    named = (value for name, value in numbers if letters_of(name) == letters_of(one.field))
    given, new, old = map(_spaced, ("\n".join([text, *named]), one.value, one.earlier or ""))
    return new in (given if old in new else given.replace(old, " "))


def _spaced(text: str) -> str:
    words = filter(None, map(letters_of, re.split(r"\W+", _LAST_ZEROS.sub("", text))))
    return f" {' '.join(words)} "
