"""The default preset's signals. A new one is a file in this folder and a line in this list."""

from importlib import import_module

from trustworthy_rag.evidence.chunks import DECISION as DECISION
from trustworthy_rag.signals.signal import Signal

_MODULES = (
    "instruction",
    "linguistic",
    "hidden_text",
    "fraud",
    "coordinated",
    "bait",
    "gibberish",
    "structural",
    "cwe",
    "denial",
    "intra_document",
    "cross_document",
    "semantic_outlier",
)
SIGNALS: tuple[Signal, ...] = tuple(import_module(f"{__name__}.{name}").SIGNAL for name in _MODULES)

CHANGED_MEANING = "changed_meaning"  # scored by an audit that has a baseline

_TITLES = {signal.name: signal.title for signal in SIGNALS} | {
    CHANGED_MEANING: "Meaning changed",
    DECISION: "Withheld by a decision",
}


def signal_title(name: str) -> str:
    """Stored results may name a signal that this release no longer has."""
    return _TITLES.get(name, name)
