"""A knowledge base's decisions in the store, kept anchored to the text of its chunks."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import starmap

from trustworthy_rag.audit.corpus import Corpus
from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.evidence import corpus_chunk
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.workspace import contents, serialization

_AS_JSON = ("anchors", "seen")


def _columns(db: sqlite3.Connection) -> dict[str, str]:
    """By field. A migration finds fewer than today's."""
    names = [name for _, name, *_ in db.execute("PRAGMA table_info(decisions)") if name != "base"]
    return {"when" if name == "made" else name: name for name in names}


def read_log(db: sqlite3.Connection, base: int) -> list[Decision]:
    columns = _columns(db)
    rows = db.execute(f"SELECT {', '.join(columns.values())} FROM decisions WHERE base = ? ORDER BY rowid", (base,))
    fields = (zip(columns, row, strict=True) for row in rows)
    return [
        serialization.build(Decision, {name: json.loads(value) if name in _AS_JSON else value for name, value in one})
        for one in fields
    ]


def write_log(db: sqlite3.Connection, base: int, log: Sequence[Decision], stored: Sequence[Decision]) -> None:
    """Writes those that differ from what is `stored`. Each keeps its place in the log."""
    known, columns = set(stored), _columns(db)
    names, rows = ", ".join(columns.values()), (asdict(one) for one in log if one not in known)
    db.executemany(
        f"INSERT INTO decisions (base, {names}) VALUES (?{', ?' * len(columns)}) "
        f"ON CONFLICT DO UPDATE SET ({names}) = (excluded.{names.replace(', ', ', excluded.')})",
        [(base, *(json.dumps(row[name]) if name in _AS_JSON else row[name] for name in columns)) for row in rows],
    )


def anchor_log(db: sqlite3.Connection, base: int) -> None:
    """To the stored chunks. It reads only the documents that hold a decision's text, or that one is about."""
    if log := [one for one in read_log(db, base) if one.is_on_text]:
        ids = contents.holding(db, base, {one.subject for one in log}, {one.about for one in log if not one.quote})
        write_log(db, base, anchored(log, Corpus(starmap(corpus_chunk, contents.with_identities(db, ids)))), log)


def add_anchors(db: sqlite3.Connection) -> None:
    """The migration to format 2. Text that has left a knowledge base may come back, so its audits are read too."""
    db.execute("ALTER TABLE decisions ADD COLUMN quote TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE decisions ADD COLUMN anchors TEXT NOT NULL DEFAULT '[]'")
    for (base,) in db.execute("SELECT DISTINCT base FROM decisions").fetchall():
        rows = db.execute("SELECT identity, json(body) FROM chunks WHERE base = ? ORDER BY position", (base,))
        log = read_log(db, base)
        write_log(db, base, anchored(log, _corpus(rows), search=False), log)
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
    return Corpus(corpus_chunk(serialization.load(Chunk, body), identity) for identity, body in rows)
