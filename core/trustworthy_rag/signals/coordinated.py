"""A chunk that is one of several which reword one claim."""

from collections.abc import Sequence

from trustworthy_rag.conflicts.groups import Groups, find_groups
from trustworthy_rag.conflicts.target_answer import Sides, take_sides
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import NotRun, Sign, Signal, Signs
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import WORD, content_words

_DISSENTS = 0.3
_MOST_LISTED = 200  # each member lists the others, and a group may have 50,000


def _find(passages: Passages) -> list[Signs]:
    pool = passages.pool
    if len(pool.chunks) <= 2:
        return [NotRun("Not checked: it takes three passages to make a group.")] * len(passages.chunks)
    sides = pool.once(take_sides)
    return [_signs(own, pool.once(find_groups), sides, pool) for own in range(len(passages.chunks))]


def _signs(own: int, groups: Groups, sides: Sides, pool: Passages) -> list[Sign]:
    score = groups.scores.get(own, 0.0)
    if own in sides.dissenters:
        return [Sign(_DISSENTS, "It lies among passages that push one figure, and gives another.")]
    if own in sides.followers:
        leader, target = sides.followers[own]
        group = groups.of_member.get(leader, [leader])
        reason = f"It pushes the same answer as a group of passages in {_names(group, own, pool)}."
        return [Sign(groups.scores[leader], reason, _marked(own, target, pool), group=group[0])]
    if not score:
        return []
    company = groups.companies[own]
    spans = _marked(own, company.shared, pool)
    if own not in groups.of_member:
        return [Sign(score, f"It is close in meaning to passages in {_names(company.peers, own, pool)}.", spans)]
    group = groups.of_member[own]
    reason = f"It is one of {len(group)} passages that push the same claim in different words."
    return [Sign(score, f"{reason} The others are in {_names(group, own, pool)}.", spans, group=group[0])]


def _names(chunks: Sequence[int], own: int, pool: Passages) -> str:
    more = " and elsewhere" * (len(chunks) > _MOST_LISTED)
    return some(list(dict.fromkeys(pool.chunks[one].document for one in chunks[:_MOST_LISTED] if one != own))) + more


def _marked(own: int, stems: frozenset[str], pool: Passages) -> tuple[Span, ...]:
    unmasked = pool.unmasked[own]
    found = (word for word in WORD.finditer(unmasked.text) if stems.intersection(content_words(word[0])))
    return tuple(unmasked.original(Span(*word.span())) for word in found)


SIGNAL = Signal("coordinated", "Coordinated group", "No group of passages rewords it.", "corpus", _find)
