"""Everything stored, behind one object."""

from pathlib import Path

from trustworthy_rag.folders import home
from trustworthy_rag.workspace.answers import Answers
from trustworthy_rag.workspace.cache import SqliteCache
from trustworthy_rag.workspace.database import Database
from trustworthy_rag.workspace.grades import Grades
from trustworthy_rag.workspace.jobs import Jobs
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBases
from trustworthy_rag.workspace.profiles import Profiles
from trustworthy_rag.workspace.runs import Runs
from trustworthy_rag.workspace.summaries import Summaries
from trustworthy_rag.workspace.trials import Trials

_FILE = "workspace.sqlite"


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.database = Database((folder or home()) / _FILE)
        self.bases = KnowledgeBases(self.database)
        self.runs = Runs(self.database)
        self.summaries = Summaries(self.database)
        self.profiles = Profiles(self.database)
        self.answers = Answers(self.database)
        self.grades = Grades(self.database)
        self.jobs = Jobs(self.database, "base")
        self.run_jobs = Jobs(self.database, "run")
        self.trials = Trials(self.database)
        self.experiment_jobs = Jobs(self.database, "experiment")

    @staticmethod
    def exists() -> bool:
        return (home() / _FILE).exists()

    def cache(self, base: int | None = None, *, keeps: bool = True) -> SqliteCache:
        return SqliteCache(self.database, base, keeps=keeps)
