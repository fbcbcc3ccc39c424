"""The ZIP of XML parts that an Office or OpenDocument file is."""

import posixpath
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats import archive

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # both encrypted files and the formats from before 2007
EMBEDDED = frozenset({"aFChunk", "oleObject", "package"})
EMBEDDED_REASON = "An embedded file was not read. Save it as a file of its own."

_LABELS = frozenset(
    {"tooltip", "descr", "title", "alt", "author", "alias", "displayText", "tblCaption", "tblDescription"}
    | {"prompt", "promptTitle", "error", "errorTitle", "display", "string", "docVar"}
)


class Related(NamedTuple):
    id: str
    kind: str
    part: str


class Package:
    def __init__(self, data: bytes, kind: str, max_tags: int) -> None:
        if data.startswith(_COMPOUND_FILE):
            raise InputError(f"The file is encrypted, or in an old Office format. Save it as {kind} with no password.")
        self._members = {member.name: member for member in archive.members(data, kind)}
        if sum(member.size for member in self._members.values()) > limits.MAX_FILE_BYTES:
            raise InputError(
                f"The file unpacks to more than {limits.MAX_FILE_BYTES // limits.MEGABYTE} MB, the limit. "
                "Split it into smaller files."
            )
        self._spellings = {name.replace("\\", "/").lower(): name for name in self._members}
        self._max_tags, self._tags = max_tags, 0
        # Unpacking also refuses a part that is larger than it claims, before a library reads it without a bound.
        self._check_tags(sum(member.load().count(b"<") for member in self._members.values()))

    def _check_tags(self, tags: int) -> None:
        if tags > self._max_tags:
            raise InputError(f"The file has more than {self._max_tags:,} XML tags, the limit. Split it.")

    def xml(self, part: str) -> "Element":
        from lxml import etree

        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        source = self._members[part].load()
        self._tags += source.count(b"<")  # many sheets may name the same part
        self._check_tags(self._tags)
        root = etree.fromstring(source, parser)
        if root.getroottree().docinfo.doctype:
            raise InputError("The file declares XML entities, which Office never does. Open it and save it again.")
        return root

    def source(self, part: str) -> bytes:
        """Empty if the file has no such part."""
        return self._members[part].load() if part in self._members else b""

    def related(self, part: str = "") -> list[Related]:
        folder, found = posixpath.dirname(part.replace("\\", "/")), []
        for link in self._relationships(part):
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if stored := self._stored(target):
                found.append(Related(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], stored))
        return found

    def targets(self, part: str) -> dict[str, str]:
        """Where its hyperlinks lead, by their ids."""
        return {link.get("Id", ""): link.get("Target", "") for link in self._relationships(part)}

    def _relationships(self, part: str) -> list["Element"]:
        folder, name = posixpath.split(part.replace("\\", "/"))
        listing = self._stored(posixpath.join(folder, "_rels", f"{name}.rels"))
        return list(self.xml(listing)) if listing else []

    def properties(self, *kinds: str) -> list[str]:
        """The values of the file's properties, and the names that a user gave to them."""
        items = (item for part in self.parts(*kinds) for item in self.xml(part).iter())
        return [value for item in items for value in (item.get("name"), item.text) if value]

    def _stored(self, part: str) -> str | None:
        """Office ignores the case of a part's name, and some Windows tools write backslashes in it."""
        return part if part in self._members else self._spellings.get(part.lower())

    def parts(self, *kinds: str, of: str = "") -> list[str]:
        return list(dict.fromkeys(link.part for link in self.related(of) if link.kind in kinds))


def tag_of(element: "Element") -> str:
    """Without its namespace, which differs between the strict and the transitional standard."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: "Element | None", name: str = "val") -> str | None:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), None)


def labels_of(root: "Element") -> list[str]:
    """What a part says in attributes: tooltips, alternative text, prompts, the names of authors and of controls."""
    return [
        str(value)
        for element in root.iter()
        for key, value in element.items()
        if (name := str(key).rpartition("}")[2]) in _LABELS or (name == "val" and tag_of(element) in _LABELS)
    ]


def text_in(element: "Element") -> str:
    found = element.iter("{*}t", "{*}text", "{*}tab", "{*}br")
    return "".join(" " if tag_of(one) in ("tab", "br") else one.text or "" for one in found)
