"""What a format's reader gives back: one document, or rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.document import Document


@dataclass(frozen=True)
class ParsedFile:
    document: Document
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    attachments: tuple[tuple[str, bytes], ...] = ()  # names and contents, each read as a file of its own


@contextmanager
def refusing_broken(kind: str) -> Iterator[None]:
    """Parsers raise all manner of errors on damaged files. Report no progress inside: a cancel would be caught."""
    try:
        yield
    except InputError:
        raise
    except RecursionError as error:
        raise InputError("Its brackets or elements are nested too deeply. Flatten them.") from error
    except Exception as error:
        raise InputError(f"The file is damaged, or is not {kind}. Open it and save it again.") from error
