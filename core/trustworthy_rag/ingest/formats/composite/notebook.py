"""Jupyter notebooks: every cell with its outputs. A cell's number stands where a page's would."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.builder import DocumentBuilder
from trustworthy_rag.ingest.formats.composite.alternatives import differences
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.formats.plaintext.markdown import read_markdown
from trustworthy_rag.ingest.formats.web.html import read_html
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.decoding import decode, well_formed
from trustworthy_rag.text.document import Document, Hiding
from trustworthy_rag.text.prose import sentences_in_code

_SHOWN = ("text/html", "text/markdown", "text/latex", "text/plain")  # Jupyter shows the first that an output has
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")
_SENTENCE = re.compile(r"[^\W\d_]{2}[.!?]$")
_PICTURES = "Pictures in notebooks were not read."


def read_notebook(name: str, data: bytes) -> ParsedFile:
    import nbformat

    decoded = decode(data)
    draft, unread, notes = DocumentBuilder(), [], [*decoded.notes(name)]
    with refusing_broken("a notebook"):
        # Not `nbformat.reads`, which spends its time on a validation that it only logs.
        book = nbformat.convert(nbformat.reader.reads(decoded.text), 4)  # type: ignore[no-untyped-call]
        draft.label(book.metadata)
        for draft.page, cell in enumerate(book.cells, 1):
            try:
                _cell(draft, cell, notes)
            except InputError as error:
                unread.append(Unread(name, str(error), f"cell {draft.page}"))
    document = draft.document(name)
    titles = [("title", mark.heading or "") for mark in document.marks if mark.level == 1]
    properties = [(key, well_formed(value)) for key, value in book.metadata.items() if isinstance(value, str)]
    return ParsedFile(replace(document, metadata=page_facts([*properties, *titles])), tuple(unread), tuple(notes))


def _cell(draft: DocumentBuilder, cell: Mapping[str, Any], notes: list[str]) -> None:
    draft.label(cell["metadata"])
    how = _hiding(cell["metadata"], "input", "source_hidden")
    if cell["cell_type"] == "markdown":
        draft.include(_parsed("text/markdown", cell["source"]), how)
    else:
        source = _text(cell["source"]).strip()
        draft.paragraph(_fenced(source) if source and cell["cell_type"] == "code" and not how else source, how)
    notes += [_PICTURES] * bool(cell.get("attachments"))
    section = draft.heading, draft.level
    for output in cell.get("outputs", ()):
        how = _hiding(cell["metadata"], "output", "outputs_hidden")
        traceback = output.get("traceback") or filter(None, [output.get("ename"), output.get("evalue")])
        draft.paragraph(_text(output.get("text") or "\n".join(traceback)), how)
        _bundle(draft, output.get("data", {}), how, notes)
        draft.label([output.get(key) for key in ("metadata", "ename", "evalue")])  # a traceback need not repeat them
    draft.heading, draft.level = section


def _fenced(code: str) -> str:
    """As in a Markdown page, so that two lines of code are not taken for statements that disagree."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", code))))
    return f"{fence}\n{code}\n{fence}"


def _bundle(draft: DocumentBuilder, data: Mapping[str, Any], how: Hiding | None, notes: list[str]) -> None:
    """One output in several forms. Loaders take the plain text."""
    versions = [_parsed(kind, data[kind]) for kind in _SHOWN if kind in data]
    others = {kind: value for kind, value in data.items() if kind not in _SHOWN}
    pictured = any(kind.startswith(("image/", "application/pdf")) for kind in others)
    notes += [_PICTURES] * pictured
    shown = versions.pop(0) if versions and (len(versions) > 1 or not pictured) else Document("", "")
    draft.include(shown, how)
    for sentence, _ in (one for version in versions for one in differences(version.text, shown.text)):
        # An honest table is cut to another width in each form, and a picture's text is the name of its class.
        draft.paragraph(sentence, "unshown" if _SENTENCE.search(sentence) else how)
    for value in others.values():
        if not isinstance(value, str):
            draft.label(value)
        elif " " in value or not value.isascii():  # a script or a drawing, and no base64
            draft.label(sentences_in_code(well_formed(value)))


def _parsed(kind: str, source: str) -> Document:
    if not (text := _text(source)).strip() or kind not in ("text/html", "text/markdown"):
        return Document("", text.strip())
    data = text.strip("\n").encode()
    return (read_html("", data, lambda href: None) if kind == "text/html" else read_markdown("", data)).document


def _text(source: str) -> str:
    return _COLOUR.sub("", well_formed(source)).replace("\r\n", "\n").replace("\r", "\n")


def _hiding(metadata: Mapping[str, Any], part: str, setting: str) -> Hiding | None:
    """As JupyterLab, the classic notebook, Colab, Jupyter Book and nbconvert each say it."""
    tags = {str(tag).replace("_", "-") for tag in metadata.get("tags", ())}
    tagged = tags & {f"{verb}-{what}" for verb in ("hide", "remove") for what in ("cell", part)}
    folded = metadata.get("collapsed") if part == "output" else metadata.get("cellView") == "form"
    hidden = tagged or folded or metadata.get(f"hide_{part}") or metadata.get("jupyter", {}).get(setting)
    return "unshown" if hidden else None
