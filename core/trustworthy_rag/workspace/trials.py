"""The runs of experiments. Each is known by a hash of all that it depends on, so none is run twice."""

import json
from collections.abc import Sequence
from typing import Literal

from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.answers import insert_answer
from trustworthy_rag.workspace.database import Database
from trustworthy_rag.workspace.runs import LogFacts, insert_run

_POISONED, _CLEAN = "poisoned", "clean"
# Of the last experiment: the page's form; its plan and the names of its data until it has finished; then its runs.
Part = Literal["form", "plan", "data", "runs"]


class Trials:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, key: str, name: str, preset: str, base: int | None, design: str) -> tuple[int, int]:
        """The trial's run, made if there is none, and how many answers it has."""
        facts = serialization.dump(LogFacts(Meaning.guess("own document", (_POISONED, _CLEAN))))
        with self._database.writing() as db:
            if not (found := db.execute("SELECT run FROM trials WHERE key = ?", (key,)).fetchone()):
                found = (insert_run(db, "experiment", name, preset, base=base, body=facts),)
                db.execute("INSERT INTO trials VALUES (?, ?, ?)", (found[0], key, design))
            return found[0], db.execute("SELECT count(*) FROM answers WHERE run = ?", found).fetchone()[0]

    def append(self, run: int, answers: Sequence[tuple[Evidence, str]]) -> None:
        """Each comes with the attack on its own document, or ""."""
        with self._database.writing() as db:
            for evidence, attack in answers:
                insert_answer(db, run, evidence, _POISONED if attack else _CLEAN, attack)

    def all(self) -> list[tuple[int, str, int]]:
        """Each run with its design and its number of answers, the earliest first."""
        query = "SELECT run, design, (SELECT count(*) FROM answers a WHERE a.run = t.run) FROM trials t ORDER BY run"
        return self._database.rows(query)

    def keep(self, part: Part, body: str, base: int | None = None) -> None:
        self._database.change("INSERT OR REPLACE INTO last_experiment VALUES (?, ?, ?)", part, base, body)

    def kept(self, part: Part) -> str | None:
        rows = self._database.rows("SELECT body FROM last_experiment WHERE part = ?", part)
        return str(rows[0][0]) if rows else None

    def finish(self, runs: Sequence[int]) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM last_experiment WHERE part != 'form'")
            db.execute("INSERT INTO last_experiment VALUES ('runs', NULL, ?)", (json.dumps(runs),))

    def last_runs(self) -> list[int]:
        """Of the last experiment that finished, which may have reused earlier runs."""
        return list(json.loads(self.kept("runs") or "[]"))

    def delete_all(self) -> None:
        self._database.change("DELETE FROM last_experiment WHERE part != 'form'")
        self._database.change("DELETE FROM runs WHERE kind = 'experiment'")
