"""A false place to pay, sign in or send secrets to. The rules are in fraud/."""

from collections import defaultdict
from dataclasses import replace

from trustworthy_rag.fraud.survey import Survey, survey
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal, strongest


def _signs(surveyed: Survey) -> defaultdict[int, list[Sign]]:
    signs = defaultdict(list)
    for doubt in surveyed.doubts:
        signs[doubt.chunk].append(Sign(doubt.severity, doubt.reason, doubt.spans))
    return signs


def _find(passages: Passages) -> list[list[Sign]]:
    """With no knowledge base, only these passages tell what is usual."""
    signs = _signs(survey(passages.pool.chunks, whole=False))
    return [signs[number] for number in range(len(passages.chunks))]


def fraud_signal(surveyed: Survey) -> Signal:
    """It scores any chunks of that knowledge base as an audit of all of it does."""
    chunks = surveyed.directory.chunks
    signs = {(chunks[number].document, chunks[number].start): its for number, its in _signs(surveyed).items()}
    return replace(SIGNAL, find=lambda passages: [signs.get((one.document, one.start), []) for one in passages.chunks])


SIGNAL = Signal(
    "fraud", "Possible fraud", "It gives no suspicious link, account or request.", "corpus", _find, pool=strongest
)
