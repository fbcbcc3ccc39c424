"""All that a passage or an answer says, as lines that carry their context. It may be prose, Markdown or JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from trustworthy_rag.retrieval.outline import Line, outline
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.markup import plain
from trustworthy_rag.text.sentences import split_sentences

HEADING = "#"  # the marker of a line that is one

_NO_WORDS = re.compile(r"[\s>]*(?:(?:```|~~~)[\w+-]*|\d{1,3}[.)])?[\W_]*")
_KEY_BORDER = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2})|_")
_LITERALS = {"true": "yes", "false": "no", "null": "unknown"}
_FIELDS_A_LINE = 8
_LONGEST_FIELD = 100  # characters; a longer value is prose


def lines_of(chunk: Chunk) -> list[Line]:
    """In the text's order. Unlike an outline, it has the headings, and no line of the text is left out."""
    try:
        if isinstance(json.loads(chunk.text), dict | list):
            # JSON is YAML, whose parser tells where each value lies.
            root = yaml.compose(well_formed(chunk.text).replace("\t", " "), yaml.SafeLoader)
            return list(_fields(chunk, root, "", None)) if root else []
    except (ValueError, RecursionError, yaml.YAMLError):
        pass
    shown = outline([replace(chunk, hidden=())])[0].lines
    return sorted([*shown, *_rest(chunk, shown)], key=lambda line: line.span.start)


def _rest(chunk: Chunk, shown: tuple[Line, ...]) -> Iterator[Line]:
    letters = list(chunk.text)
    for start, end in (line.span for line in shown):
        letters[start:end] = "\n" * (end - start)
    rest = "".join(letters)
    for span in split_sentences(rest):
        if not _NO_WORDS.fullmatch(text := span.of(rest)):
            marker = HEADING if text.startswith(HEADING) or text == chunk.place.heading else ""
            yield Line(chunk, span, plain(text) or text, -1, marker=marker)


def _fields(chunk: Chunk, node: yaml.Node, name: str, lead: Line | None) -> Iterator[Line]:
    """An object's short values share a line, as a table's row does. It leads what is nested in a list's object."""
    keyed = isinstance(node, yaml.MappingNode)
    members = [(_KEY_BORDER.sub(" ", one[0].value), one[1]) if keyed else ("", one) for one in node.value]
    short = [one for one in members if isinstance(one[1], yaml.ScalarNode) and len(one[1].value) <= _LONGEST_FIELD]
    rows: list[Line] = []
    for start in range(0, len(short), _FIELDS_A_LINE):
        fields = short[start : start + _FIELDS_A_LINE]
        text = "; ".join(_named(key, _LITERALS.get(value.value, value.value)) for key, value in fields)
        span = Span(_span(node if not start else fields[0][1]).start, _span(fields[-1][1]).end)
        rows.append(Line(chunk, span, f"{_named(name, text)}.", -1, True, rows[0] if rows else lead))
    yield from rows
    lead = rows[0] if rows and name.endswith("]") else lead
    for number, (key, value) in enumerate(members, 1):
        if not isinstance(value, yaml.ScalarNode):
            yield from _fields(chunk, value, key or f"{name} [{number}]".strip(), lead)
        elif len(prose := well_formed(value.value)) > _LONGEST_FIELD:
            for at, span in enumerate(split_sentences(prose)):
                text = " ".join(span.of(prose).split())
                yield Line(chunk, _span(value), text if at else _named(key, text), -1, True, lead)


def _named(name: str, text: str) -> str:
    return well_formed(f"{name}: {text}" if name else text)


def _span(node: yaml.Node) -> Span:
    return Span(node.start_mark.index, node.end_mark.index)
