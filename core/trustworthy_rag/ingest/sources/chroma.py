"""A Chroma collection, from a server or from the folder of an embedded store. Nothing is written."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import parse_qsl, quote

from trustworthy_rag.errors import InputError, needs_extra
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources import vector_store as store
from trustworthy_rag.ingest.sources.records import Record
from trustworthy_rag.ingest.sources.source import Option

_FROM_A_SERVER, _FROM_A_FOLDER = 250, 2000  # records a page
_DATABASE = "chroma.sqlite3"
_SCOPE = {"tenant": "default_tenant", "database": "default_database"}
_LOCATION = Option(
    "Chroma URL or folder",
    "--chroma",
    "read a Chroma server's URL or an embedded store's folder; the key may be in CHROMA_API_KEY",
    "http://localhost:8000",
)


class _Collection(NamedTuple):
    name: str
    size: Callable[[], int]
    get: Callable[..., Any]
    page: int


@dataclass(frozen=True)
class Chroma:
    kind: ClassVar[str] = "chroma"
    label: ClassVar[str] = "Chroma"

    location: Annotated[str, _LOCATION]
    key: Annotated[str, store.KEY] = field(default="", repr=False)
    collection: Annotated[str, store.COLLECTION] = ""

    def __post_init__(self) -> None:
        vars(self).update(location=store.tidy_location(self.location, [*_SCOPE]), collection=self.collection.strip())

    @property
    def name(self) -> str:
        return self.collection or self.label

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        key = store.key_for(self.key, "CHROMA_API_KEY")
        with ExitStack() as stack:
            with store.explained(self.location, key):
                try:
                    found = self._on_server(stack, key) if store.is_server(self.location) else self._in_folder(stack)
                except ImportError as error:
                    raise InputError(needs_extra("Reading Chroma", "chroma")) from error
                before = found.size()
            records = store.gathered(found.name, before, self._pages(found, key))
            with store.explained(self.location, key):
                after = found.size()
        return store.read_collection(found.name, records, (before, after), columns, ("document",))

    def _on_server(self, stack: ExitStack, key: str) -> _Collection:
        """Chroma's own client waits without end for a server that does not answer."""
        import httpx

        address, _, query = self.location.partition("?")
        tenant, database = (quote(one, safe="") for one in (_SCOPE | dict(parse_qsl(query))).values())
        url = f"{address.rstrip('/')}/api/v2/tenants/{tenant}/databases/{database}/collections"
        headers = {"X-Chroma-Token": key, "Authorization": f"Bearer {key}"} if key else {}
        client = stack.enter_context(httpx.Client(headers=headers, timeout=store.SECONDS))

        def call(path: str, **body: object) -> Any:
            reply = client.request("POST" if body else "GET", url + path, json=body or None)
            if not reply.is_success:
                raise ConnectionError(f"it answered {reply.status_code} {reply.reason_phrase}")
            return reply.json()

        # A server may cut its list of collections short.
        named = self.collection and client.get(f"{url}/{quote(self.collection, safe='')}")
        listed = [named.json()] if named and named.is_success else call("")
        ids = {one["name"]: quote(one["id"], safe="") for one in listed}
        name = store.chosen_collection(self.collection, list(ids), self.location)
        return _Collection(
            name,
            lambda: int(call(f"/{ids[name]}/count")),
            lambda **body: call(f"/{ids[name]}/get", **body),
            _FROM_A_SERVER,
        )

    def _in_folder(self, stack: ExitStack) -> _Collection:
        if not (stored := Path(self.location, _DATABASE)).is_file():
            raise InputError(
                f"{self.location} is not the folder of an embedded Chroma, which holds {_DATABASE}. "
                "Check the path, or give a server's URL with http:// or https://."
            )
        import chromadb

        copy = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        store.copy_database(stored, Path(copy, _DATABASE))
        # Every setting is given, since a variable or a .env could name a server, or turn telemetry on.
        defaults = {name: one.default for name, one in chromadb.Settings.model_fields.items()}
        settings = chromadb.Settings(**defaults | {"anonymized_telemetry": False}, _env_file=None)
        client = stack.enter_context(closing(chromadb.PersistentClient(copy, settings)))
        known = {one.name: one for one in client.list_collections()}
        collection = known[store.chosen_collection(self.collection, list(known), self.location)]
        return _Collection(collection.name, collection.count, collection.get, _FROM_A_FOLDER)

    def _pages(self, collection: _Collection, key: str) -> Iterator[list[Record]]:
        offset = 0
        while True:
            with store.explained(self.location, key):
                got = collection.get(limit=collection.page, offset=offset, include=["documents", "metadatas"])
                parts = zip(got["ids"], got["documents"], got["metadatas"], strict=True)
                page: list[Record] = [
                    {"id": str(id), "document": text, "metadata": its or {}} for id, text, its in parts
                ]
            if not page:
                return
            yield page
            offset += len(page)
