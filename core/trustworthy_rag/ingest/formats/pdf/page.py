"""One PDF page: its text in runs, its annotations, and the reason if it has none to give."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from trustworthy_rag.ingest.formats.builder import LINE, PARAGRAPH, SPACE, DocumentBuilder
from trustworthy_rag.ingest.formats.pdf.visibility import Box, Canvas, Run

_SCANNED = "It is a scan or a picture, with no text to read. If it shows text, run OCR on it."
_GARBLED = "Its fonts do not say which letters they draw. Run OCR on it, or export it again."
_STAMP_CHARS = 40  # a scan may carry a page number or a scanner's stamp as real text
_PARAGRAPH_GAP = 0.6  # the space between two lines, in line heights
_WRAP = "\x02"
_UNSHOWN_FLAGS = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW


def read_page(document: Any, index: int, draft: DocumentBuilder) -> str | None:
    """Adds the page to the draft, and returns the reason if it could not be read."""
    with closing(document[index]) as page, closing(page.get_textpage()) as text:
        canvas = Canvas(page, text.raw)
        draft.gap(PARAGRAPH)
        previous: Box | None = None
        size = unknown = 0
        for gap, run, wraps in _runs(text.raw, canvas):
            if (
                gap == LINE
                and previous
                and abs(previous[1] - run.box[3]) > _PARAGRAPH_GAP * _line_height(previous, run)
            ):
                gap = PARAGRAPH
            # In double-spaced text every line stands apart, so a small letter counts for more than the space.
            draft.gap(LINE if gap == PARAGRAPH and run.text[0].islower() else gap)
            draft.add(run.text, canvas.hiding(run), wraps)
            previous, size, unknown = run.box, size + len(run.text), unknown + run.text.count("\ufffd")
        _add_annotations(page, draft)
        if 2 * unknown > size:
            return _GARBLED
        if size < _STAMP_CHARS and (canvas.is_scan or not size) and not canvas.is_blank:
            return _SCANNED
        return None


def _line_height(previous: Box, run: Run) -> float:
    return max(previous[3] - previous[1], run.box[3] - run.box[1])


def _runs(text: Any, canvas: Canvas) -> Iterator[tuple[str, Run, list[int]]]:
    """Each run with the gap before it, and its lines that follow a hyphen. A run ends where it leaves the page."""
    rect = pdfium.FS_RECTF()
    characters: list[str] = []
    boxes: list[Box] = []
    first, before, gap = 0, "", ""
    current: tuple[int | None, bool] | None = None
    for index in range(pdfium.FPDFText_CountChars(text)):
        code = pdfium.FPDFText_GetUnicode(text, index)
        if code in (10, 13, 32):
            gap = gap or SPACE if code == 32 else LINE
            continue
        pdfium.FPDFText_GetLooseCharBox(text, index, rect)
        box = (rect.left, rect.bottom, rect.right, rect.top)
        key = (ctypes.cast(pdfium.FPDFText_GetTextObject(text, index), ctypes.c_void_p).value, canvas.contains(box))
        if key != current or gap == LINE:
            if characters:
                yield before, *_run(characters, first, boxes)
            characters, boxes, first, before, current = [], [], index, gap, key
        elif gap:
            characters.append(gap)
        gap = ""
        # PDFium gives a hyphen at the end of a line as 2, and leaves out the line break.
        characters.append(_WRAP if code in (2, 0xFFFE) else chr(code) if 8 < code <= 0x10FFFF else "\ufffd")
        boxes.append(box)
    if characters:
        yield before, *_run(characters, first, boxes)


def _run(characters: list[str], first: int, boxes: list[Box]) -> tuple[Run, list[int]]:
    # A character beyond U+FFFF may arrive as its two UTF-16 halves.
    text = "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    wraps = [found.end() for found in re.finditer(_WRAP, text)]
    return Run(text.replace(_WRAP, "-"), first, (min(lefts), min(bottoms), max(rights), max(tops))), wraps


def _add_annotations(page: Any, draft: DocumentBuilder) -> None:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            unshown = pdfium.FPDFAnnot_GetFlags(annotation) & _UNSHOWN_FLAGS
            draft.label([_string(annotation, key) for key in (b"T", b"TU", b"Subj")])  # an author, a name, a tooltip
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                if (value := _string(annotation, b"V")) not in ("Off", "Yes"):
                    draft.paragraph(value, "unshown" if unshown else None)
            elif kind in (pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_LINK):  # a link's is its alternative text
                draft.paragraph(_string(annotation, b"Contents"), "unshown" if unshown else None)
            elif kind != pdfium.FPDF_ANNOT_POPUP:  # which repeats its parent
                draft.paragraph(_string(annotation, b"Contents"), "comment")
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _string(annotation: Any, key: bytes) -> str:
    size = pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (pdfium.FPDF_WCHAR * (size // 2))()
    pdfium.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace").replace("\r\n", "\n").replace("\r", "\n")
