"""Paths or uploads to documents, with an account of everything that was not read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.file_listing import ListedFile, Listing, suffix_of
from trustworthy_rag.ingest.formats.embedded import with_hidden_markup
from trustworthy_rag.ingest.formats.parser import ParsedFile
from trustworthy_rag.ingest.formats.registry import HTML, PAGE_READERS, ROW_READERS, SAVE_AS, SUFFIXES, parse_rows
from trustworthy_rag.ingest.formats.web.html import read_html
from trustworthy_rag.ingest.formats.web.stylesheets import Stylesheets
from trustworthy_rag.ingest.naming import file_names, some
from trustworthy_rag.ingest.reading import Columns, Reading, Unread
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows

_LEFT_BESIDE = "It cannot be read, and is named like the notes that macOS and Office keep beside a file. Leave it out."


def read_paths(
    paths: Sequence[Path], columns: Mapping[str, Columns] | None = None, exclude: Exclusions = NOTHING
) -> Reading:
    """Read files, folders and ZIPs. `columns` overrides the guess by `Table.key`, or under "*" for every table."""
    listing = Listing(frozenset([*SUFFIXES, ".css"]), exclude)
    for path in paths:
        listing.add_path(path)
    return _read(listing, columns or {})


def read_uploads(
    files: Sequence[tuple[str, bytes]], columns: Mapping[str, Columns] | None = None, exclude: Exclusions = NOTHING
) -> Reading:
    """As `read_paths`, for names and contents. A name may hold folders."""
    listing = Listing(frozenset([*SUFFIXES, ".css"]), exclude)
    for name, data in sorted(files):
        listing.add_upload(name, data)
    return _read(listing, columns or {})


def _read(listing: Listing, columns: Mapping[str, Columns]) -> Reading:
    sources = listing.sources
    names, notes = file_names(sources)
    if listing.passed_over:
        notes.append(f"Passed over: {', '.join(sorted(listing.passed_over))}.")
    if listing.excluded:
        notes.append(f"Left out by --exclude: {some(sorted(listing.excluded))}.")
    gathered = Gathered(unread=list(listing.unread), notes=notes)
    several = sum(suffix_of(source.name) in SUFFIXES for source in sources) > 1
    sheets = Stylesheets({source.full: source.load for source in sources if suffix_of(source.name) == ".css"})
    size = 0
    for done, (source, (id, file)) in enumerate(zip(sources, names, strict=True)):
        progress.report("Reading files", done, len(sources))
        before = len(gathered.documents)
        try:
            if (suffix := suffix_of(source.name)) in ROW_READERS:
                rows = parse_rows(file, suffix, source.load())
                gather_rows(gathered, rows, file, f"{id}#" if several else "", columns)
            else:
                parsed = _parse(source, file, sheets)
                gathered.documents.append(with_hidden_markup(replace(parsed.document, id=id)))
                gathered.unread += parsed.unread
                gathered.notes += parsed.notes
        except InputError as error:
            gathered.unread.append(Unread(file, _LEFT_BESIDE if _is_left_beside(source) else str(error)))
        # PDF and Office files are packed within, so their size says little about their text.
        size += sum(len(document.text) for document in gathered.documents[before:])
        limits.check_total(len(sources), size)
    progress.report("Reading files", len(sources), len(sources))
    if unused := sorted(columns.keys() - {"*", *(table.key for table in gathered.tables)}):
        gathered.notes.append(f"Columns were chosen for tables that were not found: {some(unused)}.")
    return gathered.reading()


def _is_left_beside(source: ListedFile) -> bool:
    return source.name.rpartition("/")[2].startswith(("._", "~$"))


def _parse(source: ListedFile, file: str, sheets: Stylesheets) -> ParsedFile:
    suffix = suffix_of(source.name)
    if suffix not in PAGE_READERS and suffix not in HTML:
        mend = SAVE_AS.get(suffix, "If it holds text, save it as TXT, Markdown, HTML, PDF or DOCX.")
        raise InputError(f"{f'{suffix} files' if suffix else 'Files without an extension'} are not read. {mend}")
    if not (data := source.load()):
        raise InputError("The file is empty.")
    if suffix in HTML:
        parsed = read_html(file, data, partial(sheets.linked, source.full))
    else:
        parsed = PAGE_READERS[suffix](file, data)
    if not parsed.document.text.strip():
        raise InputError(parsed.unread[0].reason if parsed.unread else "The file holds no text.")
    return parsed
