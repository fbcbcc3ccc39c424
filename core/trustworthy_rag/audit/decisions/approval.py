"""What approving a knowledge base takes into its baseline."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.changes.matching import match_documents
from trustworthy_rag.audit.decisions.log import Decision, Decisions, signed
from trustworthy_rag.audit.decisions.rejections import rejected
from trustworthy_rag.audit.evidence import Audit, FoundChange
from trustworthy_rag.text.document import Document, spooled


class Approval:
    """A document with a rejected change keeps its approved version, so all of its changes stay as they are."""

    def __init__(self, audit: Audit, decisions: Decisions) -> None:
        changes = audit.overview.changes
        self._decisions = decisions
        self._held = {_subject(one.change) for one in rejected(decisions, audit.corpus, changes)}
        self._waiting = {one.key for one in changes or () if _subject(one.change) in self._held}
        self.held_back = sorted({name for name, _ in self._held})
        self.undecided: list[FoundChange] = [
            one for one in changes or () if one.key not in self._waiting and not decisions.on(one.key)
        ]

    def baseline(self, earlier: Sequence[Document], documents: Sequence[Document]) -> Sequence[Document]:
        if not self._held:
            return documents
        chosen = (
            old if ((new.id, False) if new else (old and old.id, True)) in self._held else new
            for old, new in match_documents(earlier, documents)
        )
        return spooled(one for one in chosen if one)

    def ended(self, who: str) -> list[Decision]:
        """An Accept holds for its baseline. Each of these joins the batch of the one that it ends."""
        accepts = [one for one in self._decisions.accepted if one.subject not in self._waiting]
        made = signed((Decision("approved", one.subject, about=one.about) for one in accepts), who, "")
        return [replace(one, batch=accept.batch) for one, accept in zip(made, accepts, strict=True)]


def _subject(change: Change) -> tuple[str, bool]:
    """A removed row's number may have passed to another row."""
    return change.document, change.span is None and not change.field
