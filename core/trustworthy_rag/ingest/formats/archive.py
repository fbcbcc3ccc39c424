"""An archive's files, unpacked in memory and never past a limit."""

import gzip
import io
import stat
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.parser import refusing_broken

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_GZIP, _APPLE_DOUBLE = b"\x1f\x8b", b"\0\x05\x16\x07"
_NAME_CHARS, _PAX_FIELDS = 4_096, 100  # one header can give its name and its fields to every file after it
_LINK = "This is a link, and was not followed. Pack the file itself."


class TooManyFilesError(InputError):
    """The archive lists more files than one reading may hold."""

    def __init__(self) -> None:
        super().__init__(f"It holds more than {limits.MAX_FILES:,} files, the limit. Split it into parts.")


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    load: Callable[[], bytes]


def members(data: bytes, kind: str = "a ZIP") -> list[Member]:
    # Counting the entries' signatures is instant, where listing millions of them is not. Folders are entries too.
    if data.count(b"PK\x01\x02") > 2 * limits.MAX_FILES:
        raise TooManyFilesError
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
        raise InputError(_LINK)
    # zipfile cannot bound the output of the other methods.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The file is packed by a method other than Deflate. Pack it as an ordinary ZIP.")
    with refusing_broken(kind), packed.open(entry) as file:
        return file.read(entry.file_size + 1)


def tar_members(data: bytes, unpacked: Callable[[int], None]) -> list[Member]:
    """A tar has no index, so all of it is unpacked first. `unpacked` is told each size, even if a later part fails."""
    found = []
    with refusing_broken("a tar archive"):
        whole = _gunzipped(data, unpacked) if data.startswith(_GZIP) else data
        with tarfile.open(fileobj=io.BytesIO(whole), mode="r:", encoding="utf-8") as packed:
            for number, entry in enumerate(packed):
                if number >= 2 * limits.MAX_FILES:
                    raise TooManyFilesError
                if len(entry.name) > _NAME_CHARS or len(entry.pax_headers) > _PAX_FIELDS or entry.size < 0:
                    raise ValueError("no program writes such a header")
                # macOS keeps a file's attributes beside it in a tar, and in a folder of their own in a ZIP.
                beside = "/._" in f"/{entry.name}" and whole.startswith(_APPLE_DOUBLE, entry.offset_data)
                if not entry.isdir():
                    found.append(Member("__MACOSX/" * beside + entry.name, entry.size, partial(_cut, whole, entry)))
            # tarfile takes a damaged header for the end, and would leave out the files after it.
            if (rest := len(whole) - packed.offset) < tarfile.BLOCKSIZE or whole.count(0, packed.offset) != rest:
                raise ValueError("it has no proper end")
    return sorted(found, key=lambda member: member.name)


def _gunzipped(data: bytes, unpacked: Callable[[int], None]) -> bytes:
    whole = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(limits.MEGABYTE):
            unpacked(whole.write(block))
            if whole.tell() > limits.MAX_FILE_BYTES:
                most = limits.MAX_FILE_BYTES // limits.MEGABYTE
                raise InputError(f"It unpacks to more than {most} MB, the limit. Unpack it, and give the folder.")
    return whole.getvalue()


def _cut(whole: bytes, entry: tarfile.TarInfo) -> bytes:
    if entry.issym() or entry.islnk():
        raise InputError(_LINK)
    if not entry.isreg() or entry.issparse():
        raise InputError("This is a device, a pipe or a sparse file. Pack it as an ordinary file.")
    return whole[entry.offset_data : entry.offset_data + entry.size]
