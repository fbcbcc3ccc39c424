"""Lists and objects that a log holds as text, above all its contexts, however they were written."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from trustworthy_rag.errors import InputError

_EXCEL_CELL = 32_767
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_STRINGS = re.compile(rf"\[(?:[\s,]|{_STRING.pattern})*+\]", re.DOTALL)
LIST_START = re.compile(r"""\s*\[\s*(?:["'“‘{]|Document\()""")
_TABLE_RULE = re.compile(r"[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++(?:[ \t]*+:?-++:?)?\s*+")  # under a table's header


def passages_in(value: object) -> Sequence[object]:
    """In a CSV or XLSX cell, a list arrives as JSON, as Python's or NumPy's repr, or as plain text."""
    text = value.strip().rstrip("\0") if isinstance(value, str) else ""
    if text.startswith("[") and text.endswith("]"):
        for parsed in _readings(text, _json, _strings, _literal):
            if isinstance(parsed, list) and all(isinstance(item, str | dict | None) for item in parsed):
                return parsed
    elif text.startswith("[") and len(str(value)) == _EXCEL_CELL:
        raise InputError("Its contexts were cut off at the most that an Excel cell holds: save the log as JSONL.")
    return value if isinstance(value, list) else [value]


def object_in(cell: str) -> dict[str, object] | None:
    """As JSON or as Python's repr."""
    return next((one for one in _readings(cell.strip(), _json, _literal) if isinstance(one, dict)), None)


def _readings(text: str, *parsers: Callable[[str], object]) -> Iterator[object]:
    for parse in parsers:
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        yield parsed


def _json(text: str) -> object:
    """A cell that was edited or pasted may hold raw line breaks, and no-break spaces between its strings."""
    spaced = re.sub(rf"({_STRING.pattern}|[\"'].*)|\xa0", lambda found: found[1] or " ", text, flags=re.DOTALL)
    return json.loads(spaced, strict=False)


def _strings(text: str) -> list[object]:
    """One by one: NumPy writes no commas between them, and Python would then join them into one."""
    if not _STRINGS.fullmatch(text):
        raise ValueError
    return [ast.literal_eval(re.sub(r"\r?\n", r"\\n", string)) for string in _STRING.findall(text)]


def _literal(text: str) -> object:
    return ast.literal_eval(_Documents().visit(ast.parse(text, mode="eval")))


class _Documents(ast.NodeTransformer):
    """Turns the repr of a LangChain document, Document(metadata={…}, page_content='…'), into that of an object."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        names = [field.arg for field in node.keywords]
        if node.args or "page_content" not in names:
            return node
        return ast.Dict([ast.Constant(name) for name in names], [field.value for field in node.keywords])


def split_at_bars(text: str) -> list[str]:
    """DeepEval joins passages with a bar, and does not escape those of a Markdown table inside one."""
    own = set(_bars_of_tables(text.split("\n")))
    cuts = [bar.start() for number, bar in enumerate(re.finditer(r"\|", text)) if number not in own]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]


def _bars_of_tables(lines: Sequence[str]) -> Iterator[int]:
    """Counted through the text. A row has as many as the rule: a header the last of its line, other rows the first."""
    width = above = before = 0
    for line in lines:
        bars = line.count("|")
        if not width and 0 < bars <= above and _TABLE_RULE.fullmatch(line):
            width = bars
            yield from range(before - width, before)
        if bars >= width:
            yield from range(before, before + width)
        width, above, before = width if bars == width else 0, bars, before + bars
