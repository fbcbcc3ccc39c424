"""What the readers of Qdrant and Chroma share: where a store is, its key, and a collection read page by page."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, first_line
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.file_listing import printable
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns, Reading, Unread
from trustworthy_rag.ingest.sources.records import Record, read_records
from trustworthy_rag.ingest.sources.source import Option

COLLECTION_HELP = "of --qdrant or --chroma (default: the only one), or of LangChain's table (default: all)"
COLLECTION = Option("Collection", "--collection", COLLECTION_HELP, "The only one")
KEY = Option("API key", kind="secret")
SECONDS = 60  # for each request


def is_server(location: str) -> bool:
    return "://" in location


def tidy_location(location: str, parameters: Sequence[str] = ()) -> str:
    """It is stored and shown, so a URL that may hold a key is refused, and not quoted."""
    if not is_server(location := location.strip().strip('"')):
        return str(Path(os.path.expanduser(location)).absolute())  # noqa: PTH111
    try:
        parts = urlsplit(location)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.fragment
    except ValueError:
        usable = False
    if not usable or "@" in location or dict(parse_qsl(parts.query, keep_blank_values=True)).keys() - {*parameters}:
        raise InputError("A server's URL reads https://HOST:PORT, with no user and no key: give the key apart.")
    return location.rstrip("/")


def key_for(given: str, variable: str) -> str:
    key = (given or os.environ.get(variable, "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key holds a line break or a letter that no key has: copy it again.")
    return key


def chosen_collection(wanted: str, known: Sequence[str], location: str) -> str:
    if not known:
        raise InputError(f"{location} has no collections: check the address.")
    if wanted in known or (not wanted and len(known) == 1):
        return wanted or known[0]
    fault = f"no collection called {wanted}" if wanted else "several collections"
    raise InputError(f"{location} has {fault}: choose among {some(sorted(known))}.")


def copy_database(file: Path, copy: Path) -> None:
    """The stores' own libraries write to a folder that they open, and lock it, so they are given a copy."""
    progress.report("Copying the store")
    copy.parent.mkdir(parents=True, exist_ok=True)
    original = sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=SECONDS)
    with closing(original), closing(sqlite3.connect(copy)) as target:
        original.execute("BEGIN")  # the backup itself would wait for a writer without end
        original.execute("SELECT 1 FROM sqlite_master").fetchall()
        original.backup(target)


@contextmanager
def explained(location: str, key: str, faults: Callable[[Exception], str] = first_line) -> Iterator[None]:
    """A library's error as ours, without the key. Only calls of that library belong inside."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        said = faults(error).replace(key, "[key]") if key else faults(error)
        mend = "check the address and the API key" if is_server(location) else "check that the folder is whole"
        raise InputError(f"{location} cannot be read ({said}): {mend}.") from None


def gathered(name: str, total: int, pages: Iterable[Sequence[Record]]) -> list[Record]:
    """Each record has an `id`."""
    if not 0 < total <= limits.MAX_ROWS:
        fault = f"over {limits.MAX_ROWS:,} records, the limit" if total else "no records"
        raise InputError(f"{name} has {fault}: choose another collection.")
    found: dict[object, Record] = {}
    size = 0
    for page in pages:
        if page and all(one["id"] in found for one in page):
            break  # a server that ignores the offset would never end
        found |= {one["id"]: one for one in page}
        limits.check_rows(len(found))
        limits.check_total(1, size := size + len(json.dumps(page, ensure_ascii=False, default=str)))
        progress.report("Reading the collection", len(found), total, "records")
    return list(found.values())


def read_collection(
    name: str, records: Sequence[Record], counts: Sequence[int], choices: Mapping[str, Columns], text: tuple[str, ...]
) -> Reading:
    """`counts` are the store's, from before and after. Its pages are no snapshot."""
    reading = read_records(name := printable(name), records, choices, "id", text)
    ids = {f"row {number}": f"id {one['id']}" for number, one in enumerate(records, 1)}
    unread = [replace(one, where=ids.get(one.where or "", one.where)) for one in reading.unread]
    if {*counts} != {len(records)}:
        counted = " and then ".join(f"{count:,}" for count in dict.fromkeys(counts))
        unread.append(Unread(name, f"It counted {counted} records, and gave {len(records):,}. Read it again."))
    return replace(reading, unread=tuple(unread))
