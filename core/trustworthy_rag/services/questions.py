"""Asking a knowledge base, and the questions so far."""

from dataclasses import replace

from trustworthy_rag import progress
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import indexes
from trustworthy_rag.services.indexes import BaseId
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.workspace import Workspace


def answer(question: str, base: BaseId, engine: Engine, profile: Profile, workspace: Workspace) -> Evidence:
    found = indexes.by_id(base, engine, workspace)
    evidence = engine.ask(question, found, profile)
    missed = [f"The knowledge base has {count(len(found.unread), 'unread part')}, which no answer can draw on."]
    return replace(evidence, notices=(*evidence.notices, *missed[: bool(found.unread)]))


def answer_and_store(question: str, base: BaseId, engine: Engine, profile: Profile, workspace: Workspace) -> str:
    """Returns the stored answer's id."""
    evidence = answer(question, base, engine, profile, workspace)
    assert evidence.provenance is not None
    progress.report("Storing the answer")  # a cancelled question stops here at the latest
    return workspace.runs.add_question(evidence.provenance.knowledge_base, evidence.provenance.base, evidence)


def delete_all(workspace: Workspace) -> None:
    workspace.runs.delete_questions()
