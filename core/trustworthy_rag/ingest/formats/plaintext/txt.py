"""Plain text."""

from trustworthy_rag.ingest.formats.parser import Parsed
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.document import Document, Mark


def read_plain(name: str, data: bytes) -> Parsed:
    decoded = decode(data)
    document = Document(name, decoded.text, name, marks=(Mark(0, line=1),))
    return Parsed(document, notes=decoded.notes(name))
