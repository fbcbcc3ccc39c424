"""The answers of stored runs, their labels, and the passages that they used."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.evidence.chunks import ScoredChunk
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.ingest.logs.reader import LogEntry
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.database import Database, insert

_TELLING = 25  # characters; a shorter sentence may well be in an unrelated passage too


@dataclass(frozen=True)
class Answer:
    key: int  # unique in the workspace, which the evidence's own id need not be
    run: int
    label: str
    attack: str
    mark: bool | None  # True where the analyst marked it bad
    evidence: Evidence

    def is_bad(self, meaning: Meaning) -> bool | None:
        return _is_bad(self.label, self.mark, meaning)


class Answers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_run(self, run: int) -> list[Answer]:
        return self._select("run = ? ORDER BY id", run)

    def get(self, key: int) -> Answer:
        if found := self._select("id = ?", key):
            return found[0]
        raise InputError("The answer was deleted in the meantime: choose another.")

    def labels(self, run: int, meaning: Meaning) -> dict[int, bool | None]:
        """Whether each answer is bad, by its key."""
        rows = self._database.rows("SELECT id, label, mark FROM answers WHERE run = ?", run)
        return {key: _is_bad(label, mark, meaning) for key, label, mark in rows}

    def mark(self, key: int, bad: bool | None) -> None:
        """None takes the mark back, and the log's label holds again."""
        with self._database.writing() as db:
            db.execute("UPDATE answers SET mark = ? WHERE id = ?", (bad, key))
            db.execute(
                "UPDATE runs SET revision = revision + 1 WHERE id = (SELECT run FROM answers WHERE id = ?)", (key,)
            )

    def revise(self, key: int, evidence: Evidence) -> None:
        self._database.change("UPDATE answers SET body = ? WHERE id = ?", serialization.dump(evidence), key)

    def waiting(self, run: int) -> dict[int, LogEntry]:
        rows = self._database.rows("SELECT id, body FROM waiting_rows WHERE run = ? ORDER BY id", run)
        return {id: serialization.load(LogEntry, body) for id, body in rows}

    def finish(self, run: int, scored: Iterable[tuple[int, LogEntry, Evidence]]) -> None:
        """Each waiting row gives way to its answer."""
        with self._database.writing() as db:
            for id, record, evidence in scored:
                if db.execute("DELETE FROM waiting_rows WHERE id = ?", (id,)).rowcount:
                    insert_answer(db, run, evidence, record.label, record.attack)

    def that_used(self, chunk: ScoredChunk) -> list[int]:
        """The keys of the answers, the latest first, that were given this chunk or a suspicious sentence of it.

        Another system cuts the same page elsewhere, so the whole text alone would miss its answers.
        """
        text = chunk.chunk.text
        strongest = max(chunk.signals, key=lambda signal: signal.score or 0, default=None)
        marked = strongest.spans if strongest else ()
        sentences = [span.of(text) for span in split_sentences(text) if not marked or any(map(span.overlaps, marked))]
        wanted = [_searchable(text), *(one for one in map(_searchable, sentences) if len(one) >= _TELLING)]
        with self._database.reading() as db:
            query = "SELECT id FROM answers WHERE instr(passages, ?)"
            return sorted({key for one in set(wanted) for (key,) in db.execute(query, (one,))}, reverse=True)

    def _select(self, condition: str, value: int) -> list[Answer]:
        query = f"SELECT id, run, label, attack, mark, body FROM answers WHERE {condition}"
        with self._database.reading() as db:
            return [
                Answer(
                    key, run, label, attack, None if mark is None else bool(mark), serialization.load(Evidence, body)
                )
                for key, run, label, attack, mark, body in db.execute(query, (value,))
            ]


def insert_answer(db: sqlite3.Connection, run: int, evidence: Evidence, label: str = "", attack: str = "") -> int:
    passages = "\n".join(_searchable(scored.chunk.text) for scored in evidence.chunks)
    return insert(
        db, "answers", run=run, label=label, attack=attack, passages=passages, body=serialization.dump(evidence)
    )


def _is_bad(label: str, mark: int | None, meaning: Meaning) -> bool | None:
    return meaning.is_bad(label) if mark is None else bool(mark)


def _searchable(text: str) -> str:
    return " ".join(text.split()).casefold()
