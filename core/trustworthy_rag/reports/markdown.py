"""Markdown in which hostile text stays text.

A backslash does not stop GitHub from linking an address or notifying a @name, but a code span does. So each word that
is not plainly a word or a number goes into one.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from trustworthy_rag.reports.visible import one_line

_OPENING, _CLOSING = "(“‘'", ")”’'.,;:?!"
_PLAIN = re.compile(r"[€£]?[^\W_]+(?:(?:['’·]|-(?=\D)|(?<=\d)[-–.,:](?=\d))[^\W_]+)*%?|[·–—×±+=−›→…]?")
_BEFORE_A_LIST_MARK = re.compile(r"\A(?:\d+(?=[.)](?: |\Z))|(?=\+))")
_MANY_BACKTICKS = re.compile(r"`{20}(?=`)")  # parsers give up on a fence that is too long


def text(words: str) -> str:
    """On one line."""
    runs = groupby(one_line(words).split(), lambda word: bool(_PLAIN.fullmatch(word.lstrip(_OPENING).rstrip(_CLOSING))))
    line = " ".join(" ".join(run) if plain else _code(" ".join(run)) for plain, run in runs)
    return _BEFORE_A_LIST_MARK.sub(r"\g<0>\\", line)


def _code(words: str) -> str:
    inner = words.lstrip(_OPENING).rstrip(_CLOSING)
    before, _, after = words.partition(inner)
    inner = _MANY_BACKTICKS.sub(r"\g<0> ", inner)
    fence, gap = "`" * (1 + max(map(len, re.findall("`*", inner)))), " " * ("`" in inner)
    return f"{before}{fence}{gap}{inner}{gap}{fence}{after}"


def heading(level: int, words: str) -> str:
    return f"{'#' * level} {text(words)}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A bar becomes a full-width one, since parsers disagree on how to escape it inside a code span."""
    head, *body = ([text(cell).replace("|", "｜") for cell in row] for row in (header, *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def outline(lines: Iterable[str]) -> str:
    """Lines written for a terminal. Those at the margin become paragraphs, and the indented ones nested lists."""
    blocks: list[list[str]] = []
    indents: list[int] = []
    for line in filter(str.strip, lines):
        indent, words = len(line) - len(line.lstrip(" ")), line.strip()
        if not (indent and indents):
            blocks.append([])
        indents = [one for one in indents if one < indent] + [indent] * bool(indent)
        quoted = len(indents) > 1 and words.startswith("> ")
        item = f"- > {text(words[2:])}" if quoted else f"{'- ' * bool(indent)}{text(words)}"
        blocks[-1].append("  " * (len(indents) - 1) + item)
    return "\n\n".join(map("\n".join, blocks))


def document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
