"""What a source of documents is."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Protocol

from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading


@dataclass(frozen=True)
class Option:
    """Annotates a field of a source. It becomes a field of the dashboard's form, and a flag of `audit`."""

    label: str
    flag: str = ""  # none if empty
    help: str = ""  # for the flag
    placeholder: str = ""  # for the form; the field's default if empty
    # A text or a secret is a str, lines are a tuple of them, and files or a folder a tuple of names and contents.
    kind: Literal["text", "lines", "secret", "files", "folder"] = "text"
    required: bool = False  # set by `options_of`, for a field with no default


class Source(Protocol):
    """A frozen dataclass whose fields, each annotated with an `Option`, say where the documents are."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str]  # stored in the workspace, so it never changes
    label: ClassVar[str]  # on the dashboard

    @property
    def name(self) -> str:
        """What a report calls it."""

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        """Raises InputError if nothing can be read, and lists as unread each part that cannot.

        `columns` are the user's choice for any tables, by `Table.key`, or under "*" for every table.
        A source of files opens none that `exclude` names.
        """


def options_of(source: type[Source]) -> dict[str, Option]:
    found = {}
    for one in fields(source):
        for option in getattr(one.type, "__metadata__", ()):
            placeholder = option.placeholder or (one.default if isinstance(one.default, str) else "")
            found[one.name] = replace(option, required=one.default is MISSING, placeholder=placeholder)
    return found


def is_uploaded(source: type[Source]) -> bool:
    """Any other source reads with the server's rights, so a shared dashboard does not offer it."""
    kinds = {option.kind for option in options_of(source).values()}
    return bool(kinds) and kinds <= {"files", "folder"}


@dataclass(frozen=True)
class StoredSource:
    """What it takes to read a source again, without its secrets and uploads."""

    kind: str = ""
    options: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source) -> "StoredSource":
        kept = (name for name, option in options_of(type(source)).items() if option.kind in ("text", "lines"))
        return cls(source.kind, {name: getattr(source, name) for name in kept})
