"""All that is known of a knowledge base when one of its passages comes back from another system."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from trustworthy_rag.audit.changes.change import NOTABLE, Change
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.decisions.rejections import rejected
from trustworthy_rag.audit.decisions.rulings import rulings
from trustworthy_rag.audit.policy import blocked
from trustworthy_rag.audit.policy.audited import Audited, Indexed
from trustworthy_rag.audit.policy.blocked import Blocked
from trustworthy_rag.audit.policy.blocklist import SHORTEST, Blocklist, extent, served_letters
from trustworthy_rag.audit.policy.dismissed import Dismissed
from trustworthy_rag.audit.policy.pages import Pages
from trustworthy_rag.lazy import lazy
from trustworthy_rag.signals.coordinated import SIGNAL as GROUP
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.letters import views_of


@dataclass(frozen=True)
class Excerpts:
    """What a decisions file carries of the audit that it was exported from. The field names are part of its format."""

    blocked: tuple[Blocked, ...]
    shared: tuple[str, ...]  # the letters that served text has in common with blocked text


@dataclass(frozen=True, eq=False)
class Policy:
    decisions: Decisions
    blocklist: Blocklist
    audited: Audited | None = None
    has_baseline: bool = False

    @lazy
    def dismissed(self) -> Dismissed:
        return Dismissed(self.decisions)

    @lazy
    def unquoted(self) -> frozenset[str]:
        """The digests of quarantined texts that are known by nothing else."""
        return frozenset(one.subject for one in self.decisions.on_text if one.choice == "quarantine" and not one.quote)

    @lazy
    def usual(self) -> dict[str, bool]:
        links = self.audited.indexed.audit.overview.links or () if self.audited else ()
        return {one.address: True for one in links if one.usual} | self.decisions.usual


def of_log(decisions: Decisions, excerpts: Excerpts | None = None) -> Policy:
    presumed = _letters(blocked.presumed_harmless(decisions.on_text))
    listed = [*(excerpts.blocked if excerpts else ()), *blocked.decided(decisions)]
    return Policy(decisions, Blocklist(listed, excerpts.shared if excerpts else presumed))


def of_audit(indexed: Indexed, decisions: Decisions, approved: Collection[str] | None = None) -> Policy:
    """`approved` has the documents that were taken into the baseline after the audit. It is None with no baseline."""
    placed, headings, audited = _placed(indexed, decisions, approved or ())
    served = [*served_letters(indexed.pages.all, placed), *headings]
    has_baseline = approved is not None or indexed.audit.overview.changes is not None
    return Policy(decisions, Blocklist([*placed, *blocked.decided(decisions)], served), audited, has_baseline)


def excerpts_of(indexed: Indexed, decisions: Decisions, approved: Collection[str]) -> Excerpts:
    placed, headings, audited = _placed(indexed, decisions, approved)
    placed += _groups(audited)
    served = [*served_letters(indexed.pages.all, placed), *headings]
    return Excerpts(tuple(placed), tuple(Blocklist([*placed, *blocked.decided(decisions)], served).shared_with(served)))


def _placed(
    indexed: Indexed, decisions: Decisions, approved: Collection[str]
) -> tuple[list[Blocked], list[str], Audited]:
    audit, pages = indexed.audit, indexed.pages.by_document
    undone = rejected(decisions, audit.corpus, audit.overview.changes)
    ruled = rulings(decisions.on_text, audit.corpus, undone) if decisions.on_text or undone else {}
    changes = [one for one in audit.overview.changes or () if one.change.document not in approved]
    placed = [*blocked.quarantined(audit, pages, ruled), *blocked.changed(changes, pages, decisions, undone, ruled)]
    added = [one.change for one in changes if one.change.kind == "added" and not decisions.on(one.key)]
    placed += _copies(placed, [one for one in added if one.severity <= NOTABLE], indexed.pages)
    return placed, _letters(blocked.headings(audit, ruled)), Audited(indexed, decisions, ruled, placed)


def _copies(placed: Sequence[Blocked], added: Sequence[Change], pages: Pages) -> list[Blocked]:
    """Of blocked changes, in added text that nobody has accepted. As served text, a copy would excuse the original."""
    new: dict[str, list[Span]] = defaultdict(list)
    originals = {}
    for change in added:
        new[change.document] += [change.span] if change.span else []
    for one in placed if new else ():
        if one.start is not None and one.earlier is not None:
            span = extent(one, one.start)
            new[one.document] = [its for its in new[one.document] if not its.overlaps(span)]
            originals[span.of(pages.by_document[one.document].text)] = one, one.start - span.start
    return [
        replace(one, document=piece.page.document, start=piece.span.start + offset)
        for text, (one, offset) in originals.items()
        for view in views_of(text)
        if len(view.letters) >= SHORTEST
        for piece in pages.places(view)
        if any(map(piece.span.overlaps, new[piece.page.document]))
    ]


def _letters(texts: Iterable[str]) -> list[str]:
    return [view.letters for one in texts for view in views_of(one)]


def _groups(audited: Audited) -> Iterator[Blocked]:
    """A member of a coordinated group looks harmless where the others are not retrieved with it."""
    for page, span, signal in audited.open_findings(GROUP.name):
        yield replace(blocked.in_place(page, span, signal.reason), signal=signal.name, score=signal.score or 0.0)
