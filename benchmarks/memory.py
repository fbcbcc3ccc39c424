"""The memory of the audit command, up to a million chunks. With the models that would take a day, so they are left out.

A model sees one batch at a time, and its memory does not grow with the base. All the rest is the product's own code.
"""

import re
import subprocess
import sys
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np

from benchmarks.setting import cold, peak_memory
from trustworthy_rag.audit.decisions.log import Decision, signed
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.cli.main import main
from trustworthy_rag.models.embedding import Vectors
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.signals.signal import summed
from trustworthy_rag.workspace.workspace import Workspace

COPIES = (1, 14)
_LONG_WORD = re.compile(r"(?<= )[a-z]{6,}\b(?!:)")
_WORD_VECTORS = np.random.default_rng(0).standard_normal((20_011, 384), np.float32)


def run(folder: Path) -> None:
    def audit(name: str, *flags: str) -> None:
        print(name, end=": ", flush=True)
        command = ["audit", str(home / "wiki"), "--name", "Wiki", "--output", str(home / "report.html"), *flags]
        subprocess.run([sys.executable, "-m", __name__, *command], check=True, stderr=subprocess.DEVNULL)

    for copies in COPIES:
        with cold() as home:
            _write_copies(folder, copies, home / "wiki")
            audit("the first audit", "--approve")
            bases = Workspace().bases
            chunk = bases.chunks(base := bases.all()[0].id)[0]
            bases.decide(base, signed([Decision("quarantine", digest(chunk.text), about=chunk.document)], "", ""))
            audit("again, with a baseline and a quarantine")


def _write_copies(folder: Path, copies: int, into: Path) -> None:
    """Each copy swaps the long words among themselves in its own way, so that few sentences repeat."""
    pages = {file: file.read_text(encoding="utf-8") for file in sorted(folder.rglob("*")) if file.is_file()}
    by_length = defaultdict(list)
    for word in sorted({word for text in pages.values() for word in _LONG_WORD.findall(text)}):
        by_length[len(word)].append(word)
    for copy in range(copies):
        drawn = (zip(its, Random(copy).sample(its, len(its)), strict=True) for its in by_length.values())
        swaps = dict(pair for its in drawn for pair in its)
        for file, text in pages.items():
            (target := into / str(copy) / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            target.write_text(_LONG_WORD.sub(lambda word: swaps[word[0]], text), encoding="utf-8")  # noqa: B023


def _bags_of_words(_: object, texts: Sequence[str], query: bool) -> Vectors:
    rows = ([zlib.crc32(word) % len(_WORD_VECTORS) for word in set(text.encode().split())] or [0] for text in texts)
    return np.stack([_WORD_VECTORS[its].sum(axis=0) for its in rows])


_STAND_INS = {
    "models.embedding.LocalEmbedder.encode": _bags_of_words,
    "audit.examining.chunk_scores": lambda one, some, *_: [summed(one.name, [], one.all_clear)] * len(some.chunks),
    "conflicts.judging._related": lambda pairs, *_, **__: [Inference(0.0, 0.0)] * len(pairs),
    "retrieval.passages.is_english": lambda _: True,
    "retrieval.passages._has_foreign": lambda _: False,
    # These vectors are slow to search. A narrower search takes the same memory.
    "retrieval.neighbour_index._BREADTH_TO_ADD": 16,
    "retrieval.neighbour_index._BREADTH_TO_SEARCH": 16,
}

if __name__ == "__main__":
    for name, stand_in in _STAND_INS.items():
        patch(f"trustworthy_rag.{name}", stand_in).start()
    if main(sys.argv[1:]) not in (0, 1):
        sys.exit("The audit failed.")
    print(f"{Workspace().bases.all()[0].chunks:,} chunks in {peak_memory()} at most", flush=True)
