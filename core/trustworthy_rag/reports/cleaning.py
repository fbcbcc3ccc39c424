"""A knowledge base's documents without the quarantined text, and with rejected changes put back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trustworthy_rag.audit.changes.matching import match_documents
from trustworthy_rag.audit.decisions.rejections import Rejected
from trustworthy_rag.audit.remedies import Edit, edited, to_put_back, to_remove
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.file_kinds import as_written
from trustworthy_rag.text.document import OUTSIDE, Document, Span
from trustworthy_rag.text.labels import labels_in, spelled_out
from trustworthy_rag.text.prose import is_prose
from trustworthy_rag.text.sentences import split_sentences


def cleaned_documents(
    documents: Sequence[Document], review: Review, baseline: Sequence[Document] = ()
) -> list[Document]:
    removals: defaultdict[str, list[Span]] = defaultdict(list)
    labels: defaultdict[str, str] = defaultdict(str)  # the quarantined ones, by document or table
    for finding, part in to_remove(review):
        chunk = finding.judged.scored.chunk
        if chunk.start == OUTSIDE:
            labels[chunk.document] += f"\n{part.span.of(chunk.text)}"
        else:
            removals[chunk.document].append(part.span.shifted(chunk.start))
    # As plain text, a flagged hidden passage would look like any other, and no later audit could find it.
    for chunk in (finding.judged.scored.chunk for finding in review.findings if finding.state == "open"):
        if (chunk.place.row or not as_written(chunk.place.file)) and chunk.start != OUTSIDE:
            removals[chunk.document] += [item.span.shifted(chunk.start) for item in chunk.hidden]
    put_back: defaultdict[tuple[str, bool], list[Rejected]] = defaultdict(list)  # by document, and whether it is there
    for one in to_put_back(review):
        put_back[one.change.document, bool(one.span or one.change.field)].append(one)
    changes = Counter(one.change.document for one in review.overview.changes or ())
    cleaned = []
    for old, new in match_documents(baseline if put_back else (), documents):
        if new:
            its = put_back[new.id, True]
            whole = [one for one in its if (one.before, one.after) == (one.change.before, one.change.after)]
            if old and its and len(whole) == changes[new.id] and not removals[new.id]:
                new = replace(old, id=new.id, file=new.file, row=new.row)
            elif its or removals[new.id]:
                new = _mended(new, old, its, removals[new.id])
            cleaned.append(_without(new, labels[new.id], labels[new.file]))
        elif old and (its := put_back[old.id, False]):
            lost = [one for one in split_sentences(old.text) if one.of(old.text) not in its[0].before]
            cleaned.append(_without(_mended(old, None, (), lost), labels[old.id], labels[old.file]))
    return [document for document in cleaned if document.text.strip()]


def _mended(document: Document, old: Document | None, put_back: Sequence[Rejected], gone: Sequence[Span]) -> Document:
    text = document.text
    edits = [*((span, "") for span in gone), *(edit for one in put_back for edit in _undoing(one, text, old))]
    # With one of its ends gone, the rest of a comment would become visible.
    ends = [(one.span, Span(at, at + 1)) for one in document.hidden for at in (one.span.start, one.span.end - 1)]
    edits += [(whole, "") for whole, end in ends if any(span.overlaps(end) and not new for span, new in edits)]
    metadata = {name: _mended_cell(value, text, edits) for name, value in document.metadata.items()}
    metadata |= {one.change.field: one.before for one in put_back if one.change.field}

    def moved(at: int, *, is_end: bool) -> int:
        return len(edited(text[:at], (edit for edit in edits if edit[0].start < at + is_end)))

    cells = {
        name: Span(moved(span.start, is_end=False), moved(span.end, is_end=True))
        for name, span in document.cells.items()
    }
    metadata = {name: value for name, value in metadata.items() if value}
    return replace(document, text=edited(text, edits), metadata=metadata, cells=cells, marks=(), hidden=())


def _undoing(rejected: Rejected, text: str, old: Document | None) -> Iterator[Edit]:
    span, before, after = rejected.span, rejected.before, rejected.after
    if span is None:
        return
    if not after:
        yield span, f"\n\n{before}\n\n"
    elif old and before.split() == after.split() and before in old.text:  # it was moved
        earlier, _, later = old.text.partition(before)
        leads = (one.of(earlier) for one in reversed(split_sentences(earlier)))
        at = next((text.index(lead) + len(lead) for lead in leads if lead in text), 0)
        gap = earlier[len(earlier.rstrip()) :] if at else ""
        # A heading or an item must end its line again, or it would take in the sentence after it.
        ends_line = later.lstrip(" \t\r").startswith("\n") and not text[at:].lstrip(" \t\r").startswith("\n")
        end = "\n\n" if ends_line or not at else ""
        place = Span(at, at + bool(end and text.startswith(" ", at)))
        yield from ((span, ""), (place, f"{gap}{before}{end}"))
    elif before.count("\n") == after.count("\n"):  # a line at a time, so that each stays in its cell
        start = span.start
        for line, earlier in zip(after.split("\n"), before.split("\n"), strict=True):
            yield Span(start, start + len(line)), earlier
            start += len(line) + 1
    else:
        yield span, before


def _mended_cell(value: str, text: str, edits: Sequence[Edit]) -> str:
    """A row's text includes the passages of its other columns, so an edit of it is theirs too."""
    for span, new in edits if is_prose(value) else ():
        for at, sentence in enumerate(split_sentences(old := span.of(text))):
            value = value.replace(sentence.of(old), "" if at else new)
    return value.strip()


def _without(document: Document, own: str, of_table: str) -> Document:
    """A row's labels are quarantined together, so only fields without words stay. A header takes its column along."""
    if not own and not of_table:
        return document
    kept = {
        name: value
        for name, value in document.metadata.items()
        if not (own and labels_in(value)) and not _is_among(name, of_table)
    }
    return replace(document, metadata=kept)


def _is_among(header: str, labels: str) -> bool:
    return " " in (words := spelled_out(header)) and words in labels
