"""Search by words, with SQLite's BM25. It finds the form numbers, acronyms and names that vectors blur."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Sequence

_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_PART = re.compile(r"[^\W\d_]+|\d+")  # so that SF182, SF-182 and SF 182 are one thing
_SPARE = 32  # times as many are fetched, since ids are not in the order of the rows and all that tie must be seen


class WordIndex:
    def __init__(self, texts: Sequence[str], earlier: "WordIndex | None" = None) -> None:
        """It starts from a copy of the `earlier` one: a word's weight depends on all the texts, so none is shared."""
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._texts = texts
        self._rows: dict[int, int] = {}  # by the id in the table
        unused: dict[str, list[int]] = {}
        if earlier:
            with earlier._lock:
                earlier._db.backup(self._db)
            for id, row in earlier._rows.items():
                unused.setdefault(earlier._texts[row], []).append(id)
        else:
            self._db.execute("CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='porter unicode61')")
        with self._db:
            for row, text in enumerate(texts):
                ids = unused.get(text)
                self._rows[ids.pop() if ids else self._add(text)] = row
            gone = ((id, _parts(text)) for text, ids in unused.items() for id in ids)
            self._db.executemany("INSERT INTO words(words, rowid, text) VALUES ('delete', ?, ?)", gone)

    def search(self, question: str, k: int) -> list[int]:
        """Up to k rows, the best first. Of two as good, the earlier comes first."""
        # In quotes, and of letters and digits alone, a word cannot act as query syntax.
        phrases = " OR ".join(dict.fromkeys(f'"{_parts(word)}"' for word in _WORD.findall(question))) or '""'
        query, most = "SELECT rank, rowid FROM words WHERE words MATCH ? ORDER BY rank, rowid LIMIT ?", k * _SPARE
        while True:
            with self._lock:
                found = self._db.execute(query, (phrases, most)).fetchall()
            if len(found) < most or found[-1][0] > found[k - 1][0]:
                return [row for _, row in sorted((rank, self._rows[id]) for rank, id in found)[:k]]
            most *= _SPARE

    def _add(self, text: str) -> int:
        return self._db.execute("INSERT INTO words(text) VALUES (?)", (_parts(text),)).lastrowid or 0


def _parts(text: str) -> str:
    return " ".join(_PART.findall(text))
