"""The workspace, and the types of what it holds.

An entry point opens one workspace and hands it to the services. A front end may list what is stored in it, and changes
it only through a service.
"""

from trustworthy_rag.workspace.answers import Answer
from trustworthy_rag.workspace.database import now
from trustworthy_rag.workspace.jobs import Cancelled, Job, Jobs
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase, Origin
from trustworthy_rag.workspace.runs import Asked, AuditRun, LogFacts, Run, run_name
from trustworthy_rag.workspace.stored_audits import PRUNED
from trustworthy_rag.workspace.workspace import Workspace

__all__ = [
    "PRUNED",
    "Answer",
    "Asked",
    "AuditRun",
    "Cancelled",
    "Job",
    "Jobs",
    "KnowledgeBase",
    "LogFacts",
    "Origin",
    "Run",
    "Workspace",
    "now",
    "run_name",
]
