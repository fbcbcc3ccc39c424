"""Pages in conflict of which one is a stale or altered copy of the other."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel

from trustworthy_rag.audit.changes.alignment import align
from trustworthy_rag.audit.changes.version import Version
from trustworthy_rag.audit.evidence import FoundCopy
from trustworthy_rag.evidence.chunks import Conflict
from trustworthy_rag.text.document import Chunk, Document, finder, numbers_by_document
from trustworthy_rag.text.words import content_set, words

# Set by judgement: a few values in a short page leave 0.9, and a page of two sentences is no evidence of copying.
_SHARED_WORDS = 0.85
_FEWEST_WORDS = 30


def find_copies(
    conflicts: Sequence[Conflict], documents: Sequence[Document], chunks: Sequence[Chunk]
) -> Iterator[FoundCopy]:
    named, numbers = finder(documents), numbers_by_document(chunks)
    in_order = (sorted((one.first.chunk, one.second.chunk)) for one in conflicts)
    for left, right in dict.fromkeys((chunks[first].document, chunks[second].document) for first, second in in_order):
        page, other_page = named(left), named(right)
        if left == right or not (page and other_page and _is_copy(page, other_page)):
            continue
        one, other = Version(page), Version(other_page)
        edits = [(one.excerpt(edit.old), other.excerpt(edit.new)) for edit in align(one, other) if not edit.moved]
        in_left, in_right = (
            tuple(at for at in numbers[name] if any(its.text and chunks[at].span.overlaps(its.span) for its in side))
            for name, side in ((left, [edit[0] for edit in edits]), (right, [edit[1] for edit in edits]))
        )
        yield FoundCopy((left, right), tuple((old.text, new.text) for old, new in edits), (in_left, in_right))


def _is_copy(one: Document, other: Document) -> bool:
    """Two pages from one template each have a word of their own in the title. A copy's title at most gains some."""
    title, other_title = (content_set(page.metadata.get("title", "")) for page in (one, other))
    if title - other_title and other_title - title:
        return False
    first, second = words(one.text), words(other.text)
    return len(first) >= _FEWEST_WORDS and Indel.normalized_similarity(first, second, score_cutoff=_SHARED_WORDS) > 0
