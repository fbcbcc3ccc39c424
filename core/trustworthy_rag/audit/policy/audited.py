"""What the last audit found in a passage's text, under the decisions in force. No model runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.decisions.rulings import Ruling
from trustworthy_rag.audit.evidence import Audit, FoundConflict
from trustworthy_rag.audit.policy.blocked import Blocked
from trustworthy_rag.audit.policy.blocklist import extent
from trustworthy_rag.audit.policy.edits import goes_on
from trustworthy_rag.audit.policy.pages import Page, Pages, Piece, audited_pages
from trustworthy_rag.audit.policy.sources import is_file, is_other_file, path_of
from trustworthy_rag.audit.policy.verbatim import adds_nothing, is_verbatim, trimmed_ends
from trustworthy_rag.evidence.chunks import Quote, ScoredChunk, SignalScore
from trustworthy_rag.pipeline.evaluator import unless_set_aside
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.signals.cross_document import SIGNAL as CONFLICT
from trustworthy_rag.signals.fraud import SIGNAL as FRAUD
from trustworthy_rag.signals.tagged import LIKELY
from trustworthy_rag.text.addresses import find_addresses
from trustworthy_rag.text.document import EVERY_SIGNAL, OUTSIDE, Chunk, Label, Span
from trustworthy_rag.text.letters import View, exact, letters_of, views_of
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.verdict.result import WORTH_SHOWING

_NOTHING = "The last audit found nothing of note."
_BETWEEN_NAMES = re.compile(r"\n|\s[->|/›»–—·]\s|:\s")
# What loaders call the fields that they add.
_KEYS = frozenset(
    [
        "source",
        "metadata",
        "title",
        "id",
        "url",
        "path",
        "filepath",
        "filename",
        "file",
        "document",
        "page",
        "section",
        "heading",
        "row",
        "startindex",
    ]
)


class Indexed:
    """An audit, indexed. It outlasts any number of decisions."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.pages = Pages(audited_pages(audit))
        scores = audit.scores.drop(columns=CHANGED_MEANING, errors="ignore")
        self.signals: list[str] = scores.columns.tolist()
        self.scores = scores.to_numpy()
        self.readable: list[bool] = audit.index["readable"].tolist()
        self.doubted: list[bool] = ((self.scores.max(axis=1) >= LIKELY) | ~audit.index["readable"]).tolist()
        self.stored = lru_cache(4096)(lambda number: audit.chunks[number].scored)
        self.by_name: dict[str, list[Page]] = {}
        for page in self.pages.all:
            self.by_name.setdefault(page.document.rpartition("/")[2], []).append(page)

    def named(self, source: str) -> Page | None:
        pages = self.by_name.get(path_of(source).rpartition("/")[2], ())
        return max(
            (one for one in pages if is_file(source, one.document)), key=lambda one: len(one.document), default=None
        )


@dataclass(frozen=True)
class Placed:
    view: View  # of the passage
    pieces: tuple[Piece, ...]
    whole: bool  # it holds nothing that the audit has not seen

    @property
    def page(self) -> Page | None:
        """The one in which all of it stands, in one piece."""
        in_one = self.whole and [one.here for one in self.pieces] == [(0, len(self.view.letters))]
        return self.pieces[0].page if in_one else None


class Audited:
    def __init__(
        self, indexed: Indexed, decisions: Decisions, ruled: Mapping[int, Ruling], blocked: Sequence[Blocked]
    ) -> None:
        self.indexed = indexed
        self._decisions = decisions
        self._dismissed = {number for number, ruling in ruled.items() if not ruling.quarantined}
        self._quarantined = set(ruled) - self._dismissed
        self._blocked: dict[str, list[Span]] = {}
        self._earlier: dict[str, list[str]] = {}  # the approved wordings of the changes that are withheld
        for one in blocked:
            if one.earlier:
                self._earlier.setdefault(one.document, []).append(one.earlier)
            if one.start is not None:
                self._blocked.setdefault(one.document, []).append(extent(one, one.start))
        overview, chunks = indexed.audit.overview, indexed.audit.corpus.chunks
        self._doubted_names = {
            chunk.document
            for number, chunk in enumerate(chunks)
            if chunk.start == OUTSIDE and indexed.doubted[number] and number not in self._dismissed
        }
        marks = (decisions.usual, overview.marked_usual)
        self._marked_since = {key for key in {*marks[0], *marks[1]} if marks[0].get(key) != marks[1].get(key)}
        self._rivals: dict[int, list[tuple[Span, Quote]]] = {}
        for found in filter(self._is_open, overview.conflicts):
            for own, other in (found.quotes, found.quotes[::-1]):
                self._rivals.setdefault(own.chunk, []).append((own.span, other))
        self._settled = {one.chunk for found in overview.conflicts for one in found.quotes}.difference(self._rivals)

    def _is_open(self, found: FoundConflict) -> bool:
        decision = self._decisions.on(found.key)
        lost = any(quote.chunk in self._quarantined for quote in found.quotes)
        return not lost and not (decision and decision.choice == "both_hold")

    def place(self, chunk: Chunk, views: Sequence[View]) -> Placed:
        pages, partial = self.indexed.pages, []
        for view in views:
            if places := pages.places(view):
                partial.append(self._placed(chunk, view, [places]))
                if partial[-1].whole:
                    return partial[-1]
        partial += [self._placed(chunk, view, pages.pieces(view)) for view in views]
        return max(partial, key=lambda one: (one.whole, _share(one)))

    def _placed(self, chunk: Chunk, view: View, places: Sequence[Sequence[Piece]]) -> Placed:
        pieces: list[Piece] = []
        for its in places:
            piece = self._likeliest(its, view, chunk.document, pieces[-1].page if pieces else None)
            alone = all(one.page is piece.page for one in its) and not is_other_file(chunk.document, piece.page.file)
            pieces.append(replace(piece, telling=alone or is_file(chunk.document, piece.page.document)))
        pages = list(dict.fromkeys(one.page for one in pieces))
        borders = [0, *(end for one in pieces for end in one.here), len(view.letters)]
        others = [view.span(gap).of(view.text) for gap in map(Span, borders[::2], borders[1::2]) if gap.start < gap.end]
        whole = (
            bool(pieces)
            and all(is_verbatim(one, view) and not trimmed_ends(one, view) for one in pieces)
            and all(view.is_break(at) or _BETWEEN_NAMES.search(view.before(at)) for at in borders)
            and all(_are_joined(*pair, view) for pair in pairwise(pieces))
            and all(self._is_name(part, pages) for one in others for part in _BETWEEN_NAMES.split(one))
            and adds_nothing(chunk, view, Span(0, len(chunk.text)), pages)
            and not self._has_new_mark(chunk.text, pages)
        )
        return Placed(view, tuple(pieces), whole)

    def _likeliest(self, places: Sequence[Piece], view: View, source: str, previous: Page | None) -> Piece:
        """Text that stands unflagged anywhere is harmless. Of other text, the place that no decision clears."""
        if len(places) == 1:
            return places[0]
        named = self.indexed.named(source)
        places = [one for one in places if one.page is named] or places
        places = sorted(places, key=lambda one: one.page is not previous)
        doubted = []
        for piece in (one for one in places if is_verbatim(one, view) and not trimmed_ends(one, view)):
            if not self._is_doubted(piece):
                return piece
            doubted.append(piece)
        return max(doubted, key=lambda one: self._worst(one.page, one.span), default=places[0])

    def _is_doubted(self, piece: Piece) -> bool:
        return self._is_blocked(piece) or any(self.indexed.doubted[at] for at, _ in piece.page.under(piece.span))

    def _is_blocked(self, piece: Piece) -> bool:
        return any(map(piece.span.overlaps, self._blocked.get(piece.page.document, ())))

    def _worst(self, page: Page, span: Span) -> float:
        numbers = [number for number, _ in page.under(span) if number not in self._dismissed]
        counted = [name not in self._decisions.excepted(page.file) for name in self.indexed.signals]
        return float(self.indexed.scores[numbers][:, counted].max(initial=0))

    def _is_name(self, text: str, pages: Sequence[Page]) -> bool:
        letters = letters_of(text)
        known = (page for page in pages if self._doubted_names.isdisjoint((page.document, page.file)))
        named = (page for page in known if letters in page.names)
        return not letters or letters in _KEYS or any(not self._flags(letters, page) for page in named)

    def _flags(self, letters: str, page: Page) -> bool:
        """Whether they are in a flagged chunk of the page."""
        doubted = (span for at, span in page.chunks if self.indexed.doubted[at] and at not in self._dismissed)
        return any(letters in view.letters for span in doubted for view in views_of(span.of(page.text)))

    def _has_new_mark(self, text: str, pages: Sequence[Page]) -> bool:
        """Whether it gives an address that was marked as usual, or as not usual, after the audit."""
        if not self._marked_since:
            return False
        found = find_addresses("\n".join([text, *(target for page in pages for target in page.unwritten)]))
        return any(key in self._marked_since for one in found for key in (one.value, one.host and one.host.domain))

    def unseen_labels(self, chunk: Chunk, placed: Placed) -> tuple[Label, ...]:
        """Its fields that the audit has not read. Of a path, that is the folder which the other system read from."""
        pages, unseen = [one.page for one in placed.pieces], []
        for label in (one for one in chunk.labels if not one.parts):
            text = label.text
            if page := next((one for one in pages if is_file(text, one.file) and self._is_name(one.file, [one])), None):
                text = text[: -len(page.file)] if text.replace("\\", "/").endswith(page.file) else text
            if not text.isprintable() or unmask(text).disguises or not self._is_name(text, pages):
                unseen.append(Label(text))
        return tuple(dict.fromkeys(unseen))

    def scored(self, chunk: Chunk, placed: Placed) -> ScoredChunk:
        """For each signal, the highest score among the audited chunks that it overlaps."""
        indexed, readable = self.indexed, True
        best = {name: SignalScore(name, 0.0, _NOTHING) for name in indexed.signals}
        for piece, number, start in self._under(placed):
            aside = self._set_aside(chunk, piece, number)
            readable &= indexed.readable[number] or EVERY_SIGNAL in aside
            for name, score in zip(indexed.signals, indexed.scores[number].tolist(), strict=True):
                if not score or (name == CONFLICT.name and number in self._settled):
                    continue
                found = SignalScore(name, score, _NOTHING)
                if score >= WORTH_SHOWING:
                    found = next(one for one in indexed.stored(number).signals if one.name == name)
                    spans = (_in_passage(span.shifted(start), piece, placed.view) for span in found.spans)
                    group = None if found.group is None else -1 - found.group  # apart from a new group's number
                    found = unless_set_aside(replace(found, spans=tuple(filter(None, spans)), group=group), aside)
                elif not {name, EVERY_SIGNAL}.isdisjoint(aside):
                    continue
                best[name] = max(best[name], found, key=lambda one: (one.score, one.reason != _NOTHING))
        if not placed.whole and self._has_new_mark(chunk.text, [one.page for one in placed.pieces]):
            best.pop(FRAUD.name, None)
        return ScoredChunk(chunk, tuple(best.values()), readable)

    def _set_aside(self, chunk: Chunk, piece: Piece, number: int) -> tuple[str, ...]:
        if is_other_file(chunk.document, piece.page.file):
            return self._decisions.excepted(path_of(chunk.document))
        return (EVERY_SIGNAL,) if number in self._dismissed else self._decisions.excepted(piece.page.file)

    def set_aside(self, chunk: Chunk, placed: Placed) -> set[str]:
        """The signals that are ruled out for all of it."""
        each = [set(self._set_aside(chunk, piece, number)) for piece, number, _ in self._under(placed)]
        return set.intersection(*([one for one in each if EVERY_SIGNAL not in one] or [{EVERY_SIGNAL}]))

    def expects(self, edit: Change) -> bool:
        """Whether an edit since the audit only puts the approved wording back, or takes blocked text out."""
        page, after, before = self.indexed.pages.by_document[edit.document], exact(edit.after), exact(edit.before)
        if after:
            known = any(
                after in exact(view.text) for one in self._earlier.get(edit.document, ()) for view in views_of(one)
            )
        else:
            gone = [span.of(page.text) for span in self._blocked.get(edit.document, ())]
            gone += [span.of(page.text) for _, span in page.chunks if self._worst(page, span) >= LIKELY]
            known = any(before in exact(view.text) for one in gone for view in views_of(one))
        return known or CHANGED_MEANING in self._decisions.excepted(page.file)

    def rivals(self, placed: Sequence[Placed]) -> Iterator[ScoredChunk]:
        """The other side of each open conflict that one of their sentences is in, unless that is flagged."""
        under = [found for one in placed for found in self._under(one)]
        for piece, number, start in under:
            for span, other in self._rivals.get(number, ()):
                if span.shifted(start).overlaps(piece.span) and not self.indexed.doubted[other.chunk]:
                    scored = self.indexed.stored(other.chunk)
                    theirs = other.span.shifted(scored.chunk.start)
                    if not any(at == other.chunk and theirs.overlaps(one.span) for one, at, _ in under):
                        yield replace(
                            scored, signals=tuple(one for one in scored.signals if one.name != CHANGED_MEANING)
                        )

    def open_findings(self, name: str) -> Iterator[tuple[Page, Span, SignalScore]]:
        """The chunks that one signal flags, and that no decision covers."""
        indexed = self.indexed
        for page in (one for one in indexed.pages.all if name not in self._decisions.excepted(one.file)):
            for number, span in page.chunks:
                if indexed.doubted[number] and number not in self._dismissed and number not in self._quarantined:
                    signals = indexed.stored(number).signals
                    yield from ((page, span, one) for one in signals if one.name == name and (one.score or 0) >= LIKELY)

    def _under(self, placed: Placed) -> Iterator[tuple[Piece, int, int]]:
        """Each audited chunk's number and start. In new text, a phrase is too little to pass a finding on."""
        for piece in placed.pieces:
            for number, span in piece.page.under(piece.span):
                own = piece.view.positions(span)
                shared = own.within(piece.there)
                least = min(own.end - own.start, len(placed.view.letters)) / 2
                if placed.whole or shared.end - shared.start >= least:
                    yield piece, number, span.start


def _share(placed: Placed) -> float:
    return sum(one.here.end - one.here.start for one in placed.pieces) / max(len(placed.view.letters), 1)


def _are_joined(first: Piece, second: Piece, passage: View) -> bool:
    """As two chunks are. Parts of sentences, put together, may say anything."""
    if not (passage.is_break(first.here.end) and passage.is_break(second.here.start)):
        return False
    whole_sentences = first.view.is_break(first.there.end) and second.view.is_break(second.there.start)
    return (whole_sentences or "\n" in passage.before(second.here.start)) and not goes_on(first, second, passage)


def _in_passage(span: Span, piece: Piece, passage: View) -> Span | None:
    there = piece.view.positions(span)
    if there.start == there.end or not there.overlaps(piece.there):
        return None
    return passage.span(there.within(piece.there).shifted(piece.here.start))
