"""Every outside address of a knowledge base, for the Links view."""

from collections import defaultdict
from collections.abc import Sequence

from trustworthy_rag.audit.evidence import FoundLink
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.fraud.directory import Directory, owner
from trustworthy_rag.fraud.page import in_turn
from trustworthy_rag.fraud.survey import Doubt, Survey
from trustworthy_rag.text.addresses import Address


def graded_doubts(surveyed: Survey, scores: Sequence[SignalScore] | None) -> list[tuple[Doubt, float]]:
    """Those that the fraud signal marks, each with the score of its chunk."""
    marked = (one for one in surveyed.doubts if scores and one.suspicion.reason in scores[one.chunk].reason)
    return [(one, scores[one.chunk].score or 0) for one in marked] if scores else []


def list_links(directory: Directory, graded: Sequence[tuple[Doubt, float]]) -> tuple[FoundLink, ...]:
    """The most suspicious first, then the new, then the rarest. The organisation's mailboxes count as its domain."""

    def listed_as(address: Address) -> str:
        return directory.own if owner(address) == directory.own else address.value

    uses: defaultdict[str, list[tuple[Address, int, str, str]]] = defaultdict(list)
    for page in in_turn(directory.pages):
        for before, one in zip([None, *page.addresses], page.addresses, strict=False):
            if before and before.value == one.value and one.span.start - before.span.end <= len("]("):
                continue  # a link whose text is its address
            shown = one.span.of(page.text) if one.written and not one.host else listed_as(one)
            uses[listed_as(one)].append((one, page.place(one.span)[0], page.name, " ".join(shown.split())))
    gravest = {
        listed_as(one.address): (score, one.suspicion.reason)
        for one, score in sorted(
            graded, key=lambda pair: (pair[1], pair[0].suspicion.severity, pair[0].suspicion.weight)
        )
    }
    links = []
    for value, its in uses.items():
        address, *_, shown = its[0]
        chunks = tuple(dict.fromkeys(number for _, number, _, _ in its))
        pages = tuple(dict.fromkeys(name for _, _, name, _ in its))
        kind = "domain" if value == directory.own else address.kind
        score, reason = gravest.get(value, (0.0, ""))
        standing = directory.is_usual(address), directory.is_new(value)
        links.append(FoundLink(kind, shown, len(its), pages, chunks, *standing, score, reason))
    return tuple(sorted(links, key=lambda one: (-one.score, not one.new, one.usual, len(one.pages), one.address)))
