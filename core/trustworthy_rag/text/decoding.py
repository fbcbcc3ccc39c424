"""Bytes to text. An encoding that had to be guessed is named."""

import re
from dataclasses import dataclass

import chardet
import webencodings

from trustworthy_rag.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")
# One legacy encoding for each script: given Windows-1250 too, chardet takes it for many a short Windows-1252 file.
# UTF-7 and ISO-2022 are left out, since an author could use their escapes to garble ASCII text for us alone.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "cp1253"),
    *("cp1255", "cp1256", "cp874", "koi8-r", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")  # valid UTF-8, or marked
_NOT_DECLARABLE = ("utf", "iso-2022", "replacement", "x-")


@dataclass(frozen=True)
class Decoded:
    text: str
    note: str | None = None  # set when the encoding was guessed, or some bytes do not fit it

    def notes(self, file: str) -> tuple[str, ...]:
        return (f"{file}: {self.note}",) if self.note else ()


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """Text with "\\n" line ends. `declared` is the encoding that the file claims for itself."""
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if not found:
        raise InputError("The file holds binary data, not text. Save it as UTF-8 text, or give it its own extension.")
    stated = None if found in _CERTAIN else webencodings.lookup(declared or "")
    if stated and stated.name.startswith(_NOT_DECLARABLE):
        stated = None
    encoding = stated.codec_info.name if stated else found
    text = data.decode(encoding, "replace")
    damaged = text != data.decode(encoding, "ignore")
    how = f"{encoding} with its damaged bytes replaced" if damaged else encoding
    note = f"Not valid UTF-8; read as {how}. If letters look wrong, save the file as UTF-8."
    sure = (stated or found in _CERTAIN) and not damaged
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), None if sure else note)


def well_formed(text: str) -> str:
    """Lone surrogates, which cannot be stored or tokenized, each become U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)
