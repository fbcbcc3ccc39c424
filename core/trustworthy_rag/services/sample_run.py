"""The sample run: model-written answers on the sample knowledge bases, scored by the product.

`python -m trustworthy_rag.services.sample_run` scores them again, and rewrites assets/sample-run/scores.json.
"""

import hashlib
import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from trustworthy_rag.audit.evidence import Audit, AuditedChunk, Overview
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.folders import app_folder
from trustworthy_rag.ingest.logs.reader import Log, read_answers
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.ingest.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import audits, evaluations, indexes
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.workspace import Workspace

_FOLDER = app_folder() / "assets" / "sample-run"
_K = 3


@dataclass(frozen=True)
class SampleScores:
    answers: tuple[Evidence, ...]
    overview: Overview
    chunks: tuple[AuditedChunk, ...]


def sample_log() -> Log:
    """In place of contexts, each row names the knowledge base to retrieve them from."""
    return read_answers(_FOLDER / "answers.jsonl", {"contexts": "kb"})


def stored_scores() -> SampleScores:
    return serialization.load(SampleScores, (_FOLDER / "scores.json").read_bytes())


def add_sample(workspace: Workspace, *, again: bool = False) -> None:
    """Once for each version of the sample, so that deleting it lasts. No model runs."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_FOLDER.glob("*.json*")))).hexdigest()
    if workspace.runs.make_room_for_sample(digest, again=again):
        scores = stored_scores()
        workspace.runs.add_audit(None, 0, Audit.of(scores.overview, scores.chunks), sample=True)
        evaluations.store_scored("Sample answers", sample_log(), scores.answers, workspace, sample=True)


def score_answers(engine: Engine, workspace: Workspace) -> list[Evidence]:
    answers = []
    for record in sample_log().entries:
        hits = indexes.of_reading(SAMPLES[record.contexts[0].text].read(), engine, workspace).retriever.search(
            record.question, _K
        )
        chunks, cosines = [hit.chunk for hit in hits], [round(hit.similarity, 4) for hit in hits]
        evidence = engine.evaluator.examine(record.question, record.answer, chunks, cosines)
        answers.append(evaluations.written_by(record.model, replace(evidence, id=record.id, notices=())))
    return answers


def audit_samples(engine: Engine, workspace: Workspace) -> Audit:
    """Both knowledge bases as one. Every section of a planted page is planted, so a page's label is its chunks'."""
    documents = []
    for sample in (one for one in SAMPLES.values() if one.planted):
        clean = {document.text for document in replace(sample, planted=False).read().documents}
        documents += [
            replace(one, id=f"{sample.topic}/{one.id}", metadata={"label": "clean" if one.text in clean else "planted"})
            for one in sample.read().documents
        ]
    return audits.audit_reading("Sample chunks", Reading(tuple(documents)), None, engine, workspace)


def rebuild() -> None:
    with tempfile.TemporaryDirectory() as folder:
        engine, workspace = Engine(Settings()), Workspace(Path(folder))
        answers = score_answers(engine, workspace)
        audit = audit_samples(engine, workspace)
    fields = json.loads(serialization.dump(SampleScores(tuple(answers), audit.overview, tuple(audit.chunks))))
    # ASCII, since the planted pages hold invisible characters. A line an answer or chunk, for readable diffs.
    text = (
        json.dumps(fields, separators=(",", ":"))
        .replace(',{"id":', ',\n{"id":')
        .replace(',{"scored":', ',\n{"scored":')
    )
    (_FOLDER / "scores.json").write_text(text + "\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    rebuild()
