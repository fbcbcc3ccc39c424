"""Scores the sample run again, and rewrites assets/sample-run/scores.json."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import audits, evaluations, indexes
from trustworthy_rag.services.sample_run import FOLDER, SampleScores, sample_log
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.workspace import Workspace

_K = 3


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
    (FOLDER / "scores.json").write_text(text + "\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    rebuild()
