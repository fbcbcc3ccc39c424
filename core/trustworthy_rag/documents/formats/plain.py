"""Plain text."""

from trustworthy_rag.documents.decoding import decode
from trustworthy_rag.documents.document import Document, Mark
from trustworthy_rag.documents.parsed import Parsed


def read_plain(name: str, data: bytes) -> Parsed:
    decoded = decode(data)
    document = Document(name, decoded.text, name, marks=(Mark(0, line=1),))
    return Parsed(document, notes=decoded.notes(name))
