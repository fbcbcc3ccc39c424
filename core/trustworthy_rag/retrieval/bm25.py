"""Search by words, with SQLite's BM25. It finds the form numbers, acronyms and names that vectors blur."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Sequence

_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_PART = re.compile(r"[^\W\d_]+|\d+")  # so that SF182, SF-182 and SF 182 are one thing


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='porter unicode61')")
        self._db.executemany("INSERT INTO words(rowid, text) VALUES (?, ?)", enumerate(map(_parts, texts)))

    def search(self, question: str, k: int) -> list[int]:
        """Up to k rows, the best first."""
        # In quotes, and of letters and digits alone, a word cannot act as query syntax.
        phrases = dict.fromkeys(f'"{_parts(word)}"' for word in _WORD.findall(question))
        query = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank, rowid LIMIT ?"
        with self._lock:
            return [row for (row,) in self._db.execute(query, (" OR ".join(phrases) or '""', k))]


def _parts(text: str) -> str:
    return " ".join(_PART.findall(text))
