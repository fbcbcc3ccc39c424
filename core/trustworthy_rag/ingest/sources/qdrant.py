"""A Qdrant collection, from a server or from the folder of an embedded store. Nothing is written."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, ClassVar

from trustworthy_rag.errors import InputError, first_line, needs_extra
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.naming import unique
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources import vector_store as store
from trustworthy_rag.ingest.sources.records import Record, node_in
from trustworthy_rag.ingest.sources.source import Option

_POINTS_A_PAGE = 500
_COPY = "copy"
_LOCATION = Option(
    "Qdrant URL or folder",
    "--qdrant",
    "read a Qdrant server's URL or an embedded store's folder; the key may be in QDRANT_API_KEY",
    "http://localhost:6333",
)


@dataclass(frozen=True)
class Qdrant:
    kind: ClassVar[str] = "qdrant"
    label: ClassVar[str] = "Qdrant"

    location: Annotated[str, _LOCATION]
    key: Annotated[str, store.KEY] = field(default="", repr=False)
    collection: Annotated[str, store.COLLECTION] = ""

    def __post_init__(self) -> None:
        vars(self).update(location=store.tidy_location(self.location), collection=self.collection.strip())

    @property
    def name(self) -> str:
        return self.collection or self.label

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        try:
            from qdrant_client import QdrantClient
        except ImportError as error:
            raise InputError(needs_extra("Reading Qdrant", "qdrant")) from error
        key = store.key_for(self.key, "QDRANT_API_KEY")
        with ExitStack() as stack:
            with self._calling(key), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Local mode is not recommended")
                if store.is_server(self.location):
                    options: dict[str, Any] = {"port": None, "timeout": store.SECONDS, "check_compatibility": False}
                    client = stack.enter_context(closing(QdrantClient(self.location, api_key=key or None, **options)))
                    name = opened = self._on_server(client)
                else:
                    copy = stack.enter_context(TemporaryDirectory())
                    name, opened = self._copy_to(Path(copy)), _COPY
                    client = stack.enter_context(closing(QdrantClient(path=copy)))
                before = client.count(opened).count
            records = store.gathered(name, before, self._pages(client, opened, key))
            with self._calling(key):
                after = client.count(opened).count
        marks = {"page_content": any("page_content" in one for one in records), "text": any(map(_is_node, records))}
        text = tuple(column for column, is_used in marks.items() if is_used)
        return store.read_collection(name, records, (before, after), columns, text)

    def _calling(self, key: str) -> AbstractContextManager[None]:
        return store.explained(self.location, key, lambda error: first_line(getattr(error, "source", error)))

    def _on_server(self, client: Any) -> str:
        """A key may be good for one collection alone, and an alias is not listed."""
        if self.collection and client.collection_exists(self.collection):
            return self.collection
        known = [one.name for one in client.get_collections().collections]
        return store.chosen_collection(self.collection, known, self.location)

    def _copy_to(self, copy: Path) -> str:
        """Returns the collection's name."""
        if not (listing := Path(self.location, "meta.json")).is_file():
            raise InputError(
                f"{self.location} is not the folder of an embedded Qdrant, which holds meta.json. "
                "Check the path, or give a server's URL with http:// or https://."
            )
        meta = json.loads(listing.read_bytes())
        name = meta["aliases"].get(self.collection, self.collection)
        name = store.chosen_collection(name, list(meta["collections"]), self.location)
        stored = Path(self.location, "collection", Path(name).name, "storage.sqlite")
        store.copy_database(stored, copy / "collection" / _COPY / stored.name)
        (copy / listing.name).write_text(json.dumps({"collections": {_COPY: meta["collections"][name]}, "aliases": {}}))
        return self.collection or name

    def _pages(self, client: Any, collection: str, key: str) -> Iterator[list[Record]]:
        offset = None
        while True:
            with self._calling(key):
                points, offset = client.scroll(collection, limit=_POINTS_A_PAGE, offset=offset, with_vectors=False)
            yield [_record(str(point.id), point.payload or {}) for point in points]
            if offset is None or not points:
                return


def _record(id: str, payload: Record) -> Record:
    """LangChain's payload has the text beside the metadata. LlamaIndex's is all metadata, with the text in the node."""
    if node_in(payload):
        return {"id": id, "metadata": payload}
    names = dict(zip(payload, unique(["id", *payload])[1:], strict=True))
    return {"id": id} | {names[name]: value for name, value in payload.items()}


def _is_node(record: Record) -> bool:
    return len(record) == 2 and isinstance(record.get("metadata"), dict) and bool(node_in(record["metadata"]))
