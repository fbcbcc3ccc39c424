"""Chunks from a PostgreSQL table, such as a pgvector store. Nothing is written, and no password is kept or shown."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, first_line, needs_extra
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.postgres_url import parameters, without_password
from trustworthy_rag.ingest.sources.records import Record, read_records
from trustworthy_rag.ingest.sources.source import Option
from trustworthy_rag.ingest.sources.vector_store import COLLECTION_HELP

if TYPE_CHECKING:
    from psycopg import Connection

LANGCHAIN_TABLE = "langchain_pg_embedding"
_ROWS_A_PAGE = 1000
_SETTINGS = {"statement_timeout": "300s"}
_COLUMNS = """
    SELECT attname AS name, quote_ident(attname) AS quoted,
        EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)) AS is_key
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
        AND typname NOT IN ('vector', 'halfvec', 'sparsevec', 'tsvector', 'bytea', 'bit', '_float4', '_float8')
    ORDER BY attnum
"""
_TABLE = """
    SELECT oid::regclass::text AS quoted, relnamespace::regnamespace::text AS schema, relname,
        row_security_active(oid) AS filtered
    FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND (
        (relname = $1 AND pg_table_is_visible(oid))
        OR (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace) || '.' || relname = $1)
"""


_URL = Option(
    "Database URL",
    "--postgres",
    "read a table in place of files; the password may be in PGPASSWORD",
    "postgresql://reader@localhost:5432/wiki",
)
_TABLE_NAME = Option("Table", "--table", f"of --postgres (default: LangChain's {LANGCHAIN_TABLE})", LANGCHAIN_TABLE)
_COLLECTION = Option("LangChain collection", "--collection", COLLECTION_HELP, "All")


@dataclass(frozen=True)
class Postgres:
    kind: ClassVar[str] = "postgres"
    label: ClassVar[str] = "PostgreSQL"

    url: Annotated[str, _URL]
    password: Annotated[str, Option("Password", kind="secret")] = field(default="", repr=False)
    table: Annotated[str, _TABLE_NAME] = ""
    collection: Annotated[str, _COLLECTION] = ""

    def __post_init__(self) -> None:
        url, password = without_password(self.url)
        tidied = {"url": url, "password": password or self.password, "table": self.table.strip() or LANGCHAIN_TABLE}
        vars(self).update(tidied, collection=self.collection.strip())

    @property
    def name(self) -> str:
        return self.table

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        """With no password, those of PGPASSWORD and the password file are tried."""
        try:
            import psycopg
            from psycopg.rows import dict_row
        except ImportError as error:
            raise InputError(needs_extra("Reading PostgreSQL", "postgres")) from error
        progress.report("Connecting to the database")
        url, known, others = parameters(self.url, {one.keyword.decode() for one in psycopg.pq.Conninfo.get_defaults()})
        given: dict[str, Any] = known | {"password": self.password or None, "client_encoding": "UTF8"}
        try:
            # Nothing is prepared, and nothing is set beyond the transaction, so that a connection pooler can serve it.
            with psycopg.connect(
                url, prepare_threshold=None, cursor_factory=psycopg.RawCursor, row_factory=dict_row, **given
            ) as db:
                db.server_cursor_factory = psycopg.RawServerCursor
                db.read_only, db.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
                ignored = _apply(db, _SETTINGS | others)
                records, key, notes = _fetch(db, self)
        except (psycopg.Error, ValueError) as error:
            said = first_line(error).replace(self.password, "[password]") if self.password else first_line(error)
            raise InputError(
                f"{self.url} cannot be read ({said}): check the address, the password and the user's right to SELECT."
            ) from None
        if ignored:
            notes.append(f"These parameters of the URL are for other programs, and were ignored: {some(ignored)}.")
        return read_records(self.table, records, columns, key, notes=notes)


def _apply(db: "Connection[Any]", settings: Mapping[str, str]) -> list[str]:
    """Returns the names that the server does not know. One with a dot is the application's own, such as a tenant."""
    ignored = []
    for name, value in settings.items():
        if "." in name or db.execute("SELECT 1 WHERE current_setting($1, true) IS NOT NULL", [name]).fetchone():
            db.execute("SELECT set_config($1, $2, true)", [name, value])
        else:
            ignored.append(name)
    return ignored


def _fetch(db: "Connection[Any]", source: Postgres) -> tuple[list[Record], str | None, list[str]]:
    """The rows as of one moment, the column that is their key, and notes."""
    if not (table := db.execute(_TABLE, [source.table]).fetchone()):
        raise InputError(f"{source.url} has no table called {source.table}: name it, as SCHEMA.TABLE if need be.")
    columns = db.execute(_COLUMNS, [table["quoted"]]).fetchall()
    keys = [one for one in columns if one["is_key"]]
    chosen, arguments = _collection(db, source, table["schema"], [one["name"] for one in columns])
    rows = f"SELECT {', '.join(one['quoted'] for one in columns)} FROM {table['quoted']} {chosen}"
    [counted] = db.execute(f"SELECT count(*) FROM ({rows} LIMIT {limits.MAX_ROWS + 1}) r", arguments)
    if not 0 < (total := counted["count"]) <= limits.MAX_ROWS:
        raise InputError(
            f"{source.table} has {f'over {limits.MAX_ROWS:,} rows, the limit' if total else 'no rows'}: "
            "choose another table, a view or a collection."
        )
    order, found, size = ", ".join(f"r.{one['quoted']}" for one in keys) or "1", list[Record](), 0
    with db.cursor("records") as cursor:
        cursor.execute(f"SELECT to_json(r.*)::text AS record FROM ({rows}) r ORDER BY {order}", arguments)
        while page := [one["record"] for one in cursor.fetchmany(_ROWS_A_PAGE)]:
            limits.check_total(1, size := size + sum(map(len, page)))
            found += [_record(number, one) for number, one in enumerate(page, len(found) + 1)]
            progress.report("Reading the table", len(found), total, "rows")
    notes = [f"{source.table} has row-level security, so only the rows that this user may see were read."]
    return found, keys[0]["name"] if len(keys) == 1 else None, notes * table["filtered"]


def _collection(db: "Connection[Any]", source: Postgres, schema: str, columns: list[str]) -> tuple[str, list[object]]:
    """The condition that picks one of LangChain's collections, and its arguments."""
    if not source.collection:
        return "", []
    if "collection_id" not in columns:
        raise InputError(f"{source.table} has no collections, as LangChain's table has: leave the collection out.")
    listed = db.execute(f"SELECT name, uuid FROM {schema}.langchain_pg_collection ORDER BY name")
    known = {one["name"]: one["uuid"] for one in listed}
    if source.collection not in known:
        raise InputError(f"There is no collection called {source.collection}: choose among {some(list(known))}.")
    return "WHERE collection_id = $1", [known[source.collection]]


def _record(number: int, text: str) -> Record:
    try:
        record: Record = json.loads(text)
    except RecursionError:
        raise InputError(
            f"Row {number} holds JSON that is nested too deeply: mend it, or read a view without it."
        ) from None
    return record
