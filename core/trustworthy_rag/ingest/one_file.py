"""One file's bytes to its documents. This runs in the worker."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.file_kinds import is_archive, suffix_of, why_unopened
from trustworthy_rag.ingest.file_listing import printable
from trustworthy_rag.ingest.formats.embedded import with_hidden_markup
from trustworthy_rag.ingest.formats.plaintext.txt import read_unknown
from trustworthy_rag.ingest.formats.registry import HTML, PAGE_READERS, ROW_READERS, SUFFIXES, parse_rows
from trustworthy_rag.ingest.formats.web.html import read_html
from trustworthy_rag.ingest.formats.web.stylesheets import rules_of
from trustworthy_rag.ingest.naming import unique
from trustworthy_rag.ingest.reading import Columns, Unread
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows


def gather_file(
    file: str,
    suffix: str,
    data: bytes,
    id: str,
    prefix: str,
    columns: Mapping[str, Columns],
    stylesheet: Callable[[str], bytes | None],
    depth: int = 0,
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
        parsed = PAGE_READERS.get(suffix, read_unknown)(file, data)
    if not parsed.document.text.strip():
        raise InputError(parsed.unread[0].reason if parsed.unread else "The file holds no text.")
    gathered = Gathered([with_hidden_markup(replace(parsed.document, id=id))], [*parsed.unread], [*parsed.notes])
    names = [printable(name).rpartition("/")[2] for name, _ in parsed.attachments]
    for name, own, (_, content) in zip(names, unique(names), parsed.attachments, strict=True):
        inner, inner_id = f"{file}/{own}", f"{id}/{own}"
        try:
            _check_attachment(name, len(content), depth)
            found = gather_file(inner, suffix_of(name), content, inner_id, f"{inner_id}#", columns, _none, depth + 1)
            gathered.extend(found)
        except InputError as error:
            gathered.unread.append(Unread(inner, str(error)))
    return gathered


def _check_attachment(name: str, size: int, depth: int) -> None:
    if reason := why_unopened(name):
        raise InputError(reason)
    if is_archive(name) or depth >= limits.MAX_ZIP_DEPTH:
        raise InputError("An archive in a message, or a file nested this deep, is not read. Save it on its own.")
    if suffix_of(name) not in SUFFIXES:
        limits.check_unknown(size)


def _none(href: str) -> None:
    """An attachment has no stylesheets beside it."""
