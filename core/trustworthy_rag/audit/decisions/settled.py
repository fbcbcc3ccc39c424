"""A decision on a conflict names two sentences. A later audit may quote others, or more or less of the same."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from trustworthy_rag.audit.corpus import unwrapped
from trustworthy_rag.audit.decisions.log import Decision, Decisions
from trustworthy_rag.audit.decisions.rulings import Ruling, rulings
from trustworthy_rag.audit.evidence import Audit, FoundConflict


@dataclass(frozen=True)
class _Side:
    identity: str
    sentence: str

    def overlaps(self, other: "_Side") -> bool:
        return self.identity == other.identity and (self.sentence in other.sentence or other.sentence in self.sentence)


def carried(decisions: Decisions, then: Audit, now: Audit, new: Sequence[FoundConflict]) -> Iterator[Decision]:
    """Copies of the decisions taken on `then`, for the `new` conflicts that they settle. Each stays in its batch."""
    listed, ruled = defaultdict(list), cache(lambda: rulings(decisions.on_text, now.corpus))
    for old in then.overview.conflicts:
        sides = _sides(old, then)
        listed[frozenset(one.identity for one in sides)].append((sides, decisions.on(old.key)))
    for found in new:
        sides = _sides(found, now)
        pages = frozenset(one.identity for one in sides)
        again = [made for old, made in listed[pages] if _is_quoted_again(old, sides)]
        # Two pages are one finding, but each conflict within a page is its own.
        earlier = again or [made for _, made in listed[pages] if len(pages) == 2]
        if not (decided := [one for one in earlier if one]) or len(decided) < len(earlier):
            continue
        if not all(_was_there(quote.chunk, then, now) for quote in found.quotes):
            continue
        if kept := [one for one in decided if one.choice == "one_side"]:
            decided = [one for one in kept if one.batch in _quarantining(found, ruled())]
        yield from (replace(one, subject=found.key) for one in decided[:1])


def _sides(found: FoundConflict, audit: Audit) -> list[_Side]:
    identities = (audit.index["identity"].iat[quote.chunk] for quote in found.quotes)
    return list(map(_Side, identities, map(unwrapped, found.sentences)))


def _is_quoted_again(old: Sequence[_Side], new: Sequence[_Side]) -> bool:
    return any(all(map(_Side.overlaps, old, turned)) for turned in (new, new[::-1]))


def _was_there(number: int, then: Audit, now: Audit) -> bool:
    """Nobody has decided on a passage that was added or edited since."""
    chunk, corpus = now.corpus.chunks[number], then.corpus
    pages = (corpus.documents[name].of(corpus.text) for name in corpus.documents_of.get(chunk.identity, ()))
    return any(unwrapped(chunk.text) in page for page in pages)


def _quarantining(found: FoundConflict, ruled: Mapping[int, Ruling]) -> set[str]:
    """The batches that withhold one of its sentences whole."""
    return {
        part.decision.batch
        for quote in found.quotes
        for part in (ruled[quote.chunk].quarantined if quote.chunk in ruled else ())
        if part.span.start <= quote.span.start and quote.span.end <= part.span.end
    }
