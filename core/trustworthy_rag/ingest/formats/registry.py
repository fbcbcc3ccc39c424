"""Each format's parser, by suffix. A new format is a file in its family's folder and a line here."""

from collections.abc import Callable, Mapping

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.composite.eml import read_eml
from trustworthy_rag.ingest.formats.composite.notebook import read_notebook
from trustworthy_rag.ingest.formats.data.delimited import read_csv, read_tsv
from trustworthy_rag.ingest.formats.data.json_rows import read_json, read_jsonl
from trustworthy_rag.ingest.formats.data.parquet import read_parquet
from trustworthy_rag.ingest.formats.office.docx import read_docx
from trustworthy_rag.ingest.formats.office.odt import read_odt
from trustworthy_rag.ingest.formats.office.pptx import read_pptx
from trustworthy_rag.ingest.formats.office.xlsx import read_xlsx
from trustworthy_rag.ingest.formats.parser import ParsedFile
from trustworthy_rag.ingest.formats.pdf.document import read_pdf
from trustworthy_rag.ingest.formats.plaintext.markdown import read_markdown
from trustworthy_rag.ingest.formats.plaintext.rst import read_rst
from trustworthy_rag.ingest.formats.plaintext.txt import read_plain
from trustworthy_rag.ingest.tables.rows import Rows

ROW_READERS: Mapping[str, Callable[[str, bytes], Rows]] = {
    ".csv": read_csv,
    ".json": read_json,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".parquet": read_parquet,
    ".tsv": read_tsv,
    ".xlsm": read_xlsx,
    ".xlsx": read_xlsx,
}
PAGE_READERS: Mapping[str, Callable[[str, bytes], ParsedFile]] = {
    ".docx": read_docx,
    ".eml": read_eml,
    ".ipynb": read_notebook,
    ".markdown": read_markdown,
    ".md": read_markdown,
    ".mdx": read_markdown,
    ".odt": read_odt,
    ".pdf": read_pdf,
    ".pptx": read_pptx,
    ".qmd": read_markdown,
    ".rmd": read_markdown,
    ".rst": read_rst,
    ".text": read_plain,
    ".txt": read_plain,
}
HTML = (".htm", ".html", ".xhtml")
TARS = (".tar", ".tar.gz", ".tgz")
SUFFIXES: tuple[str, ...] = tuple(sorted([*PAGE_READERS, *HTML, *ROW_READERS, *TARS, ".zip"]))
CONVERTED = frozenset(SUFFIXES) - {
    suffix for suffix, reader in PAGE_READERS.items() if reader in (read_markdown, read_plain, read_rst)
}
SAVE_AS = {
    ".css": "It only serves to find hidden text in the pages that link to it.",
    **dict.fromkeys([".doc", ".fodt", ".rtf", ".pages"], "Save it as DOCX."),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".fods", ".numbers"], "Save it as XLSX."),
    **dict.fromkeys([".ppt", ".odp", ".fodp"], "Save it as PPTX."),
    **dict.fromkeys([".epub", ".mht", ".mhtml"], "Save it as PDF."),
    **dict.fromkeys([".mbox", ".msg", ".pst"], "Save each message as EML."),
    **dict.fromkeys([".7z", ".rar", ".gz", ".bz2", ".xz", ".zst"], "Unpack it, or pack it as a ZIP."),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp"], "If it holds text, run OCR on it."),
}


def parse_rows(name: str, suffix: str, data: bytes) -> Rows:
    if suffix not in ROW_READERS:
        raise InputError("Rows cannot be read from this kind of file. Save it as JSONL, JSON, CSV, XLSX or Parquet.")
    limits.check_size(len(data), limits.MAX_FILE_BYTES)
    rows = ROW_READERS[suffix](name, data) if data else Rows(())
    if rows.rows:
        return rows
    if rows.unread:
        raise InputError(f"No row can be read. In {rows.unread[0].where}: {rows.unread[0].reason}")
    raise InputError("The file holds no rows.")
