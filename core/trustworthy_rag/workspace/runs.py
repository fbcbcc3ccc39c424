"""Stored runs: audits, and the questions asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np
import pandas as pd

from trustworthy_rag.audit.audit import INDEX_COLUMNS, Audit, AuditedChunk, Overview
from trustworthy_rag.errors import InputError
from trustworthy_rag.evaluation.evidence import Evidence
from trustworthy_rag.workspace import bodies
from trustworthy_rag.workspace.database import Database, now

_DELETED = "The audit was deleted in the meantime: run it again."


@dataclass(frozen=True)
class AuditRun:
    id: int
    revision: int  # of the knowledge base, as it was audited
    created: str


@dataclass(frozen=True)
class Asked:
    source: str  # the knowledge base's name
    evidence: Evidence


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_audit(self, base: int, revision: int, audit: Audit) -> int:
        scores = audit.scores.to_numpy("<f8")
        rows = [(at, *chunk.row(), scores[at].tobytes(), bodies.dump(chunk)) for at, chunk in enumerate(audit.chunks)]
        with self._database.writing() as db:
            run: int = db.execute(
                "INSERT INTO runs (kind, name, base, revision, created, body) VALUES ('audit', ?, ?, ?, ?, ?) "
                "RETURNING id",
                (audit.overview.name, base, revision, now(), bodies.dump(audit.overview)),
            ).fetchall()[0][0]
            db.executemany(
                f"INSERT INTO audited_chunks VALUES (?{', ?' * len(rows[0])})", ((run, *row) for row in rows)
            )
        return run

    def audits(self, base: int) -> list[AuditRun]:
        """The latest first."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT id, revision, created FROM runs WHERE kind = 'audit' AND base = ? ORDER BY id DESC", (base,)
            )
            return [AuditRun(*row) for row in rows]

    def audit(self, run: int) -> Audit:
        with self._database.reading() as db:
            found = db.execute("SELECT body FROM runs WHERE id = ?", (run,)).fetchone()
            query = f"SELECT {', '.join(INDEX_COLUMNS)}, scores FROM audited_chunks WHERE run = ? ORDER BY position"
            index = pd.DataFrame(db.execute(query, (run,)).fetchall(), columns=[*INDEX_COLUMNS, "scores"])
        if not found:
            raise InputError(_DELETED)
        overview = bodies.load(Overview, found[0])
        scores = np.frombuffer(b"".join(index.pop("scores")), "<f8").reshape(len(index), -1)
        chunks = _StoredChunks(self._database, run, len(index))
        return Audit(
            overview, chunks, index.astype({"readable": bool}), pd.DataFrame(scores, columns=list(overview.signals))
        )

    def add_question(self, source: str, base: int | None, evidence: Evidence) -> str:
        """Returns the stored answer's id. The questions put to one knowledge base make one run."""
        with self._database.writing() as db:
            found = db.execute(
                "SELECT id FROM runs WHERE kind = 'questions' AND name = ? AND base IS ?", (source, base)
            )
            run = (found.fetchone() or [None])[0] or db.execute(
                "INSERT INTO runs (kind, name, base, created) VALUES ('questions', ?, ?, ?)", (source, base, now())
            ).lastrowid
            return str(
                db.execute("INSERT INTO answers (run, body) VALUES (?, ?)", (run, bodies.dump(evidence))).lastrowid
            )

    def count_questions(self) -> int:
        with self._database.reading() as db:
            query = "SELECT count(*) FROM answers JOIN runs ON run = runs.id WHERE kind = 'questions'"
            return int(db.execute(query).fetchone()[0])

    def questions(self, skip: int, most: int) -> list[Asked]:
        """The latest first."""
        return self._asked("kind = 'questions' ORDER BY answers.id DESC LIMIT ? OFFSET ?", most, skip)

    def question(self, id: str) -> Asked | None:
        return next(iter(self._asked("answers.id = ?", id)), None)

    def delete_questions(self) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM runs WHERE kind = 'questions'")

    def _asked(self, condition: str, *values: object) -> list[Asked]:
        query = f"SELECT answers.id, name, answers.body FROM answers JOIN runs ON run = runs.id WHERE {condition}"
        with self._database.reading() as db:
            rows = db.execute(query, values).fetchall()
        return [Asked(name, replace(bodies.load(Evidence, body), id=str(id))) for id, name, body in rows]


class _StoredChunks(Sequence[AuditedChunk]):
    """Read one by one, as a page shows them."""

    def __init__(self, database: Database, run: int, size: int) -> None:
        self._database = database
        self._run = run
        self._size = size

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, position: int) -> AuditedChunk: ...
    @overload
    def __getitem__(self, position: slice) -> list[AuditedChunk]: ...
    def __getitem__(self, position: int | slice) -> AuditedChunk | list[AuditedChunk]:
        if isinstance(position, slice):
            return [self[one] for one in range(self._size)[position]]
        with self._database.reading() as db:
            query = "SELECT body FROM audited_chunks WHERE run = ? AND position = ?"
            row = db.execute(query, (self._run, range(self._size)[position])).fetchone()
        if not row:
            raise InputError(_DELETED)
        return bodies.load(AuditedChunk, row[0])

    def __iter__(self) -> Iterator[AuditedChunk]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT body FROM audited_chunks WHERE run = ? ORDER BY position", (self._run,)
            ).fetchall()
        if len(rows) != self._size:
            raise InputError(_DELETED)
        return (bodies.load(AuditedChunk, body) for (body,) in rows)
