"""The workspace's one SQLite file: its format, its migrations and its transactions."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from trustworthy_rag.errors import InputError
from trustworthy_rag.workspace.decision_log import add_anchors
from trustworthy_rag.workspace.format_5 import to_format_5

Migration = str | Callable[[sqlite3.Connection], None]


def _to_format_2(db: sqlite3.Connection) -> None:
    add_anchors(db)
    for id, body in db.execute("SELECT id, origin FROM knowledge_bases").fetchall():
        origin = json.loads(body)
        if table := origin.pop("database", None):
            origin["source"] = {"kind": "postgres", "options": {name: value or "" for name, value in table.items()}}
        if paths := origin.pop("paths", None):
            origin["source"] = {"kind": "paths", "options": {"paths": paths}}
        db.execute("UPDATE knowledge_bases SET origin = ? WHERE id = ?", (json.dumps(origin), id))


def _to_format_4(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE last_experiment "
        "(part TEXT PRIMARY KEY, base INTEGER REFERENCES knowledge_bases ON DELETE CASCADE, body TEXT NOT NULL)"
    )
    names = {
        "name": "paper-approximate",
        "notice": "Scored by paper-approximate, an earlier paper preset that did not reproduce the published scores.",
    }
    renamed = "json_insert(json_set(body, '$.preset', :name), '$.{}[#]', :notice)".format
    for statement in (
        f"UPDATE answers SET body = {renamed('notices')} WHERE json_extract(body, '$.preset') = 'paper'",
        f"UPDATE runs SET body = {renamed('notes')} WHERE preset = 'paper' AND kind = 'audit'",
        "UPDATE runs SET name = replace(name, ' · paper · ', ' · ' || :name || ' · ') WHERE kind = 'experiment'",
        "UPDATE runs SET preset = :name WHERE preset = 'paper'",
        "UPDATE trials SET design = json_set(design, '$.trial.preset', :name) "
        "WHERE json_extract(design, '$.trial.preset') = 'paper'",
        "UPDATE profiles SET body = json_set(body, '$.preset', :name) WHERE json_extract(body, '$.preset') = 'paper'",
    ):
        db.execute(statement, names)


# Migration n takes format n - 1 to format n. Once released, one is never edited: add the next.
MIGRATIONS: tuple[Migration, ...] = (
    """
    CREATE TABLE knowledge_bases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        revision INTEGER NOT NULL DEFAULT 0,  -- rises when its documents or its baseline change
        updated TEXT NOT NULL,
        approved TEXT,
        origin TEXT NOT NULL DEFAULT '{}'
    );
    CREATE TABLE documents (
        base INTEGER NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
        approved INTEGER NOT NULL,  -- 1 for the baseline's copy
        position INTEGER NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (base, approved, position)
    );
    CREATE TABLE chunks (
        base INTEGER NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
        position INTEGER NOT NULL,
        identity TEXT NOT NULL,
        digest TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (base, position)
    );
    CREATE TABLE decisions (
        base INTEGER NOT NULL REFERENCES knowledge_bases ON DELETE CASCADE,
        choice TEXT NOT NULL, subject TEXT NOT NULL, scope TEXT NOT NULL, about TEXT NOT NULL, note TEXT NOT NULL,
        who TEXT NOT NULL, made TEXT NOT NULL, batch TEXT NOT NULL, undone INTEGER NOT NULL,
        UNIQUE (base, batch, choice, subject, scope)
    );
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        base INTEGER REFERENCES knowledge_bases ON DELETE CASCADE,
        revision INTEGER NOT NULL DEFAULT 0,  -- an audit's is its knowledge base's; any other rises with its labels
        preset TEXT NOT NULL,
        sample INTEGER NOT NULL DEFAULT 0,
        created TEXT NOT NULL,
        body TEXT NOT NULL DEFAULT '{}'
    );
    CREATE TABLE trials (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        key TEXT NOT NULL UNIQUE,  -- a hash of all that its answers depend on
        design TEXT NOT NULL
    );
    CREATE TABLE samples_added (digest TEXT PRIMARY KEY);  -- so that a deleted sample run stays deleted
    CREATE TABLE answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        label TEXT NOT NULL DEFAULT '',  -- as the log has it
        attack TEXT NOT NULL DEFAULT '',
        mark INTEGER,  -- the analyst's, which outranks the label: 1 for bad, 0 for good
        passages TEXT NOT NULL DEFAULT '',  -- a line each, to search in
        body TEXT NOT NULL
    );
    CREATE INDEX answers_by_run ON answers (run);
    CREATE TABLE waiting_rows (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE INDEX waiting_rows_by_run ON waiting_rows (run);
    CREATE TABLE audited_chunks (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        position INTEGER NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run, position)
    );
    CREATE TABLE audited_columns (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        first INTEGER NOT NULL,  -- the position of its first chunk
        facts BLOB NOT NULL,  -- an Arrow IPC stream, with a row a chunk
        scores BLOB NOT NULL,  -- little-endian float64, one a chunk and signal
        PRIMARY KEY (run, first)
    );
    CREATE TABLE profiles (name TEXT PRIMARY KEY COLLATE NOCASE, body TEXT NOT NULL);
    CREATE TABLE remembered (
        key BLOB PRIMARY KEY,  -- a hash of the content and of the model or signal
        base INTEGER REFERENCES knowledge_bases ON DELETE CASCADE,  -- the first to need it
        value BLOB NOT NULL
    );
    CREATE INDEX remembered_by_base ON remembered (base);
    CREATE TABLE jobs (
        base INTEGER UNIQUE REFERENCES knowledge_bases ON DELETE CASCADE,  -- one of these three is set
        run INTEGER UNIQUE REFERENCES runs ON DELETE CASCADE,
        experiment INTEGER UNIQUE,
        state TEXT NOT NULL,
        label TEXT NOT NULL DEFAULT '', done INTEGER NOT NULL DEFAULT 0, total INTEGER NOT NULL DEFAULT 0,
        unit TEXT NOT NULL DEFAULT '',
        seconds_left REAL,
        message TEXT NOT NULL DEFAULT ''
    );
    """,
    _to_format_2,
    "ALTER TABLE decisions ADD COLUMN seen TEXT NOT NULL DEFAULT 'null';",
    _to_format_4,
    to_format_5,
)
_WAIT_SECONDS = 120  # for another process's write


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def insert(db: sqlite3.Connection, table: str, **values: object) -> int:
    """Returns the new row's id."""
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(statement, tuple(values.values())).lastrowid or 0


class Database:
    """Each use has its own connection, so that any thread or process may call."""

    def __init__(self, file: Path, migrations: Sequence[Migration] = MIGRATIONS) -> None:
        self.file = file
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._format(len(migrations)) < len(migrations):
                with FileLock(file.with_suffix(".lock")):
                    self._migrate(migrations)
        except OSError as error:
            raise InputError(
                f"The workspace {file.parent} cannot be used ({error.strerror}): set TRUSTWORTHY_RAG_HOME to "
                "another folder."
            ) from error

    def rows(self, query: str, *values: object) -> list[Any]:
        """All at once. For many large bodies, iterate inside `reading` instead."""
        with self.reading() as db:
            return db.execute(query, values).fetchall()

    def change(self, statement: str, *values: object) -> int:
        """Returns how many rows it changed."""
        with self.writing() as db:
            return db.execute(statement, values).rowcount

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All reads inside see one state."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is stored, or none."""
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.file, timeout=_WAIT_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("PRAGMA secure_delete = ON")
                yield db
        except sqlite3.IntegrityError as error:
            raise InputError("The knowledge base or run was deleted in the meantime: create it again.") from error
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The workspace {self.file} cannot be used ({error}): check the disk and the file, "
                "or set TRUSTWORTHY_RAG_HOME to another folder."
            ) from error

    def _format(self, newest: int) -> int:
        # SQLite would create a missing file, and delete the log beside an empty one.
        if not self.file.exists() or not self.file.stat().st_size:
            return 0
        version: int = self.rows("PRAGMA user_version")[0][0]
        if version > newest:
            raise InputError(
                f"The workspace {self.file} has format {version}, and this release reads up to {newest}, so it was "
                "left untouched: upgrade Trustworthy RAG, or set TRUSTWORTHY_RAG_HOME to another folder."
            )
        return version

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        """Under the lock, so a file with no format is not one that another process is just making."""
        done = self._format(len(migrations))
        if not done and self.file.exists():
            raise InputError(
                f"The workspace {self.file} has been emptied, so its baselines and decisions are gone: restore it from "
                "a backup, or delete the file to start afresh."
            )
        try:
            with self._connection() as db:
                db.execute("PRAGMA journal_mode = WAL")  # readers then never wait for a writer
                for version, migration in enumerate(migrations[done:], done + 1):
                    if isinstance(migration, str):
                        db.executescript(f"BEGIN IMMEDIATE; {migration}")  # it commits a transaction begun before it
                    else:
                        db.execute("BEGIN IMMEDIATE")
                        migration(db)
                    db.execute(f"PRAGMA user_version = {version}")
                    db.execute("COMMIT")
                    done = version
        finally:
            if not done:  # or the next start would take it for an emptied one
                self.file.unlink(missing_ok=True)
