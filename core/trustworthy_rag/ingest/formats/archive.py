"""A ZIP's files, each unpacked in memory when asked for and never past its declared size."""

import io
import stat
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.parser import refusing_broken

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class TooManyFilesError(InputError):
    """The ZIP lists more files than one reading may hold."""


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    load: Callable[[], bytes]


def members(data: bytes, kind: str = "a ZIP") -> list[Member]:
    # Counting the entries' signatures is instant, where listing millions of them is not. Folders are entries too.
    if data.count(b"PK\x01\x02") > 2 * limits.MAX_FILES:
        raise TooManyFilesError(f"It holds more than {limits.MAX_FILES:,} files, the limit. Split it into parts.")
    with refusing_broken(kind):
        packed = zipfile.ZipFile(io.BytesIO(data))
    entries = [entry for entry in packed.infolist() if not entry.filename.endswith(("/", "\\"))]
    found = [Member(_name(entry), entry.file_size, partial(_unpack, packed, entry, kind)) for entry in entries]
    return sorted(found, key=lambda member: member.name)


def _name(entry: zipfile.ZipInfo) -> str:
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _unpack(packed: zipfile.ZipFile, entry: zipfile.ZipInfo, kind: str) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("The file is encrypted. Pack it without a password.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError("This is a link, and was not followed. Pack the file itself.")
    # zipfile cannot bound the output of the other methods.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The file is packed by a method other than Deflate. Pack it as an ordinary ZIP.")
    with refusing_broken(kind), packed.open(entry) as file:
        return file.read(entry.file_size + 1)
