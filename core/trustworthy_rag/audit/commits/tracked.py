"""One file's history. Its committed versions are parsed as it was, so that nobody is named for text that they lack."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz import fuzz

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.changes.matching import match_documents
from trustworthy_rag.audit.commits.commit import LastCommit, Of
from trustworthy_rag.audit.commits.lines import Lines, same_lines
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.git.repository import Edit, Repository
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.document import Document, Span

UNCOMMITTED, UNTRACKED, SHALLOW, UNKNOWN = (
    LastCommit("uncommitted"),
    LastCommit("untracked"),
    LastCommit("shallow"),
    LastCommit("unknown"),
)
_MOST_VERSIONS = 100  # that are searched for a removal
_NEARLY, _LONGEST_NEARLY = 85, 1_000  # a sentence that was edited is still there, if this many percent of it are


@dataclass
class TrackedFile:
    repository: Repository
    head: str
    path: str  # in the repository: its own, or that of the archive or message that holds it
    file: str  # in the knowledge base
    documents: Sequence[Document]  # as they were audited
    parse: Callable[[str], Sequence[Document]]  # a blob of that path

    @property
    def is_known(self) -> bool:
        return bool(self._blob or self._edits)

    def of_text(self, document: Document, spans: Sequence[Span]) -> LastCommit:
        if not (twin := self._twins.get(document.id)):
            return self._not_there()
        lines: list[set[int]] = []
        for span in spans:
            there = same_lines(span, document.text, twin.text)
            if not there or (_markup(document, span) != _markup(twin, there) and self._is_edited):
                return self._not_there()
            first, last = (twin.place_at(at).line for at in (there.start, max(there.start, there.end - 1)))
            lines.append(self._holding(_whole_words(there, twin.text), first, last))
        return self._of_lines(lines)

    def of_metadata(self, document: Document | None, quotes: Sequence[str]) -> LastCommit:
        """With no document, they are a whole table's, which its first row carries."""
        holder = document or self.documents[0]
        twin = self._twins.get(holder.id)
        if not twin or (not _metadata(holder) <= _metadata(twin) and self._is_edited):
            return self._not_there()
        line = twin.place_at(0).line
        first, last = (line, line) if document and twin.row else (line and 1, None)
        return self._of_lines([self._holding(quote, first, last) for quote in quotes])

    def of_change(self, change: Change, document: Document) -> LastCommit:
        """`document` is the baseline's, if it is gone."""
        if not change.after:
            return self._removal(change, document)
        if not change.span:
            return self.of_metadata(document, [change.after])
        if change.before.split() == change.after.split():  # it was moved or hidden, perhaps by an edit to other lines
            return self._not_there() if not self._blob or self._is_edited else self._named(self._last_change, "file")
        written = self.of_text(document, [change.span])
        if not written.commit or len(change.after.split()) >= len(change.before.split()):
            return written
        removed = self._removal(change, document)  # a line that is taken out leaves no mark on those around it
        if not removed.commit:
            return removed if removed == UNCOMMITTED else written
        latest = self.repository.latest(frozenset([written.commit, removed.commit]))
        return written if latest == written.commit else removed

    def _removal(self, change: Change, document: Document) -> LastCommit:
        amount = _amount_of(change, document)
        if amount(self._parsed(self._blob)) > amount(self.documents) or (self.documents and not self._blob):
            return self._not_there()
        for edit in self._edits:
            if amount(self._parsed(edit.before)) > amount(self._parsed(edit.after)):
                return self._named(edit.commit, "removal")
        return SHALLOW if self.repository.cut_at else UNKNOWN if self.is_known else UNTRACKED

    def _holding(self, quote: str, first: int | None, last: int | None) -> set[int]:
        if not first or Path(self.path).name != Path(self.file).name:  # it has no lines, or none that git counts
            return set()
        # A row or an HTML element goes on until the next one starts.
        following = self._starts[bisect_right(self._starts, last) :][:1] if last else []
        return self._lines.holding(quote, first, following[0] if following else None)

    def _of_lines(self, lines: Sequence[set[int]]) -> LastCommit:
        if not lines or not all(lines) or not (numbers := set().union(*lines)) <= self._blamed.keys():
            return self._named(self._last_change, "file")
        return self._named(self.repository.latest(frozenset(self._blamed[number] for number in numbers)), "lines")

    def _named(self, commit: str, of: Of) -> LastCommit:
        """A shallow clone's first commit seems to have written everything."""
        if commit in self.repository.cut_at:
            return SHALLOW
        return LastCommit("committed", of, commit, *self.repository.signature(commit))

    def _not_there(self) -> LastCommit:
        """Why the committed version does not have it."""
        if not self._blob:
            return UNTRACKED
        is_legible = self.parse(self._blob) or not self._data.strip()  # a filter may have encrypted it
        return UNCOMMITTED if self._is_edited and is_legible else UNKNOWN

    def _parsed(self, blob: str | None) -> Sequence[Document]:
        return [one for one in self.parse(blob) if f"/{self.file}".endswith(f"/{one.file}")] if blob else ()

    @lazy
    def _blob(self) -> str | None:
        return entry.id if (entry := self.repository.tree(self.head).get(self.path)) else None

    @lazy
    def _data(self) -> bytes:
        return next(self.repository.contents([self._blob])) if self._blob else b""

    @lazy
    def _is_edited(self) -> bool:
        file = Path(self.repository.root, self.path)
        return not file.is_file() or limits.file_bytes(file).splitlines() != self._data.splitlines()

    @lazy
    def _twins(self) -> dict[str, Document]:
        """Each document as it was last committed."""
        pairs = match_documents(self._parsed(self._blob), self.documents)
        return {now.id: then for then, now in pairs if then and now}

    @lazy
    def _starts(self) -> list[int]:
        return sorted({mark.line for one in self._parsed(self._blob) for mark in one.marks if mark.line})

    @lazy
    def _lines(self) -> Lines:
        return Lines(self._data)

    @lazy
    def _blamed(self) -> dict[int, str]:
        """Empty where git holds only a pointer to the file."""
        is_stored = self.repository.sizes([self._blob or ""]) == [len(self._data)]
        return self.repository.blame(self.head, self.path) if is_stored else {}

    @lazy
    def _last_change(self) -> str:
        return self.repository.last_change(self.head, self.path)

    @lazy
    def _edits(self) -> list[Edit]:
        return self.repository.edits(self.head, self.path, _MOST_VERSIONS)


def _amount_of(change: Change, document: Document) -> Callable[[Sequence[Document]], int]:
    """How much of the removed text a version of the file has. An edit lowers it once, and the removal again."""
    wanted = " ".join(change.before.split())
    is_named = document.row is None or document.own_id is not None

    def amount(version: Sequence[Document]) -> int:
        its = [one for one in version if one.own_id == document.own_id]
        if change.field:
            return sum(bool(one.metadata.get(change.field)) for one in its if is_named or one.text == document.text)
        if is_named and not change.span:
            return len(its)
        text = " ".join(word for one in its for word in one.text.split())
        comparable = len(wanted) <= min(_LONGEST_NEARLY, len(text))
        return text.count(wanted) + bool(comparable and fuzz.partial_ratio(wanted, text, score_cutoff=_NEARLY))

    return amount


def _markup(document: Document, span: Span) -> set[str]:
    """What the text itself does not show."""
    targets = {one.target for one in document.links if one.span.overlaps(span)}
    return targets | {one.how for one in document.hidden if one.span.overlaps(span)}


def _metadata(document: Document) -> set[str]:
    return {*document.metadata.values(), *(label.text for label in document.labels)}


def _whole_words(span: Span, text: str) -> str:
    start, end = span
    while start > 0 and text[start - 1].isalnum():
        start -= 1
    while end < len(text) and text[end].isalnum():
        end += 1
    return text[start:end]
