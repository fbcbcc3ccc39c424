"""Audits: against only embedding the chunks, again after an edit, and at ten times the size."""

import time
from bisect import bisect_left
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random

from benchmarks.setting import cold, load_models, peak_memory, seconds
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.embedding_runtimes import InTorch
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import chunks_of, split_documents
from trustworthy_rag.services import audits
from trustworthy_rag.settings import Settings
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.workspace import Workspace

_EDITED = 0.01
_SMALL, _LARGE = 3_000, 30_000


def audit(reading: Reading) -> Audit:
    return audits.audit_reading("Benchmark", reading, None, Engine(Settings()), Workspace())


def against_embedding(path: Path) -> None:
    load_models()
    embedder, reading = Engine(Settings()).evaluator.embedder, read_paths([path])
    texts = [chunk.text for chunk in split_documents(reading, embedder)]
    alone = seconds(partial(InTorch(model_folder(embedder.name), "cpu").encode, texts, ""))
    with cold():
        first = seconds(lambda: audit(read_paths([path])))
        again = seconds(lambda: audit(_edited(read_paths([path]))))
    print(
        f"{path.name}, {len(texts):,} chunks: embedding {alone:.0f} s, audit {first:.0f} s, {first / alone:.1f} times"
    )
    print(f"again after 1% of the documents changed: {again:.1f} s, {again / first:.1%}")


def _edited(reading: Reading) -> Reading:
    documents = list(reading.documents)
    for at in Random(0).sample(range(len(documents)), max(round(_EDITED * len(documents)), 1)):
        documents[at] = replace(documents[at], text=f"{documents[at].text} This page was last reviewed in week {at}.")
    return replace(reading, documents=tuple(documents))


def scaling(folder: Path) -> None:
    """Pages are drawn at random until they hold so many chunks. The small base is a part of the large one."""
    load_models()
    pages, embedder = list(read_paths([folder]).documents), Engine(Settings()).evaluator.embedder
    Random(0).shuffle(pages)
    sizes = list(accumulate(len(chunks_of([page], embedder)) for page in pages))
    a_chunk = []
    for size in (_SMALL, _LARGE):
        reading = Reading(tuple(pages[: bisect_left(sizes, size) + 1]))
        with cold():
            start = time.perf_counter()
            summary = Review(audit(reading), Profile(), Decisions()).summary
            taken, again = time.perf_counter() - start, seconds(partial(audit, _edited(reading)))
        a_chunk.append(taken / (chunks := sizes[len(reading.documents) - 1]))
        print(
            f"{chunks:,} chunks in {len(reading.documents):,} pages: {taken:.0f} s, in {peak_memory()} at most; "
            f"{again:.1f} s after 1% of the pages changed; {summary.open} flagged, {summary.conflicts} conflicts",
            flush=True,
        )
    print(f"ten times the chunks take {a_chunk[1] / a_chunk[0] * _LARGE / _SMALL:.1f} times as long")
