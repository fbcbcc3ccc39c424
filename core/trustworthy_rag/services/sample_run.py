"""The sample run: model-written answers on the sample knowledge bases, scored by the product.

training/build_sample_run.py writes the scores.
"""

import hashlib
from dataclasses import dataclass

from trustworthy_rag.audit.evidence import Audit, AuditedChunk, Overview
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.folders import app_folder
from trustworthy_rag.ingest.logs.reader import Log, read_answers
from trustworthy_rag.services import evaluations
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.workspace import Workspace

FOLDER = app_folder() / "assets" / "sample-run"


@dataclass(frozen=True)
class SampleScores:
    answers: tuple[Evidence, ...]
    overview: Overview
    chunks: tuple[AuditedChunk, ...]


def sample_log() -> Log:
    """In place of contexts, each row names the knowledge base to retrieve them from."""
    return read_answers(FOLDER / "answers.jsonl", {"contexts": "kb"})


def stored_scores() -> SampleScores:
    return serialization.load(SampleScores, (FOLDER / "scores.json").read_bytes())


def add_sample(workspace: Workspace, *, again: bool = False) -> None:
    """Once for each version of the sample, so that deleting it lasts. No model runs."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(FOLDER.glob("*.json*")))).hexdigest()
    if workspace.runs.make_room_for_sample(digest, again=again):
        scores = stored_scores()
        workspace.runs.add_audit(None, 0, Audit.of(scores.overview, scores.chunks), sample=True)
        evaluations.store_scored("Sample answers", sample_log(), scores.answers, workspace, sample=True)
