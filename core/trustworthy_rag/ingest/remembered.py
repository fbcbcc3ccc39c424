"""Parsing for an audit: a file that was parsed before is not parsed again, and the rest may go to a cluster."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from trustworthy_rag import memo, progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.web.stylesheets import linked
from trustworthy_rag.ingest.reading import Columns
from trustworthy_rag.ingest.tables.to_documents import Gathered
from trustworthy_rag.ingest.worker.parsing import Job, parse_each
from trustworthy_rag.lazy import lazy

_BYTES_AT_ONCE = 64 * limits.MEGABYTE
_BYTES_AS_BASE64 = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}
Load = Callable[[], bytes]


@dataclass(frozen=True)
class File:
    """With all that its parsing depends on, but for stylesheets."""

    __pydantic_config__ = _BYTES_AS_BASE64

    name: str
    full: str  # where its links to stylesheets start from
    suffix: str
    id: str
    prefix: str
    columns: Mapping[str, Columns]
    data: bytes = b""

    def job(self, load: Load, sheets: Mapping[str, Load]) -> Job[Gathered]:
        arguments = {"id": self.id, "prefix": self.prefix, "columns": dict(self.columns)}
        return Job(self.name, self.suffix, load, arguments, partial(linked, sheets, self.full), self._is_sound)

    def _is_sound(self, found: Gathered) -> bool:
        """A worker speaks only for the file it was sent and those in it, and points nowhere outside their text."""
        for document in found.documents:
            offsets = [one.offset for one in document.marks] + [at for one in document.hidden for at in one.span]
            if not all(0 <= at <= len(document.text) for at in offsets):
                return False
        names = [one.file for one in found.documents] + [one.file for one in found.unread]
        return all(f"{name}/".startswith(f"{self.name}/") for name in names)


@dataclass(frozen=True)
class _Sheets:
    __pydantic_config__ = _BYTES_AS_BASE64

    files: dict[str, bytes]

    @lazy
    def version(self) -> str:
        return hashlib.sha256(ascii(self.files).encode()).hexdigest()


def parse_files(
    files: Sequence[tuple[File, Load]], sheets: Mapping[str, Load]
) -> Generator[Gathered | InputError, None, None]:
    """Each file's documents, or why there are none."""
    if not memo.width():
        yield from parse_each(Gathered, (file.job(load, sheets) for file, load in files))
        return
    at_hand, done = _Sheets({}), 0
    for name, load in sheets.items():
        with suppress(InputError):
            at_hand.files[name] = load()
    for some in _loaded(files):
        with progress.as_one(_PARSE.label, done, len(files), _PARSE.unit):
            results = iter(list(_PARSE([one for one in some if isinstance(one, File)], at_hand)))
        for one in some:
            found = next(results) if isinstance(one, File) else one
            yield InputError(found) if isinstance(found, str) else found
        done += len(some)


def forget_files() -> None:
    """The memo drops them as it closes."""
    list(_PARSE([], _Sheets({})))


def _loaded(files: Iterable[tuple[File, Load]]) -> Iterator[list[File | InputError]]:
    some, size = list[File | InputError](), 0
    for file, load in files:
        try:
            some.append(replace(file, data=(data := load())))
            size += len(data)
        except InputError as error:
            some.append(error)
        if size >= _BYTES_AT_ONCE or len(some) >= _PARSE.size * memo.width():  # a small file may unpack to much text
            yield some
            some, size = [], 0
    yield some


def _parse(files: Sequence[File], sheets: _Sheets) -> list[Gathered | str]:
    loads = {name: partial(bytes, data) for name, data in sheets.files.items()}
    results = parse_each(Gathered, (one.job(partial(bytes, one.data), loads) for one in files))
    return [str(one) if isinstance(one, InputError) else one for one in results]


# A refusal is not kept: a busy computer may have been its cause.
_PARSE = memo.Task(_parse, "Reading files", "files", 16, lasting=lambda result: not isinstance(result, str))
