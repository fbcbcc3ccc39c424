"""Scores of pairs, kept on disk, so that a long run resumes and a refit is cheap. It holds hashes, never text."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from trustworthy_rag import progress
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models import priority

logger = logging.getLogger(__name__)

P = TypeVar("P", bound=tuple[object, object])

MOST_PAIRS = 500_000  # about 40 MB


class Inference(NamedTuple):
    """Probabilities that a premise entails, and that it contradicts, a hypothesis."""

    entailment: float
    contradiction: float


def pair_key(model: str, premise: object, hypothesis: object) -> bytes:
    return hashlib.sha256(json.dumps([model, premise, hypothesis]).encode()).digest()[:16]


def inferred(
    model: str,
    pairs: Sequence[P],
    batched: Callable[[list[P]], Iterable[list[P]]],
    score: Callable[[list[list[P]]], Iterator[Iterable[Iterable[float]]]],
    label: str,
) -> list[Inference]:
    """Scores each distinct pair that the cache lacks, and stores each batch as it comes."""
    keys, stored = {pair: pair_key(model, *pair) for pair in pairs}, _in_folder(cache_folder())
    scores = stored.get(list(keys.values()))
    batches = list(batched([pair for pair, key in keys.items() if key not in scores]))
    results = score(batches)
    for batch in batches:
        progress.report(label, len(scores), len(keys), "pairs")
        priority.yield_to_foreground()
        fresh = {keys[pair]: Inference(*map(float, row)) for pair, row in zip(batch, next(results), strict=True)}
        stored.put(fresh)
        scores |= fresh
    return [scores[keys[pair]] for pair in pairs]


@cache
def _in_folder(folder: Path) -> "PairCache":
    return PairCache(folder / "nli.sqlite")


class PairCache:
    """When full, it drops the pairs unused for longest. A cache that cannot be used costs time, never a result."""

    def __init__(self, file: Path, most_pairs: int = MOST_PAIRS) -> None:
        self._file = file
        self._most_pairs = most_pairs
        self._warned = False
        self._room = 0  # pairs that may come before it is next trimmed, which reads the whole table

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Inference]:
        found: dict[bytes, Inference] = {}
        try:
            with self._open() as db:
                query = "SELECT entailment, contradiction FROM pairs WHERE key = ?"
                found = {key: Inference(*row) for key in keys for row in db.execute(query, (key,))}
                db.executemany("UPDATE pairs SET used = ? WHERE key = ?", [(time.time(), key) for key in found])
        except (sqlite3.Error, OSError) as error:
            self._warn(error)
        return found

    def put(self, scores: Mapping[bytes, Inference]) -> None:
        try:
            with self._open() as db:
                rows = [(key, *inference, time.time()) for key, inference in scores.items()]
                db.executemany("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?, ?)", rows)
                self._room -= len(rows)
                if self._room < 0:
                    self._room = self._most_pairs // 100
                    oldest = "SELECT key FROM pairs ORDER BY used DESC LIMIT -1 OFFSET ?"
                    db.execute(f"DELETE FROM pairs WHERE key IN ({oldest})", [self._most_pairs])
        except (sqlite3.Error, OSError) as error:
            self._warn(error)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=30)) as db, db:
            db.execute("PRAGMA synchronous = OFF")  # an answer writes here several times
            db.execute(
                "CREATE TABLE IF NOT EXISTS pairs "
                "(key BLOB PRIMARY KEY, entailment REAL, contradiction REAL, used REAL) WITHOUT ROWID"
            )
            db.execute("CREATE INDEX IF NOT EXISTS pairs_by_use ON pairs (used)")
            yield db

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            logger.warning("The cache %s cannot be used (%s), so work is repeated: delete it.", self._file, error)
