"""Times what the Audit page does with a stored audit of 100,000 synthetic chunks. No model runs."""

import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trustworthy_rag.audit.audit import Audit, AuditedChunk, AuditedDocument, Overview
from trustworthy_rag.audit.decisions import Decisions
from trustworthy_rag.audit.filters import Filter, grouped, matching
from trustworthy_rag.audit.review import Review
from trustworthy_rag.documents.document import Chunk, Place
from trustworthy_rag.evaluation.evidence import ScoredChunk, SignalScore
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.evaluation.signals import SIGNALS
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


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        run = workspace.runs.add_audit(workspace.bases.open("Synthetic").id, 0, synthetic_audit())
        with timed("Opening the audit, once"):
            audit = workspace.runs.audit(run)
        for what, wanted in (
            ("open findings", Filter(states=("open",))),
            ("a text search", Filter(text="paragraph 77")),
        ):
            with timed(f"The summary and a page of {what}"):
                review = Review(audit, Profile(), Decisions(), earlier=audit)
                page = grouped(review, matching(review, wanted), "document").index[:15]
                _ = review.summary, [review.finding(number) for number in page]


if __name__ == "__main__":
    main()
