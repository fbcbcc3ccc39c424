"""Changes since a baseline, as a signal on the chunks that they lie in."""

from collections import defaultdict
from collections.abc import Sequence

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.changes.compare import compare
from trustworthy_rag.audit.evidence import FoundChange
from trustworthy_rag.models.judge import Judge
from trustworthy_rag.signals import CHANGED_MEANING, signal_title
from trustworthy_rag.signals.signal import Sign, Signal, strongest
from trustworthy_rag.text.document import Chunk, Document, numbers_by_document


def find_changes(
    baseline: Sequence[Document], documents: Sequence[Document], chunks: Sequence[Chunk], judge: Judge
) -> tuple[FoundChange, ...]:
    """`chunks` are all those of `documents`."""
    return in_chunks(compare(baseline, documents, judge), chunks)


def in_chunks(changes: Sequence[Change], chunks: Sequence[Chunk]) -> tuple[FoundChange, ...]:
    """The gravest first."""
    of_document, found = numbers_by_document(chunks), []
    for change in changes:
        inside: list[int] = []
        if (span := change.span) is not None and (its := of_document[change.document]):
            inside = [index for index in its if chunks[index].span.overlaps(span)]
            # Removed text has no chunk of its own, and is shown on the one before it.
            inside = inside or [max((i for i in its if chunks[i].start <= span.start), default=its[0])]
        found.append(FoundChange(change, tuple(inside)))
    return tuple(sorted(found, key=lambda one: -one.change.severity))


def change_signal(changes: Sequence[FoundChange], chunks: Sequence[Chunk]) -> Signal:
    """It scores any of those chunks."""
    signs: defaultdict[tuple[str, int], list[Sign]] = defaultdict(list)
    for found in changes:
        for chunk in (chunks[index] for index in found.chunks):
            spans = tuple(span.within(chunk.span) for span in found.change.marked if span.overlaps(chunk.span))
            signs[chunk.document, chunk.start].append(Sign(found.change.severity, found.change.reason, spans))
    return Signal(
        CHANGED_MEANING,
        signal_title(CHANGED_MEANING),
        "It is as it was in the baseline.",
        "corpus",
        lambda passages: [signs.get((chunk.document, chunk.start), []) for chunk in passages.chunks],
        pool=strongest,
        any_language=True,
    )
