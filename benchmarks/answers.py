"""Scoring answers: the paper's preset, ours, and ours after an audit of the same passages."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag import auditing, evaluating
from trustworthy_rag.documents.document import Document
from trustworthy_rag.documents.reading import Reading
from trustworthy_rag.documents.records import Record, read_answers
from trustworthy_rag.engine import Engine
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace


def _each(records: Sequence[Record], preset: str = "default") -> float:
    return seconds(lambda: evaluating.examine(records, Engine(Settings(preset=preset)))) / len(records)


def run(file: Path, most: int | None) -> None:
    records = read_answers(file).records[:most]
    load_models()
    load_models("paper")
    with cold():
        ours = _each(records)
    with cold() as audited:
        texts = dict.fromkeys(chunk.text for record in records for chunk in record.contexts)
        reading = Reading(tuple(Document(str(at), text) for at, text in enumerate(texts)))
        auditing.audit_reading("Passages", reading, None, Engine(Settings()), Workspace())
        with cold(audited):
            stored = _each(records)
    with cold():
        paper = _each(records, "paper")
    print(f"{len(records)} answers, each: paper {paper:.1f} s")
    print(f"default {ours:.2f} s, {paper / ours:.1f} times as fast")
    print(f"default after an audit {stored:.2f} s, {paper / stored:.1f} times as fast")
