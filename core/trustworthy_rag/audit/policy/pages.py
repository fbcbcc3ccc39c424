"""Known texts, and where a passage's pieces stand in them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from trustworthy_rag.audit.decisions.anchoring import unwritten_in
from trustworthy_rag.audit.evidence import Audit, AuditedDocument
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.labels import spelled_out
from trustworthy_rag.text.letters import View, exact, letters_of, rendered, views_of
from trustworthy_rag.text.shared_runs import Run, RunIndex

_STEP = 8
_SHORTEST = 3 * _STEP - 1  # letters: about five words
_MOST_PLACES = 20  # of a text that many pages repeat
_BY_CHANCE = 12  # letters by which a run may overshoot, as two sentences often begin alike


@dataclass(frozen=True, eq=False)
class Page:
    document: str
    file: str
    text: str
    unwritten: frozenset[str] = frozenset()  # where its links lead, and how any of it is hidden
    chunks: Sequence[tuple[int, Span]] = ()  # each one's number in the audit, and its place
    fields: Sequence[str] = ()  # the names and values of its metadata
    views: tuple[View, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "views", views_of(self.text))

    def under(self, span: Span) -> Sequence[tuple[int, Span]]:
        first = bisect_right(self.chunks, span.start, key=lambda one: one[1].end)
        return self.chunks[first : bisect_left(self.chunks, span.end, key=lambda one: one[1].start)]

    @lazy
    def exact(self) -> str:
        return exact(self.text)

    @lazy
    def shown(self) -> str:
        return rendered(self.text)

    @lazy
    def names(self) -> frozenset[str]:
        """The letters of what a loader may put before its text: its path, its metadata, a heading or another line."""
        parts = self.file.split("/")
        lines = (line for view in self.views for line in view.text.split("\n"))
        named = (self.document, self.file, *parts, parts[-1].rpartition(".")[0], *self.fields, *lines)
        return frozenset(map(letters_of, (*named, *map(spelled_out, self.fields))))


@dataclass(frozen=True)
class Piece:
    """Letters of a passage that a page has too."""

    page: Page
    view: View  # of the page
    there: Span
    here: Span
    telling: bool = True  # that the passage is from this page: no other repeats it, and its source is no other file

    @property
    def span(self) -> Span:
        """In the page's text."""
        return self.view.span(self.there)

    def cut(self, here: Span) -> "Piece":
        return replace(self, here=here, there=here.shifted(self.there.start - self.here.start))


class Pages:
    def __init__(self, pages: Iterable[Page]) -> None:
        self.all = list(pages)
        self.by_document = {page.document: page for page in self.all}
        self._views = [(page, view) for page in self.all for view in page.views]
        self._index = RunIndex([view.letters for _, view in self._views], _STEP)

    def places(self, passage: View) -> list[Piece]:
        """Where all of it stands."""
        return list(map(self._piece, self._index.places(passage.letters)))

    def runs(self, passage: View) -> list[Piece]:
        return list(map(self._piece, self._index.runs(passage.letters, _MOST_PLACES)))

    def pieces(self, passage: View) -> list[list[Piece]]:
        """Its longest runs, in order and with no overlap. Each is given with all the places where it stands."""
        runs = sorted(self._index.runs(passage.letters, _MOST_PLACES), key=lambda run: (-_size(run.here), run.here))
        taken: dict[Span, list[Run]] = {}
        free = bytearray(b"\1") * len(passage.letters)
        for here, its in groupby(runs, lambda run: run.here):
            if free.count(1, *here) >= _SHORTEST - _STEP:
                taken[here], free[here.start : here.end] = list(its), bytes(_size(here))
        spans, found, done = sorted(taken), [], 0
        for here, following in zip(spans, [*spans[1:], None], strict=False):
            end = following.start if following and _begins_within(following, here, passage) else here.end
            if max(here.start, done) < end:
                kept = _between_breaks(Span(max(here.start, done), end), passage)
                found.append([self._piece(run).cut(kept) for run in taken[here]])
                done = kept.end
        return found

    def _piece(self, run: Run) -> Piece:
        return Piece(*self._views[run.text], run.there, run.here)


def _size(span: Span) -> int:
    return span.end - span.start


def _begins_within(following: Span, here: Span, passage: View) -> bool:
    return following.start < here.end and passage.is_break(following.start) and not passage.is_break(here.end)


def _between_breaks(here: Span, passage: View) -> Span:
    """Without the few letters by which it runs into a neighbouring sentence, or else into a word."""

    def first_border(positions: range) -> int:
        return next(chain(filter(passage.is_break, positions), filter(passage.before, positions), positions))

    start = first_border(range(here.start, min(here.start + _BY_CHANCE, here.end)))
    return Span(start, first_border(range(here.end, max(here.end - _BY_CHANCE, start), -1)))


def audited_pages(audit: Audit) -> Iterator[Page]:
    """Each document, put together from its chunks at its own offsets."""
    corpus, files = audit.corpus, audit.index["file"].tolist()
    documents = {one.id: one for one in audit.overview.documents}
    for name, span in corpus.documents.items():
        chunks = {number: corpus.chunks[number] for number in corpus.under(span)}
        places = [(number, Span(one.start, one.start + len(one.text))) for number, one in chunks.items()]
        unwritten = frozenset(unwritten_in(corpus, chunks))
        yield Page(
            name, files[min(chunks)], corpus.as_written(name, "\n"), unwritten, places, _fields(documents.get(name))
        )


def _fields(document: AuditedDocument | None) -> tuple[str, ...]:
    return (*document.metadata, *document.metadata.values()) if document else ()
