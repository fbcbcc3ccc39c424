"""One file's bytes to its documents. This runs in the worker."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.embedded import with_hidden_markup
from trustworthy_rag.ingest.formats.registry import HTML, PAGE_READERS, ROW_READERS, parse_rows
from trustworthy_rag.ingest.formats.web.html import read_html
from trustworthy_rag.ingest.formats.web.stylesheets import rules_of
from trustworthy_rag.ingest.reading import Columns
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows


def gather_file(
    file: str,
    suffix: str,
    data: bytes,
    id: str,
    prefix: str,
    columns: Mapping[str, Columns],
    stylesheet: Callable[[str], bytes | None],
) -> Gathered:
    """`id` is for a page, and `prefix` for rows that have none. `stylesheet` loads one by its href."""
    if suffix in ROW_READERS:
        gather_rows(gathered := Gathered(), parse_rows(file, suffix, data), file, prefix, columns)
        return gathered
    if not data:
        raise InputError("The file is empty.")
    if suffix in HTML:
        parsed = read_html(file, data, lambda href: rules_of(stylesheet(href)))
    else:
        parsed = PAGE_READERS[suffix](file, data)
    if not parsed.document.text.strip():
        raise InputError(parsed.unread[0].reason if parsed.unread else "The file holds no text.")
    return Gathered([with_hidden_markup(replace(parsed.document, id=id))], [*parsed.unread], [*parsed.notes])
