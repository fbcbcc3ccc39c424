"""Questions on their way to an answer. They belong to the process, since a reload starts a new session."""

import secrets
import threading
from dataclasses import dataclass, field
from functools import partial

from cachetools import FIFOCache

from dashboard.shell import session
from dashboard.shell.tasks import Task
from trustworthy_rag.services.indexes import BaseId
from trustworthy_rag.services.questions import answer_and_store


@dataclass(frozen=True)
class Pending:
    question: str
    source: BaseId
    asker: int  # a hash of the visitor and the settings, which may hold a key
    task: Task = field(default_factory=Task, compare=False)  # its value is the stored answer's id


_tickets: FIFOCache[str, Pending] = FIFOCache(1000)  # a ticket is needed only until its tab has seen the answer
_lock = threading.Lock()


def pending(ticket: str) -> Pending | None:
    with _lock:
        return _tickets.get(ticket)


def submit(question: str, source: BaseId) -> str:
    """Returns a ticket. A question that is already being answered, as after a double click, keeps its own."""
    engine = session.engine()
    profile = session.profile(engine.preset.name)
    new = Pending(question, source, hash((session.visitor(), engine.settings, repr(profile))))

    with _lock:
        if running := next((ticket for ticket, one in _tickets.items() if one == new and one.task.running), None):
            return running
        _tickets[ticket := secrets.token_hex(16)] = new
    new.task.start(partial(answer_and_store, question, source, engine, profile, session.workspace()))
    return ticket
