"""What an update makes of the stored documents. Nothing is stored here, so a page can show it first."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from trustworthy_rag.audit.changes.matching import match_documents
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Reading, Unread
from trustworthy_rag.ingest.tables.to_documents import Gathered
from trustworthy_rag.lazy import lazy
from trustworthy_rag.spool import Mapped
from trustworthy_rag.text.document import Document, spooled

_KEPT = "The last readable version is kept of"


@dataclass(frozen=True)
class Choices:
    merge: bool = False  # keep the stored files that the update lacks
    follow_folder: bool = True  # take a renamed top folder for the stored one
    places: tuple[tuple[str, str], ...] = ()  # a file that came without its folder, and the name to store it under


@dataclass(frozen=True)
class Differences:
    added: Sequence[Document]
    changed: Sequence[Document]
    removed: Sequence[Document]
    same: int


class Update:
    def __init__(self, stored: Reading, incoming: Reading, choices: Choices) -> None:
        self._stored, self._incoming, self._choices = stored, incoming, choices
        self.folders = _renamed_folder(_files(stored), _files(incoming), choices.merge)  # the old name and the new
        self._moves = {}
        if self.folders and choices.follow_folder:
            self._moves = {file: self._moved(file) for file in _files(stored)}

    @lazy
    def namesakes(self) -> dict[str, list[str]]:
        """For each file that may have come without its folder, the stored ones that it could replace."""
        stored, incoming = {self._moves.get(file, file) for file in _files(self._stored)}, _files(self._incoming)
        found, unknown = defaultdict(list), incoming - stored if self._choices.merge else ()
        for file in sorted(stored - incoming):
            for end in (file[at + 1 :] for at, letter in enumerate(file) if letter == "/"):
                if end in unknown:
                    found[end].append(file)
        return dict(found)

    @lazy
    def reading(self) -> Reading:
        """The knowledge base after it. A file that can no longer be read leaves its last readable version."""
        stored, merge = _renamed(self._stored, self._moves, keep_identity=True), self._choices.merge
        incoming = _renamed(self._incoming, self._places(), keep_identity=False)
        known = {one.id: one.page_id for one in stored.documents if one.page_id != one.id}
        files = {one.file for one in incoming.documents}
        pages = {one.page_id for one in incoming.documents if one.page_id}
        absent = spooled(one for one in stored.documents if one.file not in files and one.page_id not in pages)
        kept = absent if merge else behind_unread(absent, incoming)
        documents = (
            replace(one, page_id=known[one.id]) if not one.page_id and known.get(one.id) else one
            for one in incoming.documents
        )
        touched, left = _files(incoming), {one.file for one in kept}
        unread = [*(one for one in stored.unread if merge and one.file not in touched), *incoming.unread]
        tables = [one for one in stored.tables if one.key in left or one.key.rpartition("#")[0] in left]
        notes = [*(note for note in stored.notes if merge and not note.startswith(_KEPT)), *incoming.notes]
        if outdated := behind_unread(absent, incoming):
            notes.append(f"{_KEPT} {some(sorted({one.file for one in outdated}))}.")
        return Gathered([], unread, notes, [*tables, *incoming.tables]).reading(chain(kept, documents))

    @lazy
    def differences(self) -> Differences:
        pairs = match_documents(self._stored.documents, self.reading.documents)
        changed = [new for old, new in pairs if old and new and old != new and _content(old) != _content(new)]
        added, removed = [new for old, new in pairs if new and not old], [old for old, new in pairs if old and not new]
        return Differences(added, changed, removed, len(pairs) - len(added) - len(removed) - len(changed))

    def carried(self, log: Sequence[Decision]) -> list[Decision]:
        """Copies of the decisions that name a file or a folder, under its new name."""
        if not self._moves:
            return []
        tables = {one.file for one in self._stored.documents if one.row and not one.own_id}
        named = (one for one in log if one.scope and (one.choice == "exception" or one.scope in tables))
        copies = []
        for one in named:
            scope = self._moved(one.folder).removesuffix("/")
            anchors = tuple(replace(anchor, identity=scope) for anchor in one.anchors)
            copies.append(replace(one, scope=scope, anchors=anchors))
        return copies

    def _moved(self, name: str) -> str:
        old, new = self.folders or ("", "")
        return new + name.removeprefix(old) if name.startswith(old) else name

    def _places(self) -> dict[str, str]:
        places = {file: its[0] for file, its in self.namesakes.items() if len(its) == 1} | dict(self._choices.places)
        for file in sorted(self.namesakes.keys() - places.keys()):
            raise InputError(f"{file} could replace {some(self.namesakes[file])}: choose which, or add it as new.")
        return places


def behind_unread(documents: Sequence[Document], reading: Reading) -> list[Document]:
    """Those of which it is not known whether they are still there: their file, folder or ZIP was not read."""
    if not (unread := {one.file for one in reading.unread}):
        return []
    read = {one.file for one in reading.documents}

    def lies_in_one(file: str) -> bool:
        return any(file[:at] in unread for at, letter in enumerate(f"{file}/") if letter == "/")

    return [one for one in documents if one.file not in read and lies_in_one(one.file)]


def _files(reading: Reading) -> set[str]:
    return {one.file for one in reading.documents} | {one.file for one in reading.unread}


def _content(document: Document) -> tuple[object, ...]:
    labels, links = [one.text for one in document.labels if not one.of_table], document.links
    return document.text, document.metadata, document.hidden, links, labels


def _renamed_folder(stored: set[str], incoming: set[str], merge: bool) -> tuple[str, str] | None:
    """Each export may lie in a folder with its date. A few files that are added to many are no new export."""
    old, new = _top_folder(stored), _top_folder(incoming)

    def shared(folders: tuple[str, str]) -> int:
        return len(incoming.intersection(folders[1] + file.removeprefix(folders[0]) for file in stored))

    best = max([("", ""), (old, new), ("", new), (old, "")], key=shared)
    is_export = not merge or (best[1] and 2 * shared(best) > len(stored))
    return best if best[0] != best[1] and is_export else None


def _top_folder(files: Collection[str]) -> str:
    tops = {file[: file.find("/") + 1] for file in files}
    return tops.pop() if len(tops) == 1 else ""


def _renamed(reading: Reading, names: Mapping[str, str], *, keep_identity: bool) -> Reading:
    def document(one: Document) -> Document:
        if (file := names.get(one.file, one.file)) == one.file:
            return one
        id = file + one.id.removeprefix(one.file) if one.id.startswith(one.file) and not one.own_id else one.id
        page_id = one.identity if keep_identity and one.row is None else one.page_id
        return replace(one, file=file, id=id, page_id=page_id)

    def key(table: str) -> str:
        file, mark, sheet = (table, "", "") if table in names else table.rpartition("#")
        return names.get(file, file) + mark + sheet

    return replace(
        reading,
        documents=Mapped(document, reading.documents),
        unread=tuple(Unread(names.get(one.file, one.file), one.reason, one.where) for one in reading.unread),
        tables=tuple(replace(one, key=key(one.key)) for one in reading.tables),
    )
