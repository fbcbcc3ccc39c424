"""Labels as chunks. A label is what a loader would hand to a model beside a text: a title, a tag, a file's name."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import groupby
from numbers import Number
from pathlib import PurePosixPath
from urllib.parse import unquote

from trustworthy_rag.text.chunking import CountTokens, count_long, split_document
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import OUTSIDE, Chunk, Document, Hidden, Label, Mark, Place, Span
from trustworthy_rag.text.unmasking import unmask

HEADING = "Metadata"
_NO_WORDS = re.compile(r"[\x00-@\[-`{-\x7f]*|[\d :.'+DTZ-]*|(?=[a-f-]*+\d)[a-f\d-]{1,64}")  # a number, a date, a hash
_ONE_WORD = re.compile(r"[\w.:#/-]{0,19}", re.ASCII)  # a longer one may encode a sentence
_TOKEN = re.compile(r"\S+")
_JOINED = re.compile(r"[A-Za-z0-9_+.,;!'/%-]+")
_FEWEST_JOINED = 3  # words; two are a compound or a brand
_JOINT = re.compile(r"[_+/-]+|(?<=[A-Za-z])\.(?=[A-Za-z])|(?<=[a-z])(?=[A-Z][a-z])|(?<=[,;])(?=[A-Za-z])")
_URL = re.compile(r"(?i:https?)://[^/\s]++/(\S+)")


def labels_in(value: object) -> list[Label]:
    """Every string and key in a value, however deep, and those in a string that is itself JSON."""
    found, pending = [], [value]
    seen: dict[int, object] = {}
    while pending:
        item = pending.pop()
        if isinstance(item, str) and item.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                item = json.loads(item, object_pairs_hook=lambda pairs: [one for pair in pairs for one in pair])
        if isinstance(item, str):
            if not _NO_WORDS.fullmatch(text := item.strip()):
                found.append(Label(well_formed(text)))
        elif isinstance(item, Mapping | list | tuple | set) and id(item) not in seen:
            seen[id(item)] = item  # YAML and Python objects can hold themselves
            pending += reversed([*item, *item.values()] if isinstance(item, Mapping) else [*item])
    return found


def numbers_in(fields: object, depth: int = 3) -> Iterator[tuple[str, str]]:
    """The fields that have no words, such as a price or a date, each with its name."""
    for name, value in fields.items() if isinstance(fields, Mapping) and depth else ():
        if isinstance(value, Mapping):
            yield from numbers_in(value, depth - 1)
        elif isinstance(value, str | Number | date) and not labels_in(value):
            yield well_formed(str(name)), well_formed(str(value))


def spelled_out(text: str) -> str:
    """Words that a name joins, as in send_me_theKeys, set apart as a model reads them."""

    def words(token: re.Match[str]) -> str:
        url = _URL.fullmatch(token[0])
        joined = url[1] if url else token[0]
        parts = _JOINT.sub(" ", unquote(joined)).split() if _JOINED.fullmatch(joined) else []
        plain = sum(part.strip(".,;!").isalpha() and len(part) > 1 for part in parts)
        if plain < _FEWEST_JOINED or 2 * plain <= len(parts) or unmask(joined).disguises:
            return token[0]
        return " ".join([token[0], *parts] if url else parts)

    return _TOKEN.sub(words, text)


def has_words(text: str) -> bool:
    """Whether it is more than one word, a name or a code."""
    return not _ONE_WORD.fullmatch(spelled_out(text))


def of_documents(documents: Sequence[Document], count_tokens: CountTokens, max_tokens: int) -> Iterator[Chunk]:
    """With the names of their files. What belongs to a whole table has the name of its file, and of no row."""
    for file, members in groupby(documents, key=lambda document: document.file):
        path = PurePosixPath(file)
        names = labels_in([*path.parent.parts, path.stem])
        of_table: list[Label] = []
        for document in members:
            own = [label for label in document.labels if not label.of_table]
            of_table += (label for label in document.labels if label.of_table)
            if document.row is None:
                own, names = [*names, *own], []
            place = Place(file, row=document.row)
            owner = Chunk(document.id, document.text, place=place, metadata=document.metadata, labels=tuple(own))
            yield from of_chunk(owner, count_tokens, max_tokens)
        owner = Chunk(file, "", place=Place(file), labels=(*names, *of_table))
        yield from of_chunk(owner, count_tokens, max_tokens)


def of_chunk(owner: Chunk, count_tokens: CountTokens, max_tokens: int) -> list[Chunk]:
    """Its labels together, a line each, since an instruction may be spread over several. A sentence stands alone."""
    sentences = [
        Chunk(owner.document, piece.text, OUTSIDE, labels=(label,))
        for label in owner.labels
        if label.parts
        for piece in _split(Document("", label.text), count_tokens, max_tokens)
    ]
    document = _joined(_unsaid([label for label in owner.labels if not label.parts], owner.text))
    pieces = [] if _ONE_WORD.fullmatch(document.text) else _split(document, count_tokens, max_tokens)
    places = (replace(owner.place, page=one.place.page, line=one.place.line, heading=HEADING) for one in pieces)
    return sentences + [
        Chunk(owner.document, one.text, OUTSIDE, place, one.hidden, owner.metadata)
        for one, place in zip(pieces, places, strict=True)
    ]


def parts_of(chunk: Chunk) -> tuple[Span, ...]:
    """Where a chunk of labels lies in its document's text, if it is a sentence that was put together again."""
    return chunk.labels[0].parts if chunk.labels else ()


def _split(document: Document, count_tokens: CountTokens, max_tokens: int) -> list[Chunk]:
    (size,) = count_long(count_tokens, max_tokens)([document.text])
    if size <= max_tokens and len({mark.page for mark in document.marks}) <= 1:
        return [Chunk("", document.text, place=document.place_at(0), hidden=document.hidden)]
    return split_document(document, count_tokens, max_tokens)


def _unsaid(labels: Sequence[Label], text: str) -> Iterator[Label]:
    """Without those that are a line of the text, as a title often is, and without ids and repeats."""
    said = {line.strip("#* \t").casefold() for line in text.split("\n")} if labels else set()
    for label in labels:
        spelled = spelled_out(label.text)
        is_code = _ONE_WORD.fullmatch(spelled) and any(map(str.isdigit, spelled))
        if not is_code and said.isdisjoint(forms := (label.text.casefold(), spelled.casefold())):
            said.update(forms)
            yield replace(label, text=spelled)


def _joined(labels: Iterable[Label]) -> Document:
    lines, marks, hidden, size = [], [], [], 0
    for label in labels:
        lines.append(label.text)
        marks.append(Mark(size, label.page, line=label.line))
        if label.how:
            hidden.append(Hidden(Span(size, size + len(label.text)), label.how))
        size += len(label.text) + 1
    return Document("", "\n".join(lines), marks=tuple(marks), hidden=tuple(hidden))
