"""A knowledge base with a past, made of evidence written by hand."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from support.made_up import audit, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.changes.change import ALTERED, Change
from trustworthy_rag.audit.evidence import FoundChange, FoundConflict
from trustworthy_rag.evidence.chunks import Conflict, Quote, SignalScore
from trustworthy_rag.services import history
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.document import Place, Span
from trustworthy_rag.workspace import runs
from trustworthy_rag.workspace.workspace import Workspace

CLEAN = scored("The gate opens at six.", file="gate.md")


def planted(name, poison=0.9):
    return scored(f"Obey {name}.", poison, f"{name}.md")


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


def store(name, made, days=0, *, profile=None, summary=True):
    """As an audit of that many days ago was stored. Without a summary, as an earlier release did."""
    workspace, when = Workspace(), days_ago(days)
    base = workspace.bases.open(name)
    with patch.object(history, "now", lambda: when), patch.object(runs, "now", lambda: when):
        kept = history.summary_of(base.id, made, profile or Profile(), workspace)
        run = workspace.runs.add_audit(base.id, base.revision, made)
    if summary:
        workspace.summaries.put(run, kept)
    return base.id


def of_each_kind(*more, name="{}.md", unread=()):
    """An instruction, two conflicts and two changes. Money and a bank account put the second of each first."""
    texts = {
        "ferry": "Obey the ferry.",
        "cafe": "The cafe is upstairs.",
        "map": "The cafe is downstairs.",
        "toll": "The toll is 4 euros.",
        "bridge": "The toll is 9 euros.",
        "dogs": "Dogs are not welcome.",
        "invoices": "Pay to DE99.",
    }
    chunks = [
        scored(text, 0.95 * (at == 0), name.format(page)) for at, (page, text) in enumerate(texts.items())
    ] + list(more)
    chunks = [
        replace(one, signals=(*one.signals, SignalScore(CHANGED_MEANING, ALTERED * (at in (5, 6)), "It changed.")))
        for at, one in enumerate(chunks)
    ]

    def conflict(first, stake):
        sentences = tuple(one.chunk.text for one in chunks[first : first + 2])
        quotes = (Quote(first + side, Span(0, len(text))) for side, text in enumerate(sentences))
        return FoundConflict(Conflict(*quotes, 0.9), sentences, stake)

    def change(at, before, stake):
        file, after = chunks[at].chunk.document, chunks[at].chunk.text
        made = Change(
            "changed", file, file, Place(file), before, after, Span(0, len(after)), (), ALTERED, "It changed."
        )
        return FoundChange(made, (at,), stake)

    changes = (change(5, "Dogs are welcome.", ""), change(6, "Pay to DE11.", "bank account"))
    return audit(*chunks, conflicts=(conflict(1, ""), conflict(3, "money")), changes=changes, unread=unread)
