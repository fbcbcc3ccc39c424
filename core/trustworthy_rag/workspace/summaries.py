"""The summary of each audit, which outlasts its chunks."""

from trustworthy_rag.audit.history import AuditSummary, Counts, FirstSeen
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.database import Database

_LATEST_FIRST = "FROM runs WHERE kind = 'audit' AND base = ? AND summary != '' ORDER BY id DESC LIMIT ?"


class Summaries:
    """An audit that an earlier release stored has none."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, run: int, summary: AuditSummary) -> None:
        self._database.change("UPDATE runs SET summary = ? WHERE id = ?", serialization.dump(summary), run)

    def first_seen(self, base: int) -> FirstSeen | None:
        """As of the latest audit that has a summary."""
        rows = self._database.rows(f"SELECT summary {_LATEST_FIRST}", base, 1)
        return serialization.load(AuditSummary, rows[0][0]).first_seen if rows else None

    def counts(self, base: int, most: int) -> list[tuple[str, Counts]]:
        """Of the latest audits, each with its time. The oldest first."""
        rows = self._database.rows(f"SELECT created, json_extract(summary, '$.counts') {_LATEST_FIRST}", base, most)
        return [(created, serialization.load(Counts, body)) for created, body in reversed(rows)]
