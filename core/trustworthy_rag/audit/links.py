"""Every outside address of a knowledge base, for the Links view."""

from collections import defaultdict

from trustworthy_rag.audit.evidence import FoundLink
from trustworthy_rag.fraud.directory import owner
from trustworthy_rag.fraud.survey import Doubt, Survey
from trustworthy_rag.text.addresses import Address


def list_links(surveyed: Survey) -> tuple[FoundLink, ...]:
    """The most suspicious first, then the new, then the rarest. The organisation's mailboxes count as its domain."""
    directory = surveyed.directory

    def listed_as(address: Address) -> str:
        return directory.own if owner(address) == directory.own else address.value

    uses: defaultdict[str, list[tuple[Address, int, str]]] = defaultdict(list)
    for page in directory.pages:
        for before, one in zip([None, *page.addresses], page.addresses, strict=False):
            if before and before.value == one.value and one.span.start - before.span.end <= len("]("):
                continue  # a link whose text is its address
            shown = one.span.of(page.text) if one.written and not one.host else listed_as(one)
            uses[listed_as(one)].append((one, page.place(one.span)[0], " ".join(shown.split())))
    gravest: dict[str, Doubt] = {
        listed_as(one.address): one
        for one in sorted(surveyed.doubts, key=lambda one: -one.severity)[::-1]
        if one.address
    }
    links = []
    for value, its in uses.items():
        (address, _, shown), doubt = its[0], gravest.get(value)
        chunks = tuple(dict.fromkeys(number for _, number, _ in its))
        pages = tuple(dict.fromkeys(directory.chunks[number].document for number in chunks))
        kind = "domain" if value == directory.own else address.kind
        score, reason = (doubt.severity, doubt.reason) if doubt else (0.0, "")
        standing = directory.is_usual(address), directory.is_new(value)
        links.append(FoundLink(kind, shown, len(its), pages, chunks, *standing, score, reason))
    return tuple(sorted(links, key=lambda one: (-one.score, not one.new, one.usual, len(one.pages), one.address)))
