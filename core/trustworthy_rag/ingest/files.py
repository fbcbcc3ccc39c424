"""Paths or uploads to documents, with an account of everything that was not read."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.file_kinds import suffix_of, why_unopened
from trustworthy_rag.ingest.file_listing import ListedFile, Listing, file_names
from trustworthy_rag.ingest.formats.registry import SUFFIXES
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns, Reading, Unread
from trustworthy_rag.ingest.remembered import File, parse_files
from trustworthy_rag.ingest.tables.rows import Rows
from trustworthy_rag.ingest.tables.to_documents import Gathered
from trustworthy_rag.ingest.worker.parsing import Job, parse_each
from trustworthy_rag.text.document import spooled

_LEFT_BESIDE = "It cannot be read, and is named like the notes that macOS and Office keep beside a file. Leave it out."
# Beside another file of these formats, a row's id has its file's name. No format may be added to them, or the rows of
# stored knowledge bases would get other ids once a file beside them can be read.
_NAMING = frozenset(
    {".csv", ".json", ".jsonl", ".ndjson", ".tsv", ".xlsm", ".xlsx", ".docx", ".pdf", ".htm", ".html", ".xhtml"}
    | {".markdown", ".md", ".mdx", ".rst", ".text", ".txt"}
)


def read_paths(
    paths: Sequence[Path], columns: Mapping[str, Columns] | None = None, exclude: Exclusions = NOTHING
) -> Reading:
    """Read files, folders and archives. `columns` overrides the guess by `Table.key`, or under "*" for every table."""
    listing = Listing(exclude)
    for path in paths:
        listing.add_path(path)
    return _read(listing, columns or {})


def read_uploads(
    files: Sequence[tuple[str, bytes]], columns: Mapping[str, Columns] | None = None, exclude: Exclusions = NOTHING
) -> Reading:
    """As `read_paths`, for names and contents. A name may hold folders."""
    listing = Listing(exclude)
    for name, data in sorted(files):
        listing.add_upload(name, data)
    return _read(listing, columns or {})


def read_rows(name: str, data: bytes) -> Rows:
    """The file's rows, by the format that its name gives. A bad row is listed in `unread` and the rest go on."""
    [rows] = parse_each(Rows, [Job(name, suffix_of(name), lambda: data)])
    if isinstance(rows, InputError):
        raise InputError(f"{name}: {rows}")
    return rows


def _read(listing: Listing, columns: Mapping[str, Columns]) -> Reading:
    sources = listing.sources
    names, notes = file_names(sources)
    if listing.passed_over:
        notes.append(f"Passed over: {', '.join(sorted(listing.passed_over))}.")
    gathered = Gathered(unread=list(listing.unread), notes=notes)
    naming = sum(suffix_of(source.name) in _NAMING for source in sources)
    readable = sum(suffix_of(source.name) in SUFFIXES for source in sources)

    def prefix(source: ListedFile, id: str) -> str:
        return f"{id}#" if (naming if suffix_of(source.name) in _NAMING else readable) > 1 else ""

    sheets = {source.full: source.load for source in sources if suffix_of(source.name) == ".css"}
    files = [
        (
            File(file, source.full, suffix_of(source.name), id, prefix(source, id), columns),
            partial(_load, source),
        )
        for source, (id, file) in zip(sources, names, strict=True)
    ]
    documents, size = spooled(), 0
    progress.report("Reading files", 0, len(sources))
    with closing(parse_files(files, sheets)) as results:
        for done, (source, (job, _), found) in enumerate(zip(sources, files, results, strict=True), 1):
            if isinstance(found, InputError):
                gathered.unread.append(Unread(job.name, _LEFT_BESIDE if _is_left_beside(source) else str(found)))
            else:
                kept = _without_excluded(found, job.name, listing)
                documents.extend(kept.documents)
                gathered.extend(replace(kept, documents=[]))
                # PDF and Office files are packed within, so their size says little about their text.
                size += sum(len(document.text) for document in found.documents)
            limits.check_total(len(sources), size)
            progress.report("Reading files", done, len(sources))
    if listing.excluded:
        gathered.notes.append(f"Left out by --exclude: {some(sorted(listing.excluded))}.")
    if unused := sorted(columns.keys() - {"*", *(table.key for table in gathered.tables)}):
        gathered.notes.append(f"Columns were chosen for tables that were not found: {some(unused)}.")
    return gathered.reading(documents)


def _without_excluded(found: Gathered, file: str, listing: Listing) -> Gathered:
    """A message's attachments are known only once it has been read."""
    inner = {one.file for one in found.documents} | {one.file for one in found.unread}
    gone = {name for name in inner - {file} if listing.exclude.matches(name)}
    listing.excluded += gone
    documents = [one for one in found.documents if one.file not in gone]
    tables = [one for one in found.tables if one.key not in gone and one.key.rpartition("#")[0] not in gone]
    return Gathered(documents, [one for one in found.unread if one.file not in gone], found.notes, tables)


def _is_left_beside(source: ListedFile) -> bool:
    return source.name.rpartition("/")[2].startswith(("._", "~$"))


def _load(source: ListedFile) -> bytes:
    if reason := why_unopened(source.name):
        raise InputError(reason)
    return source.load()
