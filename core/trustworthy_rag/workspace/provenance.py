"""Which knowledge base an answer came from, and whether it has changed since."""

from dataclasses import replace

from trustworthy_rag.evidence.answers import Evidence, Provenance
from trustworthy_rag.workspace.database import now
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBases


def of_now(source: str | int, bases: KnowledgeBases) -> Provenance:
    """`source` is a stored knowledge base's id, or the name of a sample or a path."""
    if isinstance(source, str):
        return Provenance(source, asked_at=now())
    return Provenance(bases.get(source).name, source, now(), state_of(source, bases), changed=False)


def state_of(base: int, bases: KnowledgeBases) -> str:
    """Decisions count too: a quarantine changes the answers, and leaves the revision as it is."""
    log = bases.decisions(base).log
    return f"{bases.get(base).revision}.{len(log)}.{sum(one.undone for one in log)}"


def checked(evidence: Evidence, bases: KnowledgeBases) -> Evidence:
    """With `changed` as it stands now."""
    made = evidence.provenance
    if not made or made.base is None:
        return evidence
    return replace(evidence, provenance=replace(made, changed=made.state != state_of(made.base, bases)))
