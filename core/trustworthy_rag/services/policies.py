"""What audits and analysts have settled about a knowledge base, as it stands at this moment.

Call these for each request, so that a new decision holds at once. A policy is built again only when something changed.
"""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache

from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.approval import Approval
from trustworthy_rag.audit.decisions.log import decisions_file
from trustworthy_rag.audit.evidence import AuditedDocument
from trustworthy_rag.audit.policy.audited import Indexed
from trustworthy_rag.audit.policy.evaluator import PolicyEvaluator
from trustworthy_rag.audit.policy.file import exported, read_policy
from trustworthy_rag.audit.policy.policy import Policy as Policy
from trustworthy_rag.audit.policy.policy import of_audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.runs import AuditRun
from trustworthy_rag.workspace.workspace import Workspace

T = TypeVar("T")


class _Latest:
    """What was last made for one subject. Threads that need it wait for the one that makes it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.state: Hashable = None
        self.value: Any = None


_latest: LRUCache[Hashable, _Latest] = LRUCache(16)
_lock = threading.Lock()


def chosen(kb: str | None, file: Path | None, workspace: Workspace | None) -> Policy | None:
    if kb is not None and file is not None:
        raise InputError("A knowledge base has its own decisions: give either it or a decisions file, not both.")
    if kb is not None:
        return of_stored(kb, workspace or Workspace())
    return None if file is None else of_file(file)


def of_stored(name: str, workspace: Workspace) -> Policy:
    """`name` is never taken for a path."""
    if not (base := workspace.bases.named(name)):
        raise InputError(f"There is no stored knowledge base called {name}: audit it with --name first.")
    if not (run := next(iter(workspace.runs.audits(base.id)), None)):
        raise InputError(f"The knowledge base {base.name} has no audit, which its decisions need: audit it first.")

    def policy() -> Policy:
        decisions = workspace.bases.decisions(base.id)
        indexed = _indexed(base, run, workspace)
        return of_audit(indexed, decisions, _approved_since(base, run, indexed, workspace))

    state = (run, base.revision, base.updated, workspace.bases.decisions_stamp(base.id))
    return _kept((workspace.database.file, base.id, Policy), state, policy)


def of_file(file: Path) -> Policy:
    try:
        known = file.stat()
    except (OSError, ValueError):
        return read_policy(str(file), read_file(file))  # which names the fault
    state = (known.st_ino, known.st_size, known.st_mtime_ns, known.st_ctime_ns)
    return _kept(file.absolute(), state, lambda: read_policy(str(file), read_file(file)))


def applied(policy: Policy | None, engine: Engine) -> Engine:
    """An engine that screens and checks under it."""
    if policy:
        engine = copy(engine)
        engine.evaluator = PolicyEvaluator(engine.evaluator, policy)
    return engine


def file_of_stored(base: int, workspace: Workspace) -> str:
    stored, decisions = workspace.bases.get(base), workspace.bases.decisions(base)
    if not (runs := workspace.runs.audits(base)):
        return decisions_file(decisions.log)
    indexed = Indexed(workspace.runs.audit(runs[0].id))
    return exported(decisions.log, indexed, _approved_since(stored, runs[0], indexed, workspace) or ())


def file_of_review(review: Review, *, approving: bool) -> str:
    """A change that is about to be approved no longer waits."""
    audit, decisions = review.audit, review.decisions
    approved = {one.id for one in audit.overview.documents if approving}.difference(
        Approval(audit, decisions).held_back
    )
    return exported(anchored(decisions.log, audit.corpus), Indexed(audit), approved)


def _indexed(base: KnowledgeBase, run: AuditRun, workspace: Workspace) -> Indexed:
    return _kept((workspace.database.file, base.id, Indexed), run, lambda: Indexed(workspace.runs.audit(run.id)))


def _approved_since(base: KnowledgeBase, run: AuditRun, indexed: Indexed, workspace: Workspace) -> set[str] | None:
    """The audited documents that have become the baseline since. None if there is no baseline."""
    if base.approved is None:
        return None
    overview = indexed.audit.overview
    if not overview.changes or base.approved < run.created or base.revision == run.revision:
        return set()
    baseline = {one.id: AuditedDocument.of(one) for one in workspace.bases.baseline(base.id) or ()}
    return {one.id for one in overview.documents if baseline.get(one.id) == one}


def _kept(subject: Hashable, state: Hashable, make: Callable[[], T]) -> T:
    with _lock:
        latest = _latest.setdefault(subject, _Latest())
    with latest.lock:
        if latest.state != state:
            latest.value, latest.state = make(), state
        value: T = latest.value
        return value
