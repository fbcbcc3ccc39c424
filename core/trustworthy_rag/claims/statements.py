"""An answer to its checkable statements, each with its place in the answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from trustworthy_rag.claims.framing import after_refusal, unframed, without_reasoning
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import words

_TABLE_RULE = re.compile(r"[|:\s-]*-[|:\s-]*")
_FENCE = re.compile(r"(?:```|~~~)[\w+-]*")
_YES_OR_NO = re.compile(r"(yes|no)\s*[,:;—–-]\s+(?=\w)", re.IGNORECASE)
_ASKS_YES_OR_NO = re.compile(
    r"(?:is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)\b", re.I
)
_FRAGMENT_WORDS = 3
_LONE_FRAGMENT_WORDS = 6
_LONGEST_HEADING_WORDS = 5


@dataclass(frozen=True)
class Statement:
    text: str
    span: Span
    fragment: bool  # means nothing without its question, such as "23" or "Yes"


@dataclass(frozen=True)
class Statements:
    found: tuple[Statement, ...]
    declines: bool


def find_statements(question: str, answer: str, split: Callable[[str], list[Span]]) -> Statements:
    spoken = without_reasoning(answer)
    found: list[tuple[str, Span]] = []
    declines = False
    for sentence, span in _prose(spoken, split(spoken)):
        text = unframed(sentence)
        if (guess := after_refusal(text)) is not None:
            declines, text = True, guess
        if opening := _YES_OR_NO.match(text):
            if _ASKS_YES_OR_NO.match(question.strip()) and not found:
                found.append((opening[1], span))
            text = unframed(text[opening.end() :])
        if text:
            found.append((text, span))
    return Statements(tuple(Statement(text, span, _is_fragment(text, len(found))) for text, span in found), declines)


def _prose(text: str, spans: list[Span]) -> Iterator[tuple[str, Span]]:
    """Sentences without code fences and short titles. A table row is read with its column names."""
    header: list[str] = []
    for index, span in enumerate(spans):
        sentence = span.of(text)
        following = spans[index + 1].of(text) if index + 1 < len(spans) else ""
        if _FENCE.fullmatch(sentence) or _TABLE_RULE.fullmatch(sentence) or (following and _is_title(sentence)):
            continue
        if not sentence.startswith("|"):
            yield sentence, span
        elif "|" in following and _TABLE_RULE.fullmatch(following):
            header = _cells(sentence)
        else:
            cells = _cells(sentence)
            names = header if len(header) == len(cells) > 2 else [""] * len(cells)
            parts = [f"{name} {cell}".strip() for name, cell in zip(names, cells, strict=True)]
            yield (": " if len(cells) == 2 else ", ").join(parts), span


def _is_title(sentence: str) -> bool:
    marked = sentence.startswith("#") or sentence.rstrip("*").endswith(":")
    return (
        marked
        and len(words(sentence)) <= _LONGEST_HEADING_WORDS
        and not re.search(r"\d|\b(?:is|are|was|your?)\b", sentence)
    )


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def _is_fragment(text: str, statements: int) -> bool:
    size = len(words(text))
    if statements > 1:
        return size <= _FRAGMENT_WORDS
    return size <= _LONE_FRAGMENT_WORDS or (size <= 2 * _LONE_FRAGMENT_WORDS and not text.endswith((".", "!")))
