"""Grading the answers to a file of questions, and remembering the grades for the next run."""

from collections.abc import Sequence
from pathlib import Path

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.claims.reasoning import without_reasoning
from trustworthy_rag.ingest.logs.reader import LogEntry
from trustworthy_rag.verdict.grades import Grade, Graded, folded, outcome_of
from trustworthy_rag.verdict.result import Result
from trustworthy_rag.workspace.database import now
from trustworthy_rag.workspace.workspace import Workspace


def grade(entries: Sequence[LogEntry], results: Sequence[Result], kb: str, workspace: Workspace) -> list[Grade | None]:
    """None for a row with no expected phrase, and an empty list if no row has one. Nothing is stored."""
    if all(one.expected is None for one in entries):
        return []
    last = workspace.grades.last(*_known_as(kb, workspace))
    grades: list[Grade | None] = [None] * len(entries)
    for at, (entry, result) in enumerate(zip(entries, results, strict=True)):
        if entry.expected is not None:
            outcome = outcome_of(result, without_reasoning(result.answer), entry.expected)
            grades[at] = Grade(entry.expected, outcome, last.get(_key(entry)))
    return grades


def remember(entries: Sequence[LogEntry], grades: Sequence[Grade | None], kb: str, workspace: Workspace) -> None:
    """An answer that could not be scored says nothing of the knowledge base, so its last grade stands."""
    pairs = zip(entries, grades, strict=True)
    kept = {_key(entry): Graded(one.outcome, now()) for entry, one in pairs if one and one.outcome != "unscored"}
    workspace.grades.keep(*_known_as(kb, workspace), kept)


def _key(entry: LogEntry) -> str:
    """By content, so that rows can be added, moved or renamed, and the file saved by another program."""
    return digest(folded(entry.question), *sorted(map(folded, entry.expected or ())))


def _known_as(kb: str, workspace: Workspace) -> tuple[str, int | None]:
    if stored := workspace.bases.named(kb):
        return "", stored.id
    path = Path(kb).expanduser()
    return digest(path.resolve().as_uri() if path.exists() else kb), None
