"""Stored runs: audits, the questions asked, and evaluations of other systems' answers."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from trustworthy_rag.audit.evidence import Audit, Overview
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.answers import Evidence, Provenance
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.ingest.logs.reader import Log
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.answers import insert_answer
from trustworthy_rag.workspace.audit_parts import put_chunks, put_overview
from trustworthy_rag.workspace.database import Database, insert, now
from trustworthy_rag.workspace.stored_audits import load_audit, load_overview

_LONGEST_NAME = 255  # any file's name fits
_PASTED = "Pasted answers"


@dataclass(frozen=True)
class LogFacts:
    """How an evaluation's log was read."""

    meaning: Meaning = field(default_factory=Meaning)
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, log: Log) -> "LogFacts":
        return cls(log.meaning, log.unread, log.notes)


@dataclass(frozen=True)
class Run:
    id: int
    kind: str  # audit, questions, pasted, served, evaluation or experiment
    name: str
    base: int | None
    revision: int
    preset: str
    sample: bool
    created: str
    size: int  # its answers, or an audit's chunks
    waiting: int  # rows of its log that are not scored yet
    log: LogFacts
    pruned: bool = False  # an audit of which only the summary is kept


@dataclass(frozen=True)
class AuditRun:
    id: int
    revision: int  # of the knowledge base, as it was audited
    created: str


@dataclass(frozen=True)
class Asked:
    source: str  # the knowledge base's name
    evidence: Evidence
    base: int | None = None  # its id, unless it is a sample


def run_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(f"A run needs a name of 1 to {_LONGEST_NAME} visible characters.")
    return name


def insert_run(db: sqlite3.Connection, kind: str, name: str, preset: str, **columns: object) -> int:
    return insert(db, "runs", kind=kind, name=name, preset=preset, created=now(), **columns)


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Run]:
        """The latest first. The experiments, which are many, come after the rest, and then the samples."""
        return self._select("kind != 'grades' ORDER BY sample, kind = 'experiment', id DESC")

    def get(self, id: int) -> Run:
        if found := self._select("id = ?", id):
            return found[0]
        raise InputError("The run was deleted in the meantime: choose another.")

    def _select(self, condition: str, *values: object) -> list[Run]:
        rows = self._database.rows(
            "SELECT id, kind, name, base, revision, preset, sample, created,"
            " (SELECT count(*) FROM answers WHERE run = r.id) + chunks,"
            " (SELECT count(*) FROM waiting_rows WHERE run = r.id), body,"
            " kind = 'audit' AND NOT EXISTS (SELECT 1 FROM audits WHERE run = r.id)"
            f" FROM runs r WHERE {condition}",
            *values,
        )
        return [
            Run(*row[:6], bool(row[6]), *row[7:10], serialization.load(LogFacts, row[10]), bool(row[11]))  # type: ignore[call-arg]
            for row in rows
        ]

    def delete(self, id: int) -> None:
        self._database.change("DELETE FROM runs WHERE id = ?", id)

    def add_evaluation(self, name: str, preset: str, log: Log, *, sample: bool = False) -> int:
        """Its rows are stored to wait for their scores, so that a job that was stopped can go on."""
        facts = serialization.dump(LogFacts.of(log))
        with self._database.writing() as db:
            run = insert_run(db, "evaluation", run_name(name), preset, sample=sample, body=facts)
            rows = ((run, serialization.dump(record)) for record in log.entries)
            db.executemany("INSERT INTO waiting_rows (run, body) VALUES (?, ?)", rows)
        return run

    def set_meaning(self, run: Run, meaning: Meaning) -> None:
        facts = serialization.dump(replace(run.log, meaning=meaning))
        self._database.change("UPDATE runs SET body = ?, revision = revision + 1 WHERE id = ?", facts, run.id)

    def make_room_for_sample(self, digest: str, *, again: bool) -> bool:
        """Whether this sample is to be added. If so, the one before it is deleted."""
        with self._database.writing() as db:
            if wanted := db.execute("INSERT OR IGNORE INTO samples_added VALUES (?)", (digest,)).rowcount or again:
                db.execute("DELETE FROM runs WHERE sample")
        return bool(wanted)

    def add_audit(self, base: int | None, revision: int, audit: Audit, *, sample: bool = False) -> int:
        """It is written in steps, and listed once it is whole. Two must not be added to a knowledge base at once."""
        with self._database.writing() as db:
            id = insert(db, "audits", base=base)
        try:
            size, overview = put_chunks(self._database.writing, id, audit.chunks), audit.overview
            with self._database.writing() as db:
                put_overview(db, id, overview)
                run = insert_run(
                    db,
                    "audit",
                    overview.name,
                    overview.preset,
                    base=base,
                    revision=revision,
                    sample=sample,
                    chunks=size,
                )
                db.execute("UPDATE audits SET run = ? WHERE id = ?", (run, id))
        finally:  # this one if it failed, and any that was killed
            self._database.change("DELETE FROM audits WHERE run IS NULL AND (id = ? OR base = ?)", id, base)
        return run

    def audits(self, base: int) -> list[AuditRun]:
        """Those that are whole, the latest first."""
        query = (
            "SELECT run, revision, created FROM audits a JOIN runs ON run = runs.id WHERE a.base = ? ORDER BY run DESC"
        )
        return [AuditRun(*row) for row in self._database.rows(query, base)]

    def prune(self, runs: Collection[int]) -> None:
        """Leaves each audit its row and its summary. One that an earlier release stored stays whole."""
        with self._database.writing() as db:
            db.executemany("DELETE FROM audits WHERE run = ? AND NOT lasting", ((run,) for run in runs))

    def audit(self, run: int) -> Audit:
        return load_audit(self._database, run)

    def overview(self, run: int) -> Overview:
        with self._database.reading() as db:
            return load_overview(db, run)

    def revise_overview(self, run: int, overview: Overview) -> None:
        with self._database.writing() as db:
            for (id,) in db.execute("SELECT id FROM audits WHERE run = ?", (run,)).fetchall():
                put_overview(db, id, overview)

    def add_question(self, source: str, base: int | None, evidence: Evidence) -> str:
        """Returns the stored answer's id. The questions put to one knowledge base under one preset make one run."""
        return str(self._append("questions", source, base, evidence)[1])

    def add_pasted(self, evidence: Evidence) -> tuple[int, int]:
        """Returns the ids of the run and of the stored answer."""
        return self._append("pasted", _PASTED, None, evidence)

    def add_served(self, name: str, base: int | None, evidence: Evidence) -> None:
        self._append("served", name, base, evidence)

    def _append(self, kind: str, name: str, base: int | None, evidence: Evidence) -> tuple[int, int]:
        """An answer that repeats the run's last one, as after a double click, is stored once."""
        which = (kind, name, base, evidence.preset)
        with self._database.writing() as db:
            found = db.execute("SELECT id FROM runs WHERE kind = ? AND name = ? AND base IS ? AND preset = ?", which)
            run = (found.fetchone() or [None])[0] or insert_run(db, kind, name, evidence.preset, base=base)
            last = db.execute("SELECT id, body FROM answers WHERE run = ? ORDER BY id DESC LIMIT 1", (run,)).fetchone()
            if last and _undated(serialization.load(Evidence, last[1])) == _undated(evidence):
                return run, last[0]
            number = db.execute("SELECT count(*) + 1 FROM answers WHERE run = ?", (run,)).fetchone()[0]
            return run, insert_answer(db, run, replace(evidence, id=str(number)))

    def count_questions(self) -> int:
        query = "SELECT count(*) FROM answers JOIN runs ON run = runs.id WHERE kind = 'questions'"
        return int(self._database.rows(query)[0][0])

    def questions(self, skip: int, most: int) -> list[Asked]:
        """The latest first."""
        return self._asked("kind = 'questions' ORDER BY answers.id DESC LIMIT ? OFFSET ?", most, skip)

    def question(self, id: str) -> Asked | None:
        return next(iter(self._asked("kind = 'questions' AND answers.id = ?", id)), None)

    def delete_questions(self) -> None:
        self._database.change("DELETE FROM runs WHERE kind = 'questions'")

    def _asked(self, condition: str, *values: object) -> list[Asked]:
        query = f"SELECT answers.id, name, answers.body, base FROM answers JOIN runs ON run = runs.id WHERE {condition}"
        rows = self._database.rows(query, *values)
        return [Asked(name, _named(body, id, name), base) for id, name, body, base in rows]


def _named(body: str, id: int, source: str) -> Evidence:
    """An answer stored without its provenance still has its run's knowledge base."""
    evidence = serialization.load(Evidence, body)
    return replace(evidence, id=str(id), provenance=evidence.provenance or Provenance(source))


def _undated(evidence: Evidence) -> str:
    provenance = evidence.provenance and replace(evidence.provenance, asked_at=None)
    return serialization.dump(replace(evidence, id="", provenance=provenance))
