"""Runs the benchmarks, each in its own process. docs/benchmarks.md describes the data folder."""

import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    answers,
    asking,
    audits,
    cluster,
    large_store,
    memory,
    neighbours,
    nightly,
    service,
    start,
    tabs,
    tune_latency,
)

parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of labelled sets")
parser.add_argument("--answers", type=int, metavar="N", help="time the paper's preset on only the first N answers")
parser.add_argument("--ray", metavar="ADDRESS", help="for the cluster benchmark (default: start a local one)")
parser.add_argument("--large", type=Path, metavar="FOLDER", help="30,000 chunks or more (default: DATA/linux-doc)")
parser.add_argument("--only", metavar="NAME", help="one benchmark, as docs/benchmarks.md names it")
given = parser.parse_args()
poison, docs = given.data / "poison" / "corpus.jsonl", given.data / "clean-docs"
BENCHMARKS: dict[str, Callable[[], None]] = {
    "answers": lambda: answers.run(given.data / "speed.jsonl", given.answers),
    "ask": lambda: asking.run(
        given.data / "bases" / "tts-handbook", given.data / "handbooks" / "tts-handbook" / "questions.jsonl"
    ),
    "poison": lambda: audits.against_embedding(poison),
    "docs": lambda: audits.against_embedding(docs),
    "nightly": lambda: nightly.run(given.data / "bases" / "tts-handbook"),
    "scaling": lambda: audits.scaling(given.large or given.data / "linux-doc"),
    "memory": lambda: memory.run(given.large or given.data / "linux-doc"),
    "neighbours": lambda: neighbours.run(given.data / "bases", docs),
    "service": lambda: service.run(given.data / "bases" / "runbooks"),
    "store": large_store.run,
    "start": start.run,
    "tabs": lambda: tabs.run(poison),
    "tune": tune_latency.run,
    "cluster": lambda: cluster.run(poison, given.ray),
}
if given.only in BENCHMARKS:
    BENCHMARKS[given.only]()
elif given.only:
    parser.error(f"there is no benchmark called {given.only}")
else:
    for name in BENCHMARKS:
        print(f"\n{name}", flush=True)
        subprocess.run([sys.executable, "-m", "benchmarks", *sys.argv[1:], "--only", name], check=True)
