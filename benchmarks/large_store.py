"""A stored knowledge base of 100,000 synthetic chunks: opening its audit in a browser, and searching vectors."""

import random
from collections.abc import Sequence
from functools import partial
from statistics import median

import numpy as np
from playwright.sync_api import expect

from benchmarks.setting import browser, cold, dashboard, load_models, open_tab, peak_memory, seconds, until_shown
from trustworthy_rag.audit.evidence import Audit, AuditedChunk, AuditedDocument, Overview
from trustworthy_rag.evidence.chunks import ScoredChunk, SignalScore
from trustworthy_rag.models.embedding import Embedder, ForeignEmbedder, Vectors
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.text_vectors import TextVectors
from trustworthy_rag.settings import Settings
from trustworthy_rag.signals import SIGNALS
from trustworthy_rag.text.document import Chunk, Place
from trustworthy_rag.workspace.workspace import Workspace

CHUNKS, CHUNKS_A_FILE = 100_000, 10


def synthetic_audit() -> Audit:
    rng, chunks = random.Random(0), []
    for number in range(CHUNKS):
        file = f"space-{number // 2500}/page-{number // CHUNKS_A_FILE}.md"
        text = f"Paragraph {number} of a generated page. " * 10
        signals = tuple(SignalScore(signal.name, round(rng.random() ** 200, 4), signal.all_clear) for signal in SIGNALS)
        chunks.append(
            AuditedChunk(
                ScoredChunk(Chunk(file, text, 0, Place(file)), signals), file, (), (rng.random(), rng.random())
            )
        )
    documents = tuple(AuditedDocument(file, file, "0" * 64) for file in dict.fromkeys(one.identity for one in chunks))
    return Audit.of(
        Overview("Synthetic", "default", (), tuple(one.name for one in SIGNALS), documents, (), None), chunks
    )


class RandomVectors(ForeignEmbedder):
    name = version = "random"

    def __init__(self, width: int) -> None:
        self._width, self._rng = width, np.random.default_rng(0)

    def rows(self, texts: Sequence[str], *, query: bool) -> Vectors:
        return self._rng.random((len(texts), self._width), np.float32)


def search(index: TextVectors, embedder: Embedder, number: int) -> None:
    index.nearest(embedder.embed([f"When does gate {number} open?"], query=True), 40)


def run() -> None:
    load_models()
    with cold(), browser() as chromium:
        workspace = Workspace()
        workspace.runs.add_audit(workspace.bases.open("Synthetic").id, 0, synthetic_audit())
        with dashboard() as url:
            tab = open_tab(chromium, url)
            expect(tab.get_by_role("textbox", name="Question")).to_be_visible()
            tab.wait_for_timeout(20_000)  # the models load behind the first page

            def open_audit() -> None:
                tab.get_by_role("link", name="Audit").click()
                until_shown(tab, "[class*=st-key-finding-] .tr")

            print(f"the Audit page, to its first finding: {seconds(open_audit):.1f} s")
    print(f"making and storing it took {peak_memory()} at most")
    embedder = Engine(Settings()).evaluator.embedder
    for size in (CHUNKS, 10 * CHUNKS):
        index = TextVectors(list(map(str, range(size))), RandomVectors(embedder.embed(["A"]).shape[1]))
        taken = median(seconds(partial(search, index, embedder, at)) for at in range(30))
        print(f"a search of {size:,} random vectors, with embedding its question: {1000 * taken:.0f} ms")
