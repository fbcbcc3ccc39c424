"""The last grade of each question that was put to a knowledge base. No question and no answer is kept."""

import json
from collections.abc import Mapping
from dataclasses import astuple

from trustworthy_rag.verdict.grades import Graded
from trustworthy_rag.workspace.database import Database
from trustworthy_rag.workspace.runs import insert_run

_FIND = "SELECT id, body FROM runs WHERE kind = 'grades' AND name = ? AND base IS ?"


class Grades:
    """One row of `runs` for each knowledge base: a stored one by its id, and any other by a name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def last(self, name: str, base: int | None) -> dict[str, Graded]:
        rows = self._database.rows(_FIND, name, base)
        return {key: Graded(*values) for _, body in rows for key, values in json.loads(body).items()}

    def keep(self, name: str, base: int | None, grades: Mapping[str, Graded]) -> None:
        """Those of other questions stay."""
        with self._database.writing() as db:
            id, body = db.execute(_FIND, (name, base)).fetchone() or (
                insert_run(db, "grades", name, "", base=base),
                "{}",
            )
            kept = json.loads(body) | {key: astuple(one) for key, one in grades.items()}
            db.execute("UPDATE runs SET body = ? WHERE id = ?", (json.dumps(kept), id))
