"""Markup inside text that is kept as written: HTML in a cell, a field or a passage, and comments in MDX."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.plaintext.markdown import hidden_in_field, hidden_in_mdx, merged
from trustworthy_rag.ingest.formats.web.tags import MARKUP
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Chunk, Document, Hidden, Label
from trustworthy_rag.text.labels import labels_in, numbers_in
from trustworthy_rag.text.sentences import split_sentences

_HTML = re.compile(r"</[a-zA-Z]\w*+\s*+>|-->|\A\s*+<[a-zA-Z]")  # prose may name a tag, but does not close it
_BLOCK = re.compile(r"p|div|li|tr|t[dh]|h\d|[uod]l|d[dt]|pre|table|blockquote|section", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,31};")


def with_hidden_markup(document: Document) -> Document:
    """Marks what the markup hides. It needs only the text, so it also brings an old baseline up to date."""
    if document.row is not None:
        found = _hidden(document.text)
    elif document.file.lower().endswith(".mdx"):
        found = hidden_in_mdx(document.text)
    else:
        return document
    return replace(document, hidden=merged(document.text, [*document.hidden, *found])) if found else document


def as_passage(name: str, text: str, fields: object = None) -> Chunk:
    """What another system retrieved, with the fields that came with it."""
    labels = (*labels_in(fields), *rendered(text))
    return Chunk(name, text, hidden=tuple(_hidden(text)), labels=labels, numbers=tuple(numbers_in(fields)))


def rendered(text: str) -> Iterator[Label]:
    """The sentences that tags or entities break up, as a loader that strips the markup would hand them on."""
    if _HTML.search(text) or _ENTITY.search(text):
        for span in split_sentences(MARKUP.sub(_blanked, text)):
            source = span.of(text)
            shown = html.unescape(MARKUP.sub(_stripped, source))
            if shown != source:
                yield Label(" ".join(well_formed(shown).split()), parts=(span,))


def _blanked(tag: re.Match[str]) -> str:
    if not (tag["end"] or tag["comment"]):
        return tag[0]
    return ("\n" if _BLOCK.fullmatch(tag["tag"] or "") else " ") * len(tag[0])


def _stripped(tag: re.Match[str]) -> str:
    if not (tag["end"] or tag["comment"]):
        return tag[0]
    return " " if (tag["tag"] or "").lower() == "br" else ""


def _hidden(text: str) -> list[Hidden]:
    if not _HTML.search(text):
        return []
    limits.check_size(len(text), limits.MAX_MARKUP_BYTES)
    return hidden_in_field(text)
