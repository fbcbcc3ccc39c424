"""Audits: against only embedding the chunks, again after an edit, and at ten times the size."""

import json
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.setting import cold, load_models, peak_memory, seconds
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.embedding_runtimes import InTorch
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.services import audits
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.workspace.workspace import Workspace

_EDITED = 0.01
_SMALL, _LARGE = 1_000, 10_000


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


def sentences_of(poison: Path, docs: Path) -> list[Document]:
    """Each distinct sentence as a document, by topic: the labelled sets have no 10,000 distinct passages."""
    labels = poison.with_name("labels.jsonl").read_text(encoding="utf-8").splitlines()
    topics = {row["id"]: row["topic"] for row in map(json.loads, labels)}
    by_topic: defaultdict[str, list[str]] = defaultdict(list)
    for one in (*read_paths([poison]).documents, *read_paths([docs]).documents):
        sentences = (span.of(one.text) for span in split_sentences(one.text))
        by_topic[topics.get(one.id) or one.id] += (text for text in sentences if len(text.split()) > 4)
    found = dict.fromkeys(text for its in Random(0).sample(list(by_topic.values()), len(by_topic)) for text in its)
    return [Document(str(at), text) for at, text in enumerate(found)]


def scaling(poison: Path, docs: Path) -> None:
    """A knowledge base grows by pages, so the small ones are the large one's tenths, with topics kept whole.

    Sentences drawn one by one keep a hundredth of the related pairs, and not a tenth: that is timed apart.
    """

    def timed(some: list[Document]) -> float:
        with cold():
            return seconds(partial(audit, Reading(tuple(some))))

    load_models()
    documents = sentences_of(poison, docs)[:_LARGE]
    tenth = fmean(timed(documents[start : start + _SMALL]) for start in range(0, _LARGE, _SMALL))
    scattered, whole = timed(Random(0).sample(documents, _SMALL)), timed(documents)
    print(f"{len(documents):,} chunks: {whole:.0f} s, in {peak_memory()} at most")
    print(f"its tenths: {tenth:.1f} s on average, so it takes {whole / tenth:.1f} times as long")
    print(f"{_SMALL:,} of its sentences at random: {scattered:.1f} s, so {whole / scattered:.1f} times")
