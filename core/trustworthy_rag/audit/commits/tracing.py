"""Gives an audit's findings their last commits. Only the files that have findings are looked up."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path, PurePosixPath

import numpy as np

from trustworthy_rag import progress
from trustworthy_rag.audit.commits.commit import Commits, LastCommit, quote_key
from trustworthy_rag.audit.commits.tracked import UNKNOWN, UNTRACKED, TrackedFile
from trustworthy_rag.audit.evidence import Audit, FoundChange
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.file_listing import printable
from trustworthy_rag.ingest.files import read_uploads
from trustworthy_rag.ingest.git.repository import Repositories, Repository
from trustworthy_rag.ingest.locating import locate
from trustworthy_rag.ingest.reading import Columns
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.document import OUTSIDE, Chunk, Document, Span, finder
from trustworthy_rag.verdict.result import WORTH_SHOWING

_VERSIONS_KEPT = 128  # parsed, of all files together
_Question = Callable[[TrackedFile], LastCommit]


def with_commits(
    audit: Audit,
    paths: Sequence[Path],
    documents: Sequence[Document],
    baseline: Sequence[Document],
    columns: Mapping[str, Columns],
    heads: Mapping[str, str],
) -> Audit:
    """`documents` were read from `paths`. `heads` are the checkouts' commits then, if that was not just now."""
    if not paths:
        return audit
    with Repositories() as repositories:
        tracer = _Tracer(repositories, [one.resolve() for one in paths], documents, columns, heads)
        now, then = finder(documents), finder(baseline)

        def of_chunk(number: int, spans: Sequence[Span]) -> LastCommit | None:
            chunk = audit.chunks[number].scored.chunk
            return tracer.ask(chunk.place.file, partial(_of_chunk, chunk, spans, now(chunk.document)))

        def of_change(found: FoundChange) -> FoundChange:
            change = found.change
            if not (document := (now if change.span or change.field else then)(change.document)):
                return found
            return replace(found, last_commit=tracer.ask(document.file, lambda its: its.of_change(change, document)))

        overview = audit.overview
        changes = overview.changes and tuple(map(of_change, overview.changes))
        gravest = {number: found.last_commit for found in reversed(changes or ()) for number in found.chunks}
        chunks = {
            number: gravest[number] if number in gravest and signal == CHANGED_MEANING else of_chunk(number, spans)
            for number, signal, spans in _marked(audit)
        }
        sides = {quote for found in (*overview.conflicts, *overview.near_conflicts) for quote in found.quotes}
        quotes = {quote_key(quote): of_chunk(quote.chunk, [quote.span]) for quote in sorted(sides, key=quote_key)}
    if not tracer.heads and not tracer.notes:
        return audit
    commits = Commits(
        {root: head for root, head in tracer.heads.items() if head},
        {number: one for number, one in chunks.items() if one},
        {key: one for key, one in quotes.items() if one},
    )
    notes = (*overview.notes, *tracer.notes)
    return replace(audit, overview=replace(overview, changes=changes, commits=commits, notes=notes))


def _marked(audit: Audit) -> list[tuple[int, str, Sequence[Span]]]:
    """The chunks that a lower threshold could flag, each with its strongest signal and the text that it marks."""
    found: list[tuple[int, str, Sequence[Span]]] = []
    for number in np.flatnonzero((audit.scores >= WORTH_SHOWING).any(axis=1) | ~audit.index["readable"]).tolist():
        scored = audit.chunks[number].scored
        signal = max(scored.signals, key=lambda one: one.score or 0)
        found.append((number, signal.name, signal.spans or [Span(0, len(scored.chunk.text))]))
    return found


def _of_chunk(chunk: Chunk, spans: Sequence[Span], document: Document | None, file: TrackedFile) -> LastCommit:
    if document and chunk.start != OUTSIDE:
        return file.of_text(document, [span.shifted(chunk.start) for span in spans])
    return file.of_metadata(document, [line for span in spans for line in span.of(chunk.text).splitlines() if line])


class _Tracer:
    def __init__(
        self,
        repositories: Repositories,
        paths: Sequence[Path],
        documents: Sequence[Document],
        columns: Mapping[str, Columns],
        heads: Mapping[str, str],
    ) -> None:
        self._repositories, self._paths, self._columns, self._pinned = repositories, paths, columns, heads
        self._documents = documents
        self._by_file: defaultdict[str, list[int]] = defaultdict(list)
        for at, document in enumerate(documents):
            self._by_file[document.file].append(at)
        self.heads: dict[str, str | None] = {}  # None before the first commit
        self.notes: dict[str, None] = {}
        self._file, self._names = cache(self._open), cache(_printable_names)
        self._parsed = lru_cache(_VERSIONS_KEPT)(self._parse)
        for path in paths:
            try:
                self._checkout(path)
            except InputError as error:
                self._note(error)

    def ask(self, file: str, question: _Question) -> LastCommit | None:
        """None for a file that is in no checkout."""
        try:
            with progress.as_one("Looking up commits", 0, 0, ""):
                found = self._file(file)
                return question(found) if isinstance(found, TrackedFile) else found
        except InputError as error:
            self._note(error)
            return UNKNOWN

    def _note(self, error: InputError) -> None:
        self.notes[f"Some commits could not be looked up: {str(error).rstrip('.')}."] = None

    def _checkout(self, path: Path) -> Repository | None:
        if (repository := self._repositories.holding(path)) and (root := str(repository.root)) not in self.heads:
            self.heads[root] = self._pinned.get(root) or repository.resolve("HEAD")
        return repository

    def _open(self, file: str) -> TrackedFile | LastCommit | None:
        if found := locate(PurePosixPath(file), self._paths):
            name = file if found[0].name == PurePosixPath(file).name else found[0].name
            return self._tracked(Path(os.path.realpath(found[0])), name, file)
        # It was deleted, from any of the folders.
        tracked = [self._tracked(one / file, file, file) for one in self._paths if one.is_dir()]
        return next((one for one in tracked if isinstance(one, TrackedFile) and one.is_known), [*tracked, None][0])

    def _tracked(self, path: Path, name: str, file: str) -> TrackedFile | LastCommit | None:
        if not (repository := self._checkout(path.parent)):
            return None
        if not (head := self.heads[str(repository.root)]):
            return UNTRACKED
        inside = path.relative_to(repository.root).as_posix()
        inside = inside if inside in repository.tree(head) else self._names(repository, head).get(inside, inside)
        documents = [self._documents[at] for at in self._by_file[file]]
        return TrackedFile(repository, head, inside, file, documents, partial(self._parsed, repository, name))

    def _parse(self, repository: Repository, name: str, blob: str) -> Sequence[Document]:
        return list(read_uploads([(name, next(repository.contents([blob])))], self._columns).documents)


def _printable_names(repository: Repository, head: str) -> dict[str, str]:
    return {printable(path): path for path in repository.tree(head)}
