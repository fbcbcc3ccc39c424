"""Scoring answers: the paper's preset, ours, and ours after an audit of the same passages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag.ingest.logs.reader import LogEntry, read_answers
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import audits, evaluations
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.document import Document
from trustworthy_rag.workspace.workspace import Workspace


def _times(records: Sequence[LogEntry], preset: str = "default") -> list[float]:
    engine = new_engine(Settings(preset=preset), Workspace())
    return [seconds(partial(evaluations.examine, [record], engine)) for record in records]


def run(file: Path, compared: int | None) -> None:
    """The paper's preset gets the first `compared` answers only, or all."""
    records = read_answers(file).entries
    load_models()
    with cold():
        ours = _times(records)
    with cold() as audited:
        texts = dict.fromkeys(chunk.text for record in records for chunk in record.contexts)
        reading = Reading(tuple(Document(str(at), text) for at, text in enumerate(texts)))
        audits.audit_reading("Passages", reading, None, Engine(Settings()), Workspace())
        with cold(audited):
            stored = _times(records)
    print(
        f"{len(records)} answers, each: default {fmean(ours):.2f} s, after an audit {fmean(stored):.2f} s", flush=True
    )
    load_models("paper")
    with cold():
        paper = _times(records[:compared], "paper")
    faster = (sum(paper) / sum(its[:compared]) for its in (ours, stored))
    print(
        "{} answers: paper {:.1f} s each; default is {:.1f} and {:.1f} times as fast".format(
            len(paper), fmean(paper), *faster
        )
    )
