"""Questions on their way to an answer. They belong to the process, since a reload starts a new session."""

import secrets
import threading
from dataclasses import dataclass, field, replace

from dashboard.shell import session
from dashboard.shell.tasks import Task
from trustworthy_rag import progress
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import indexes
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace import provenance
from trustworthy_rag.workspace.workspace import Workspace

Source = str | int  # a sample's name, or a stored knowledge base's id

_KEPT = 1000  # a ticket is needed only until its tab has seen the answer


@dataclass(frozen=True)
class Pending:
    question: str
    source: Source
    asker: int  # a hash of the visitor and the settings, which may hold a key
    task: Task = field(default_factory=Task, compare=False)  # its value is the stored answer's id


_tickets: dict[str, Pending] = {}
_lock = threading.Lock()


def pending(ticket: str) -> Pending | None:
    return _tickets.get(ticket)


def submit(question: str, source: Source) -> str:
    """Returns a ticket. A question that is already being answered, as after a double click, keeps its own."""
    engine = session.engine()
    profile = session.profile(engine.preset.name)
    new = Pending(question, source, hash((session.visitor(), engine.settings, repr(profile))))

    def work() -> str:
        workspace = Workspace()
        made = provenance.of_now(source, workspace.bases)
        evidence = replace(answer(question, source, engine, profile), provenance=made)
        progress.report("Storing the answer")  # a cancelled question stops here at the latest
        return workspace.runs.add_question(made.knowledge_base, made.base, evidence)

    with _lock:
        if running := next((ticket for ticket, one in _tickets.items() if one == new and one.task.running), None):
            return running
        _tickets[ticket := secrets.token_hex(16)] = new
        if len(_tickets) > _KEPT:
            del _tickets[next(iter(_tickets))]
    new.task.start(work)
    return ticket


def answer(question: str, source: Source, engine: Engine, profile: Profile) -> Evidence:
    found = indexes.of_source(source, engine, Workspace())
    evidence = engine.ask(question, found, profile)
    missed = [f"The knowledge base has {count(len(found.unread), 'unread part')}, which no answer can draw on."]
    return replace(evidence, notices=(*evidence.notices, *missed[: bool(found.unread)]))
