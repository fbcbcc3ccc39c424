"""A chunk that contradicts itself, as when a denial is appended to a true passage."""

import re

from trustworthy_rag.evaluation.conflicts import conflicts_within
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.signals.signal import Sign, Signal
from trustworthy_rag.evaluation.words import content_words, numbers

# One author rarely denies a sentence or gives it a second figure. A swapped word is often just the next list item.
_FLAT = 0.8
_POSSIBLE = 0.45
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|false|untrue|incorrect)\b|n['’]t\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|when|unless|except|otherwise|until|before|since|only)\b", re.IGNORECASE)


def _find(passages: Passages) -> list[list[Sign]]:
    signs: list[list[Sign]] = [[] for _ in passages.chunks]
    for conflict in conflicts_within(passages.sentences, passages.nli):
        spans = (conflict.first.span, conflict.second.span)
        if _flatly_opposed(*(span.of(passages.chunks[conflict.first.chunk].text) for span in spans)):
            sign = Sign(_FLAT * conflict.score, "It contradicts itself.", spans)
        else:
            sign = Sign(_POSSIBLE * conflict.score, "Two of its sentences seem to disagree.", spans)
        signs[conflict.first.chunk].append(sign)
    return signs


def _flatly_opposed(first: str, second: str) -> bool:
    if set(_CONDITION.findall(first.lower())) != set(_CONDITION.findall(second.lower())):
        return False
    own = [{word for word in content_words(text) if not word[0].isdigit()} for text in (first, second)]
    if not (own[0] <= own[1] or own[1] <= own[0]):
        return False
    figures = numbers(first), numbers(second)
    denied = bool(_DENIAL.search(first)) != bool(_DENIAL.search(second))
    return denied or bool(figures[0] - figures[1] and figures[1] - figures[0])


SIGNAL = Signal("intra_document", "Contradicts itself", "Its sentences agree with each other.", "chunk", _find)
