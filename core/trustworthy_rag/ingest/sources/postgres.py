"""Chunks from a PostgreSQL table, such as a pgvector store. Nothing is written, and no password is kept or shown."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, first_line, needs_extra
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Option
from trustworthy_rag.ingest.tables.column_choice import guess_columns
from trustworthy_rag.ingest.tables.rows import Row, Rows
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows

LANGCHAIN_TABLE = "langchain_pg_embedding"
_ROWS_A_PAGE = 1000
_CONNECT_SECONDS, _QUERY_SECONDS = 10, 300
_METADATA = ("cmetadata", "langchain_metadata", "metadata", "metadata_")  # their fields stand as columns of their own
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
_COLLECTION = Option("LangChain collection", "--collection", "of LangChain's table (default: all)", "All")


@dataclass(frozen=True)
class Postgres:
    kind: ClassVar[str] = "postgres"
    label: ClassVar[str] = "PostgreSQL"

    url: Annotated[str, _URL]
    password: Annotated[str, Option("Password", kind="secret")] = field(default="", repr=False)
    table: Annotated[str, _TABLE_NAME] = ""
    collection: Annotated[str, _COLLECTION] = ""

    def __post_init__(self) -> None:
        url, password = _without_password(self.url)
        tidied = {"url": url, "password": password or self.password, "table": self.table.strip() or LANGCHAIN_TABLE}
        vars(self).update(tidied, collection=self.collection.strip())

    @property
    def name(self) -> str:
        return self.table

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        return _read_table(self, self.password or None, columns)


def _without_password(url: str) -> tuple[str, str | None]:
    """The URL, which may then be stored and shown, and its password, which may not."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme.partition("+")[0] in ("postgres", "postgresql") and parts.port != 0
    except ValueError:
        usable = False
    # A bare "@", "/", "?" or "#" in a password would put the rest of it into another part of the URL.
    if not usable or url.count("@") > 1 or ("@" in url and "@" not in parts.netloc) or parts.fragment:
        raise InputError(
            "A database URL reads postgresql://USER@HOST:PORT/DATABASE: give its password apart, or percent-encode it."
        )
    options = dict(parse_qsl(parts.query))
    password = options.pop("password", None) or (unquote(parts.password) if parts.password else None)
    if "sslpassword" in options:
        raise InputError("A database URL cannot hold sslpassword: use a client key that has none.")
    host, query = parts.netloc.rpartition("@")[2], f"?{urlencode(options)}" if options else ""
    return f"postgresql://{f'{parts.username}@' if parts.username else ''}{host}{parts.path}{query}", password


def _read_table(source: Postgres, password: str | None, columns: Mapping[str, Columns]) -> Reading:
    """With no password, those of PGPASSWORD and the password file are tried."""
    try:
        import asyncpg
    except ImportError as error:
        raise InputError(needs_extra("Reading PostgreSQL", "postgres")) from error
    try:
        rows, key = asyncio.run(_fetch(asyncpg, source, password))
    except (asyncpg.PostgresError, asyncpg.InterfaceError, OSError, TimeoutError, ValueError) as error:
        said = first_line(error).replace(password, "[password]") if password else first_line(error)
        raise InputError(
            f"{source.url} cannot be read ({said}): check the address, the password and the user's right to SELECT."
        ) from None
    gathered, fields = Gathered(), [row.fields for row in rows.rows]
    names = [name for name in dict.fromkeys(name for row in fields for name in row) if name != key]
    langchain = "cmetadata" in names or source.table == LANGCHAIN_TABLE
    guess = Columns(("document",)) if langchain else guess_columns(names, fields)
    gather_rows(gathered, rows, source.table, "", columns, replace(guess, id=key or guess.id))
    return gathered.reading()


async def _fetch(driver: Any, source: Postgres, password: str | None) -> tuple[Rows, str | None]:
    """The rows as of one moment, and the column that is their key."""
    progress.report("Connecting to the database")
    db = await driver.connect(
        source.url, password=password, timeout=_CONNECT_SECONDS, command_timeout=_QUERY_SECONDS, statement_cache_size=0
    )
    try:
        async with db.transaction(isolation="repeatable_read", readonly=True):
            if not (table := await db.fetchrow(_TABLE, source.table)):
                raise InputError(
                    f"{source.url} has no table called {source.table}: name it, as SCHEMA.TABLE if need be."
                )
            columns = await db.fetch(_COLUMNS, table["quoted"])
            keys = [one for one in columns if one["is_key"]]
            chosen, arguments = await _collection(db, source, table, [one["name"] for one in columns])
            rows = f"SELECT {', '.join(one['quoted'] for one in columns)} FROM {table['quoted']} {chosen}"
            total = await db.fetchval(f"SELECT count(*) FROM ({rows} LIMIT {limits.MAX_ROWS + 1}) r", *arguments)
            if not 0 < total <= limits.MAX_ROWS:
                raise InputError(
                    f"{source.table} has {f'over {limits.MAX_ROWS:,} rows, the limit' if total else 'no rows'}: "
                    "choose another table, a view or a collection."
                )
            order = ", ".join(f"r.{one['quoted']}" for one in keys) or "1"
            cursor = await db.cursor(f"SELECT to_json(r.*)::text FROM ({rows}) r ORDER BY {order}", *arguments)
            found, size = list[Row](), 0
            while page := await cursor.fetch(_ROWS_A_PAGE):
                size += sum(len(one[0]) for one in page)
                limits.check_total(1, size)
                found += [_row(number, one[0]) for number, one in enumerate(page, len(found) + 1)]
                progress.report("Reading the table", len(found), total, "rows")
    finally:
        db.terminate()
    notes = [f"{source.table} has row-level security, so only the rows that this user may see were read."]
    return Rows(tuple(found), notes=tuple(notes * table["filtered"])), keys[0]["name"] if len(keys) == 1 else None


async def _collection(db: Any, source: Postgres, table: Any, columns: list[str]) -> tuple[str, list[object]]:
    """The condition that picks one of LangChain's collections, and its arguments."""
    if not source.collection:
        return "", []
    if "collection_id" not in columns:
        raise InputError(f"{source.table} has no collections, as LangChain's table has: leave the collection out.")
    known = dict(await db.fetch(f"SELECT name, uuid FROM {table['schema']}.langchain_pg_collection ORDER BY name"))
    if source.collection not in known:
        raise InputError(f"There is no collection called {source.collection}: choose among {some(list(known))}.")
    return "WHERE collection_id = $1", [known[source.collection]]


def _row(number: int, text: str) -> Row:
    try:
        fields = json.loads(text)
    except RecursionError:
        raise InputError(
            f"Row {number} holds JSON that is nested too deeply: mend it, or read a view without it."
        ) from None
    for name in _METADATA:
        if isinstance(inner := fields.get(name), dict):
            del fields[name]
            fields |= {f"{name}.{key}" if key in fields else key: value for key, value in inner.items()}
    return Row(number, fields)
