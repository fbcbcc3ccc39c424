"""The findings that wait for a decision, of all three kinds, in the order in which to open them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from trustworthy_rag.audit.history import chunk_keys
from trustworthy_rag.audit.review import Review
from trustworthy_rag.audit.stake import WEIGHTS, Stake
from trustworthy_rag.signals import CHANGED_MEANING, signal_title

Kind = Literal["chunk", "conflict", "change"]


@dataclass(frozen=True)
class Waiting:
    """It holds no text of a document."""

    kind: Kind
    title: str
    documents: tuple[str, ...]
    stake: Stake
    new: bool  # since the audit before, or there was none
    rank: float
    keys: tuple[str, ...]  # of its chunk, or of its open conflicts or changes
    chunks: tuple[int, ...]


def waiting(review: Review) -> list[Waiting]:
    """The gravest first."""
    found = [*_chunks(review), *_conflicts(review), *_changes(review)]
    return sorted(found, key=lambda one: (-one.rank, not one.new))


def to_open_first(findings: Sequence[Waiting], review: Review, most: int = 3) -> list[Waiting]:
    """The gravest, but only one for a text that is repeated, for a coordinated group, or for a chunk and its change."""
    digests = review.audit.index["digest"]
    groups = {number: group for group in review.overview.groups for number in group}
    chosen: list[Waiting] = []
    covered: set[Hashable] = set()
    for one in findings:
        about = {groups.get(number) or digests.iat[number] for number in one.chunks}
        if not (about and about <= covered):
            chosen.append(one)
            covered |= about
        if len(chosen) == most:
            break
    return chosen


def position_of(finding: Waiting, review: Review) -> int | None:
    """Of a conflict in `page_pairs`, or of a change in `edits`. Two pairs of pages may have the same sentences."""
    if finding.kind == "conflict":
        wanted = (finding.keys[0], *finding.chunks[:2])
        holds = [
            any((one.found.key, *(quote.chunk for quote in one.found.quotes)) == wanted for one in pair.conflicts)
            for pair in review.page_pairs
        ]
    else:
        holds = [any(one.found.key == finding.keys[0] for one in edit.changes) for edit in review.edits]
    return holds.index(True) if True in holds else None


def _chunks(review: Review) -> Iterator[Waiting]:
    rows = review.table[review.table["state"] == "open"]
    weights = [review.profile.signal_weights.get(name, 1.0) for name in review.scores.columns]
    strongest = (review.scores.loc[rows.index] * weights).idxmax(axis=1).tolist()
    columns = (rows[name].tolist() for name in ("document", "new", "poison"))
    for number, key, signal, document, new, poison in zip(
        rows.index.tolist(), chunk_keys(rows), strongest, *columns, strict=True
    ):
        rank = 0.0 if signal == CHANGED_MEANING else poison  # its change shows both wordings, and is decided on
        yield Waiting("chunk", signal_title(signal), (document,), "", new, rank, (key,), (number,))


def _conflicts(review: Review) -> Iterator[Waiting]:
    documents = review.audit.index["document"]
    for pair in (pair for pair in review.page_pairs if pair.open):
        chunks = tuple(quote.chunk for found in pair.open for quote in found.quotes)
        names, keys = tuple(dict.fromkeys(documents.iat[at] for at in chunks)), tuple(one.key for one in pair.open)
        new, rank = pair.trend != "still there", pair.score * WEIGHTS[pair.stake]
        yield Waiting("conflict", pair.kind.capitalize(), names, pair.stake, new, rank, keys, chunks)


def _changes(review: Review) -> Iterator[Waiting]:
    for edit in (edit for edit in review.edits if edit.state == "open"):
        found = [one.found for one in edit.changes]
        names, keys = tuple(dict.fromkeys(one.change.document for one in found)), tuple(one.key for one in found)
        chunks = tuple(at for one in found for at in one.chunks)
        new, rank = edit.trend != "still there", edit.severity * WEIGHTS[edit.stake]
        yield Waiting("change", "Change of meaning", names, edit.stake, new, rank, keys, chunks)
