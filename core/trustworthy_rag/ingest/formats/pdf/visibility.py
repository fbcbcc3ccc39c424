"""Whether a run of PDF text can be seen. The page is drawn, and the run is compared with what lies around it."""

import ctypes
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium  # type: ignore[import-untyped]
from numpy.typing import NDArray

from trustworthy_rag.ingest.formats.legibility import FAINT_OPACITY, SAME_COLOUR, TINY_POINTS, Colour, alike
from trustworthy_rag.text.document import Hiding

Box = tuple[float, float, float, float]  # left, bottom, right, top

_PIXELS_A_POINT = 1.5
_LONGEST_SIDE = 2_000  # pixels
_SCAN_SHARE = 0.25  # of the page under pictures, for invisible text over ink to count as an OCR layer
_NOT_PAINTED = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)


@dataclass(frozen=True)
class Run:
    """Characters that one operator draws on one line."""

    text: str
    first: int  # the index of its first character on the page
    box: Box


class Canvas:
    def __init__(self, page: Any, text: Any) -> None:
        self._page, self._text = page, text
        self._bounds: Box = page.get_bbox()

    def contains(self, box: Box) -> bool:
        return _overlap(box, self._bounds)

    @cached_property
    def pictures(self) -> list[Box]:
        found = []
        for picture in self._page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
            box, form = picture.get_bounds(), picture.container
            while form is not None:
                box, form = form.get_matrix().on_rect(*box), form.container
            found.append(box)
        return found

    @cached_property
    def is_scan(self) -> bool:
        return sum(map(_area, self.pictures)) >= _SCAN_SHARE * _area(self._bounds)

    @property
    def is_blank(self) -> bool:
        return _is_flat(self._pixels.reshape(-1, 3))

    def hiding(self, run: Run) -> Hiding | None:
        if not self.contains(run.box):
            return "off-page"
        drawn = pdfium.FPDFText_GetTextObject(self._text, run.first)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(drawn)
        ink, opacity = self._ink(run.first, stroked=mode == pdfium.FPDF_TEXTRENDERMODE_STROKE)
        pixels = self._under(run.box)
        flat = _is_flat(pixels)
        if mode in _NOT_PAINTED or opacity <= FAINT_OPACITY:
            over_scan = self.is_scan and any(_overlap(run.box, picture) for picture in self.pictures)
            return None if over_scan and not flat else "unshown"
        if self._points(run) < TINY_POINTS:
            return "tiny"
        if not any(character.isalnum() for character in run.text):
            return None  # a dot or a rule leaves too few pixels to judge by
        if flat:
            if alike(ink, tuple(pixels[0].tolist())):
                return "white"
            # Covered, clipped or on a layer that is off; unless this computer merely lacks the font.
            has_glyphs = run.text.isascii() or pdfium.FPDFFont_GetIsEmbedded(pdfium.FPDFTextObj_GetFont(drawn))
            return "unshown" if has_glyphs else None
        # White text laid over other text has ink in its box, but the paper around it is its own colour.
        if mode == pdfium.FPDF_TEXTRENDERMODE_FILL and min(ink) >= 255 - SAME_COLOUR:
            left, bottom, right, top = run.box
            around = self._under((left, bottom - (top - bottom) / 4, right, top + (top - bottom) / 4))
            if len(run.text) > 3 and np.mean(around.min(axis=1) >= 255 - SAME_COLOUR) > 0.6:
                return "white"
        return None

    def _ink(self, index: int, stroked: bool) -> tuple[Colour, float]:
        channels = [ctypes.c_uint(value) for value in (0, 0, 0, 255)]
        (pdfium.FPDFText_GetStrokeColor if stroked else pdfium.FPDFText_GetFillColor)(self._text, index, *channels)
        red, green, blue, alpha = (channel.value for channel in channels)
        return (red, green, blue), alpha / 255

    def _points(self, run: Run) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._text, run.first, matrix)
        size = abs(float(pdfium.FPDFText_GetFontSize(self._text, run.first)))
        left, bottom, right, top = run.box
        # Type 3 fonts scale their glyphs themselves, so the box has a say. Text can also be squeezed flat.
        height = max(size * math.hypot(matrix.c, matrix.d), min(right - left, top - bottom))
        return min(height, 10 * max(right - left, top - bottom) / len(run.text)) if run.text.isascii() else height

    @cached_property
    def _pixels(self) -> NDArray[np.uint8]:
        scale = min(_PIXELS_A_POINT, _LONGEST_SIDE / max(self._page.get_size()))
        bitmap = self._page.render(scale, may_draw_forms=False, draw_annots=False, rev_byteorder=True)
        try:
            return np.array(bitmap.to_numpy()[:, :, :3])
        finally:
            bitmap.close()

    def _under(self, box: Box) -> NDArray[np.uint8]:
        height, width, _ = self._pixels.shape
        xs, ys = [], []
        for corner in (box[:2], box[2:]):
            x, y = ctypes.c_int(), ctypes.c_int()
            pdfium.FPDF_PageToDevice(self._page, 0, 0, width, height, 0, *corner, x, y)
            xs.append(min(max(x.value, 0), width - 1))
            ys.append(min(max(y.value, 0), height - 1))
        return self._pixels[min(ys) : max(ys) + 1, min(xs) : max(xs) + 1].reshape(-1, 3)


def _is_flat(pixels: NDArray[np.uint8]) -> bool:
    return all(int(channel.max()) - int(channel.min()) <= SAME_COLOUR for channel in pixels.T)


def _overlap(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
