"""Answering with no key over a real handbook: retrieval, the guard, the quote and its score."""

from functools import partial
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag.ingest.logs.reader import read_questions
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import indexes
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace


def run(base: Path, questions: Path) -> None:
    """Warm: the models are loaded and the base is indexed. Nothing was audited or asked before."""
    load_models()
    with cold():
        engine = Engine(Settings())
        find = partial(indexes.find, base, engine, Workspace())
        indexing, searched = seconds(find), find()
        asked = [record.question for record in read_questions(questions).entries]
        times = [seconds(partial(engine.ask, question, searched, engine.preset.profile)) for question in asked]
    cuts = quantiles(times, n=20)
    print(f"indexing {len(searched.retriever.chunks):,} chunks: {indexing:.0f} s")
    print(f"{len(times)} answers: mean {fmean(times):.2f} s, median {cuts[9]:.2f} s, 95% within {cuts[18]:.2f} s")
