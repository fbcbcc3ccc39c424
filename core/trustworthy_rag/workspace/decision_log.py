"""A knowledge base's decisions in the store, kept anchored to the text of its chunks."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from trustworthy_rag.audit.corpus import Corpus, CorpusChunk
from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.log import Anchor, Decision
from trustworthy_rag.audit.evidence import digest

_COLUMNS = "choice, subject, scope, about, note, who, made, batch, undone, quote, anchors"


def read_log(db: sqlite3.Connection, base: int) -> list[Decision]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM decisions WHERE base = ? ORDER BY rowid", (base,))
    return [
        Decision(*texts, bool(undone), quote, tuple(Anchor(**one) for one in json.loads(anchors)))  # type: ignore[call-arg]
        for *texts, undone, quote, anchors in rows
    ]


def write_log(db: sqlite3.Connection, base: int, log: Sequence[Decision], stored: Sequence[Decision]) -> None:
    """Writes those that differ from what is `stored`. Each keeps its place in the log."""
    known = set(stored)
    rows = (vars(one) | {"anchors": json.dumps([*map(asdict, one.anchors)])} for one in log if one not in known)
    db.executemany(
        f"INSERT INTO decisions (base, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
        f"ON CONFLICT DO UPDATE SET ({_COLUMNS}) = (excluded.{_COLUMNS.replace(', ', ', excluded.')})",
        [(base, *row.values()) for row in rows],
    )


def anchor_log(db: sqlite3.Connection, base: int, *, search: bool = True) -> None:
    """To the stored chunks."""
    log = read_log(db, base)
    if any(one.is_on_text for one in log):
        rows = db.execute("SELECT identity, json(body) FROM chunks WHERE base = ? ORDER BY position", (base,))
        write_log(db, base, anchored(log, _corpus(rows), search=search), log)


def add_anchors(db: sqlite3.Connection) -> None:
    """The migration to format 2. Text that has left a knowledge base may come back, so its audits are read too."""
    db.execute("ALTER TABLE decisions ADD COLUMN quote TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE decisions ADD COLUMN anchors TEXT NOT NULL DEFAULT '[]'")
    for (base,) in db.execute("SELECT DISTINCT base FROM decisions").fetchall():
        anchor_log(db, base, search=False)
        for (run,) in db.execute("SELECT id FROM runs WHERE base = ? AND kind = 'audit'", (base,)).fetchall()[::-1]:
            if not (left := [one for one in read_log(db, base) if one.is_on_text and not one.quote]):
                break
            rows = db.execute(
                "SELECT json_extract(body, '$.identity'), json_extract(body, '$.scored.chunk') FROM audited_chunks "
                "WHERE run = ? ORDER BY position",
                (run,),
            )
            write_log(db, base, anchored(left, _corpus(rows), search=False), left)


def _corpus(rows: Iterable[tuple[str, str]]) -> Corpus:
    chunks = ((identity, json.loads(body)) for identity, body in rows)
    return Corpus(
        CorpusChunk(one["document"], identity, one["start"], one["text"], digest(one["text"]))
        for identity, one in chunks
    )
