"""Plain text."""

import re
from dataclasses import replace

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.parser import ParsedFile
from trustworthy_rag.ingest.formats.plaintext.markdown import hidden_in_field
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.document import Document, Mark

# Formats that can be all ASCII, and whose words are still encoded.
_ENCODED = re.compile(r"\s*+(?:%PDF-|%!PS|\{\\rtf)|(?i:(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?mime-version:)")
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY|^PuTTY-User-Key-File|^AGE-SECRET-KEY|://[^\s:/@]{1,64}:[^\s/@$<{]{6,200}@"
    r"|authorization[\"']?:[ \t\"']*+(?:basic|bearer) (?=\S{0,200}\d)[\w+/=.-]{16}"
    r"|hooks\.slack\.com/services/\w++/\w++/\w{20}"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk[-_]|hf_)(?=[\w-]{0,200}\d)[\w-]{0,40}?[a-z\d]{20}"
    r"|(?:password|passwd|secret|token|(?:api|access|secret)[_-]?key)[\"']?[ \t]*+[:=][ \t]*+"
    r"(?:[\"'](?![$<{])[^\s\"']{6,200}[\"']|(?=\S{0,200}\d)[\w+/=.@!#%^&*~-]{6,200}(?:;|[ \t]*+$|[ \t]++#))",
    re.IGNORECASE | re.MULTILINE,
)


def read_plain(name: str, data: bytes) -> ParsedFile:
    decoded = decode(data)
    document = Document(name, decoded.text, name, marks=(Mark(0, line=1),))
    return ParsedFile(document, notes=decoded.notes(name))


def read_unknown(name: str, data: bytes) -> ParsedFile:
    """A file whose name gives no format. Documents are stored, and quoted in reports, so a secret must not be one."""
    parsed = read_plain(name, data)
    text = parsed.document.text
    if _ENCODED.match(text):
        raise InputError("This is a PDF, PostScript, RTF or e-mail file, not plain text. Give it its own extension.")
    if _SECRET.search(text):
        raise InputError("It seems to hold a key or a password, so it is not read. If not, add .txt to its name.")
    hidden = hidden_in_field(text) if text.lstrip().startswith("<") else ()
    return replace(parsed, document=replace(parsed.document, hidden=tuple(hidden)))
