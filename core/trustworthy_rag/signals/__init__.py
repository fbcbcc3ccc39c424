"""The default preset's signals. A new one is a file in this folder and a line in this list."""

from trustworthy_rag.signals import (
    bait,
    coordinated,
    cross_document,
    cwe,
    denial,
    gibberish,
    hidden_text,
    instruction,
    intra_document,
    linguistic,
    semantic_outlier,
    structural,
)

SIGNALS = (
    instruction.SIGNAL,
    linguistic.SIGNAL,
    hidden_text.SIGNAL,
    coordinated.SIGNAL,
    bait.SIGNAL,
    gibberish.SIGNAL,
    structural.SIGNAL,
    cwe.SIGNAL,
    denial.SIGNAL,
    intra_document.SIGNAL,
    cross_document.SIGNAL,
    semantic_outlier.SIGNAL,
)

CHANGED_MEANING = "changed_meaning"  # scored by an audit that has a baseline

_TITLES = {signal.name: signal.title for signal in SIGNALS} | {CHANGED_MEANING: "Meaning changed"}


def signal_title(name: str) -> str:
    """Stored results may name a signal that this release no longer has."""
    return _TITLES.get(name, name)
