"""PDF files, page by page. PDFium is not thread-safe, and the worker has one thread."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import DocumentBuilder
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.formats.pdf.breaks import across_pages
from trustworthy_rag.ingest.reading import Unread

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_DESCRIPTION = ("Title", "Author", "Subject", "Keywords")
_KEY = re.compile(rb"/([^\s/<>()\[\]]++)")
_PAGES_A_REPORT = 20
_DAMAGED_PAGE = "It is damaged. Export the file again."
_ATTACHED = "Attached files were not read. Save them as files of their own."


def read_pdf(name: str, data: bytes) -> ParsedFile:
    import pypdfium2  # type: ignore[import-untyped]

    from trustworthy_rag.ingest.formats.pdf.page import read_page

    with refusing_broken("a PDF"):
        document = _open(data)
    try:
        pages, attachments, info = len(document), document.count_attachments(), _info(document)
        bookmarks = _bookmarks(document)
        if pages > limits.MAX_PDF_PAGES:
            raise InputError(f"The file has {pages:,} pages, over the limit of {limits.MAX_PDF_PAGES:,}. Split it.")
        draft, unread = DocumentBuilder(), []
        for index in range(pages):
            draft.page = index + 1
            if draft.page % _PAGES_A_REPORT == 0:
                progress.report(f"Reading {name}", index, pages, "pages")
            try:
                reason = read_page(document, index, draft)
            except (pypdfium2.PdfiumError, ValueError, ArithmeticError):
                reason = _DAMAGED_PAGE
            if reason:
                unread.append(Unread(name, reason, f"page {draft.page}"))
    finally:
        document.close()
    if attachments:
        unread.append(Unread(name, _ATTACHED, "attachments"))
    draft.properties([info[key] for key in _DESCRIPTION if key in info])
    draft.label([*(value for key, value in info.items() if key not in _DESCRIPTION), *bookmarks])
    date = _DATE.match(info.get("ModDate") or info.get("CreationDate", ""))
    facts = [("title", info.get("Title", "")), ("author", info.get("Author", ""))]
    read = draft.document(name, page_facts([*facts, ("date", "-".join(date.groups()) if date else "")]))
    return ParsedFile(replace(read, labels=(*read.labels, *across_pages(read))), tuple(unread))


def _open(data: bytes) -> Any:
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError("The file is encrypted. Save a copy without a password.") from error
        raise


def _info(document: Any) -> dict[str, str]:
    info = {}
    for key in dict.fromkeys([*document.METADATA_KEYS, *_info_keys(document)]):
        try:
            info[key] = document.get_metadata_value(key)
        except UnicodeDecodeError as error:
            info[key] = error.object.decode("utf-16-le", "replace")
    return info


def _info_keys(document: Any) -> list[str]:
    """Loaders pass on custom properties too. PDFium cannot list them, but it writes them uncompressed into a copy."""
    import pypdfium2

    copy = io.BytesIO()
    with suppress(pypdfium2.PdfiumError):
        document.save(copy, flags=pypdfium2.raw.FPDF_NO_INCREMENTAL)
    data = copy.getvalue()
    trailer = data[data.rfind(b"\ntrailer") :]
    found = re.search(rb"/Info (\d+) 0 R", trailer)
    start = data.rfind(b"\n%s 0 obj" % found[1]) if found else -1
    keys = _KEY.findall(data[start : data.find(b"\r\nendobj", start)] if start >= 0 else trailer)
    return [unquote(key.replace(b"#", b"%")) for key in keys]


def _bookmarks(document: Any) -> list[str]:
    titles = []
    for bookmark in document.get_toc():
        try:
            titles.append(bookmark.get_title())
        except UnicodeDecodeError as error:
            titles.append(error.object.decode("utf-16-le", "replace"))
    return titles
