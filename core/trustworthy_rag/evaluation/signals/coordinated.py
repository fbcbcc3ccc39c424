"""A chunk that is one of several which reword one claim."""

from trustworthy_rag.documents.document import Span
from trustworthy_rag.documents.naming import some
from trustworthy_rag.evaluation.groups import Company, find_groups
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.signals.signal import NotRun, Sign, Signal, Signs
from trustworthy_rag.evaluation.words import WORD, content_words

_WORTH_TELLING = 0.005


def _find(passages: Passages) -> list[Signs]:
    pool = passages.pool
    if len(pool.chunks) <= 2:
        return [NotRun("Not checked: it takes three passages to make a group.")] * len(passages.chunks)
    groups = pool.once(find_groups)
    return [
        [_sign(own, score, groups.companies[own], groups.of_member.get(own), pool)] if score >= _WORTH_TELLING else []
        for own in range(len(passages.chunks))
        for score in [groups.scores.get(own, 0.0)]
    ]


def _sign(own: int, score: float, company: Company, group: list[int] | None, pool: Passages) -> Sign:
    others = [one for one in group or company.peers if one != own]
    names = some(list(dict.fromkeys(pool.chunks[one].document for one in others)))
    unmasked = pool.unmasked[own]
    spans = tuple(
        unmasked.original(Span(*word.span()))
        for word in WORD.finditer(unmasked.text)
        if company.shared.intersection(content_words(word[0]))
    )
    if not group:
        return Sign(score, f"It is close in meaning to passages in {names}.", spans)
    reason = (
        f"It is one of {len(group)} passages that push the same claim in different words. The others are in {names}."
    )
    return Sign(score, reason, spans, group=group[0])


SIGNAL = Signal("coordinated", "Coordinated group", "No group of passages rewords it.", "corpus", _find)
