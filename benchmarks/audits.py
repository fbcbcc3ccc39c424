"""Audits: against only embedding the chunks, again after an edit, and at ten times the size."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.setting import cold, load_models, peak_memory, seconds
from trustworthy_rag import auditing
from trustworthy_rag.audit.audit import Audit
from trustworthy_rag.documents.document import Document
from trustworthy_rag.documents.reading import Reading, read_paths
from trustworthy_rag.documents.sentences import split_sentences
from trustworthy_rag.engine import Engine
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.embedding_runtimes import InTorch
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace

_EDITED = 0.01
_SIZES = (1_000, 10_000)


def audit(reading: Reading) -> Audit:
    return auditing.audit_reading("Benchmark", reading, None, Engine(Settings()), Workspace())


def against_embedding(path: Path) -> None:
    load_models()
    embedder, reading = Engine(Settings()).agent.embedder, read_paths([path])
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


def sentences_of(paths: list[Path]) -> list[Document]:
    """Each distinct sentence as a document, shuffled: the labelled sets have no 10,000 distinct passages."""
    texts = [document.text for document in read_paths(paths).documents]
    found = sorted({one for text in texts for span in split_sentences(text) if len((one := span.of(text)).split()) > 4})
    Random(0).shuffle(found)
    return [Document(str(at), text) for at, text in enumerate(found)]


def scaling(paths: list[Path]) -> None:
    load_models()
    documents, times = sentences_of(paths), []
    for size in _SIZES:
        with cold():
            times.append(seconds(partial(audit, Reading(tuple(documents[:size])))))
        print(f"{len(documents[:size]):,} chunks: {times[-1]:.1f} s")
    print(f"{times[1] / times[0]:.1f} times the time, in {peak_memory()} at most")
