"""Plain text."""

from trustworthy_rag.ingest.formats.parser import ParsedFile
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.document import Document, Mark


def read_plain(name: str, data: bytes) -> ParsedFile:
    decoded = decode(data)
    document = Document(name, decoded.text, name, marks=(Mark(0, line=1),))
    return ParsedFile(document, notes=decoded.notes(name))
