"""Bytes to text. An encoding that had to be guessed is named."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from trustworthy_rag.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 65_536
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BINARY_SHARE = 0.05  # a tenth of random bytes are control characters; a stray one does not excuse a text file
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f]{4}|[A-Za-z][³¹¾¿¥£ˆ][a-z]")
_WESTERN = "cp1252"
_LEGACY = [
    *("cp1250", "cp1251", _WESTERN, "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8_r", "iso8859_2", "mac_roman", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
# Browsers read each of these as its superset, and pages rely on that.
_SUPERSETS = {
    "iso8859-1": _WESTERN,
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


@dataclass(frozen=True)
class Decoded:
    text: str
    note: str | None = None  # set when the encoding was guessed

    def notes(self, file: str) -> tuple[str, ...]:
        return (f"{file}: {self.note}",) if self.note else ()


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """Text with "\\n" line ends. `declared` is the encoding that the file claims for itself."""
    if data.startswith((b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0")):
        raise InputError("This is a PDF, Office or ZIP file under another name. Give it its own file extension.")
    text, guess = _decode(data, declared)
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > max(2, _BINARY_SHARE * len(sample)):
        raise InputError("The file holds binary data, not text. Save it as UTF-8 text.")
    note = guess and f"Not valid UTF-8; read as {guess}. If letters look wrong, save the file as UTF-8."
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), note)


def well_formed(text: str) -> str:
    """Lone surrogates, which cannot be stored or tokenized, each become U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def _decode(data: bytes, declared: str | None) -> tuple[str, str | None]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            try:
                return data[len(mark) :].decode(encoding), None
            except UnicodeDecodeError:
                damaged = f"{encoding.upper()} with its damaged bytes replaced"
                return data[len(mark) :].decode(encoding, "replace"), damaged
    even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if max(even, odd) > max(1, min(len(data), _SAMPLE) / 16, 4 * min(even, odd)):
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        return data.decode(encoding, "replace"), encoding.upper()
    with suppress(UnicodeDecodeError):
        return data.decode(), None
    with suppress(LookupError, UnicodeDecodeError):
        if declared and _is_character_set(name := codecs.lookup(declared).name):
            return data.decode(_SUPERSETS.get(name, name)), None
    return _guess(data)


def _is_character_set(name: str) -> bool:
    """Python also has codecs such as punycode, which are no character sets."""
    return name.startswith(("iso8859", "cp125", "koi8", "mac-")) or name in _LEGACY or name in _SUPERSETS


def _guess(data: bytes) -> tuple[str, str]:
    lenient = data.decode(errors="surrogateescape")
    stray = len(_SURROGATE.findall(lenient))
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 2 * stray:
        mended = _SURROGATE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode(_WESTERN, "replace"), lenient)
        return mended, "UTF-8 with some Windows-1252 bytes"
    # Detectors mistake short Western text for its neighbours, so they are asked only when it looks wrong.
    western = data.decode(_WESTERN, "replace")
    if "\ufffd" in western or _FOREIGN_RUN.search(western):
        from charset_normalizer import from_bytes

        if best := from_bytes(data, cp_isolation=_LEGACY).best():
            return str(best), best.encoding.replace("cp125", "Windows-125")
    return western, "Windows-1252"
