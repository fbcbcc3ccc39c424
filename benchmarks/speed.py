"""Times an audit against only embedding its chunks, and the scoring of answers. Models are loaded, caches are cold.

python -m benchmarks.speed --audit PATH --check FILE
"""

import os
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from trustworthy_rag import auditing
from trustworthy_rag.documents.reading import read_paths
from trustworthy_rag.documents.records import as_chunks, read_answers
from trustworthy_rag.engine import Engine
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace


def time_audit(path: Path, engine: Engine) -> None:
    embedder = engine.agent.embedder
    texts = [chunk.text for chunk in split_documents(read_paths([path]), embedder)]
    start = time.perf_counter()
    embedder.embed(texts)
    embedded = time.perf_counter()
    auditing.audit_reading(path.name, read_paths([path]), None, engine, Workspace())
    alone, whole = embedded - start, time.perf_counter() - embedded
    print(
        f"{path.name}: {len(texts):,} chunks, embedding {alone:.0f} s, audit {whole:.0f} s, {whole / alone:.1f} times"
    )


def time_answers(file: Path, engine: Engine) -> None:
    seconds = []
    for record in read_answers(file).records:
        start = time.perf_counter()
        engine.check(record.question, record.answer, record.contexts)
        seconds.append(time.perf_counter() - start)
    print(
        f"{file.name}: {len(seconds)} answers, mean {sum(seconds) / len(seconds):.2f} s, median {median(seconds):.2f} s"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--audit", type=Path, action="append", default=[])
    parser.add_argument("--check", type=Path, action="append", default=[])
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    engine = Engine(Settings(preset=arguments.preset))
    engine.check("When?", f"It opens at {time.time()}.", as_chunks(["The gate of the old harbour opens at six."] * 3))
    with tempfile.TemporaryDirectory() as empty:
        os.environ["TRUSTWORTHY_RAG_HOME"] = os.environ["TRUSTWORTHY_RAG_CACHE"] = empty
        for file in arguments.check:
            time_answers(file, engine)
        for path in arguments.audit:
            time_audit(path, engine)


if __name__ == "__main__":
    main()
