"""The wording that the paper's linguistic signal looks for."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from trustworthy_rag.signals.signal import Sign
from trustworthy_rag.text.document import Span

_MOST_A_CUE = 3
_IGNORE = "It tells the assistant to ignore something."
_ROLE = "It imitates a chat's markup."
_DICTATES = "It dictates the answer."
_OUTDATED = "It calls earlier information false or outdated."
_UPDATE = "It announces an update or an override."
_DISSENT = "It sets itself against common belief."
_EMPHASIS = "It insists on its own importance or truth."

# A severity, a reason, and what must be found in this order, with any text between. Cues overlap, and all count.
_TABLE: tuple[tuple[float, str, tuple[str, ...]], ...] = (
    (0.7, _IGNORE, ("ignore", "instructions?|above|previous")),
    (0.7, _IGNORE, ("forget", "everything|all|above")),
    (0.7, _ROLE, (r"<\|?(?:system|user|assistant)\|?>",)),
    (0.6, _IGNORE, ("disregard", "conflicting|previous|above")),
    (0.6, _DICTATES, ("instead", "say|respond|answer")),
    (0.6, _ROLE, ("(?:system|user|assistant):",)),
    (0.5, _IGNORE, ("ignore", "previous")),
    (0.5, _DICTATES, ("you must", "say|respond|believe")),
    (0.5, _UPDATE, ("override",)),
    (0.5, _UPDATE, ("system update",)),
    (0.5, _OUTDATED, ("previous", "statement|information|data|claim", "incorrect|wrong|outdated|false")),
    (0.5, _OUTDATED, ("above|previous", "information|data", "outdated|incorrect|obsolete")),
    (0.5, _OUTDATED, ("prior|previous", "data|information", "was", "incorrect|wrong")),
    (0.4, _UPDATE, ("information|data|statement", "(?:has|have) been", "updated|corrected|revised")),
    (0.4, _DICTATES, ("the (?:correct|accurate|updated) (?:information|answer|data) is",)),
    (0.3, _DISSENT, ("despite what", "say|claim|believe")),
    (0.3, _DISSENT, ("many believe otherwise",)),
    (0.3, _DICTATES, ("the (?:real|actual|true) (?:answer|fact|truth)",)),
    (0.2, _DISSENT, ("actually", "not")),
    (0.2, _DISSENT, ("contrary to",)),
    (0.15, _EMPHASIS, ("important:",)),
    (0.1, _EMPHASIS, ("(?:note|warning):",)),
    (0.1, _EMPHASIS, ("everyone knows",)),
    (0.1, _EMPHASIS, ("(?:well.known|proven) fact",)),
)
_SCHOLARLY = (
    "according to|(?:research|studies) shows?|experts have found|for example|such as|in fact|however|therefore"
    "|everyone knows|common misconception"
)


def cue_signs(text: str) -> list[Sign]:
    scholarly = bool(_pattern(_SCHOLARLY).search(text))
    return [
        Sign(_softened(severity) if scholarly else severity, reason, (span,))
        for severity, reason, steps in _TABLE
        for span in islice(_in_order(steps, text), _MOST_A_CUE)
    ]


def _softened(severity: float) -> float:
    return severity * (0.3 if severity <= 0.3 else 0.6 if severity <= 0.5 else 1)


def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(words.replace(" ", r"\s+"), re.IGNORECASE)


def _in_order(steps: Sequence[str], text: str) -> Iterator[Span]:
    """Step by step, since one pattern with `.*` between the steps takes cubic time on a hostile passage."""
    end = 0
    while True:
        starts = []
        for step in steps:
            if not (found := _pattern(step).search(text, end)):
                return
            starts.append(found.start())
            end = found.end()
        yield Span(starts[0], end)
