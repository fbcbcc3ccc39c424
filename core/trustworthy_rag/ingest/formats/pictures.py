"""Pictures inlined as base64. A short name stands for each in the text, and the cleaned copy gets the picture back."""

import base64
import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate

from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Document, Mark, Span
from trustworthy_rag.text.prose import sentences_in_code

NOTE = "Inlined pictures were not read. Each stands in its text as “picture-” and a checksum."

_SIGN = ";base64,"
# One that is wrapped in lines must end in a quote, or the next line's first word would be taken for its end.
_INLINED = re.compile(
    r"data:[\w/.+=;-]{0,60};base64,((?:[A-Za-z0-9+/]++\r?\n *+)++[A-Za-z0-9+/=]*+(?=[\"'])|[A-Za-z0-9+/]++={0,2})"
)
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP|BM.{4}\0{4}|\0\0\x01\0|.{4}ftyp|\s*+<.*?svg", re.DOTALL)
_HEAD_BYTES = 400
_STAND_IN = re.compile(r"picture-[0-9a-f]{12}(?: \(its bytes say: [^()]*+\))?")
_LEGIBLE = re.compile("[^\ufffd\0-\x08\x0e-\x1f\x7f]{24,}")
_TYPED = re.compile(r"(?:(?:[A-Za-z][a-z]{1,20}+|(?:[A-Z]{1,20}+|a)(?=[+/]))[+/]?){6,}+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FEWEST_TYPED_WORDS = 5
_FEWEST_LETTERS = 12  # different ones: an area of one colour decodes to a long run of a few


def without_pictures(document: Document) -> Document:
    """It needs only the document, so it also brings an old baseline up to date."""
    if not any(_SIGN in text for text in (document.text, *document.metadata.values())):
        return document
    names: dict[str, str] = {}

    def named(found: re.Match[str]) -> str:
        if found[0] not in names:
            names[found[0]] = _stand_in(found)
        return names[found[0]]

    edits = [(Span(*found.span()), named(found)) for found in _INLINED.finditer(document.text)]
    shifts = [0, *accumulate(len(new) - (span.end - span.start) for span, new in edits)]

    def moved(at: int) -> int:
        passed = bisect_right(edits, at, key=lambda edit: edit[0].end)
        return min([at + shifts[passed], *(span.end + shifts[passed + 1] for span, _ in edits[passed : passed + 1])])

    def spanned(span: Span) -> Span:
        return Span(moved(span.start), moved(span.end))

    wrapped = [(span.end, document.place_at(span.end)) for span, _ in edits if "\n" in span.of(document.text)]
    marks = [*document.marks, *(Mark(end, at.page, at.heading, at.line, at.level) for end, at in wrapped)]
    return replace(
        document,
        text=_INLINED.sub(named, document.text),
        metadata={name: _INLINED.sub(named, value) for name, value in document.metadata.items()},
        marks=tuple(replace(one, offset=moved(one.offset)) for one in sorted(marks, key=lambda one: one.offset)),
        hidden=tuple(replace(one, span=spanned(one.span)) for one in document.hidden),
        starts=tuple(replace(one, offset=moved(one.offset)) for one in document.starts),
        labels=tuple(
            replace(one, text=_INLINED.sub(named, one.text), parts=tuple(map(spanned, one.parts)))
            for one in document.labels
        ),
        links=tuple(replace(one, span=spanned(one.span)) for one in document.links),
        cells={name: spanned(span) for name, span in document.cells.items()},
        pictures={**document.pictures, **{name: source for source, name in names.items() if name != source}},
    )


def with_pictures(text: str, pictures: Mapping[str, str]) -> str:
    """One does not return if any of what its bytes say has been removed."""
    return _STAND_IN.sub(lambda found: pictures.get(found[0], found[0]), text)


def _stand_in(found: re.Match[str]) -> str:
    """What only calls itself a picture stays as it is."""
    code = "".join(found[1].replace("=", "").split())
    if not _PICTURE.match(_decoded(code[: 2 * _HEAD_BYTES]), 0, _HEAD_BYTES):
        return found[0]
    said = " ".join(" ".join(dict.fromkeys(_sentences(code))).split())
    return f"picture-{hashlib.sha256(found[0].encode()).hexdigest()[:12]}" + f" (its bytes say: {said})" * bool(said)


def _sentences(code: str) -> Iterator[str]:
    """A model can read base64, so a picture must be no place to hide a passage: encoded from any offset, or typed."""
    for offset in range(4):
        for run in _LEGIBLE.findall(_decoded(code[offset:]).decode(errors="replace")):
            yield from (one for one in sentences_in_code(" ".join(run.split())) if len(set(one)) >= _FEWEST_LETTERS)
    for words in map(_WORD.findall, _TYPED.findall(code)):
        if len({word for word in words if len(word) > 2 and in_dictionary(word)}) >= _FEWEST_TYPED_WORDS:
            yield " ".join(words)


def _decoded(code: str) -> bytes:
    return base64.b64decode(code + "A" * (-len(code) % 4))
