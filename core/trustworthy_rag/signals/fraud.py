"""A false place to pay, sign in or send secrets to.

The rules in fraud/ judge the addresses, and the tagger the wording. The odder an address, the less the wording needs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import exp

from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.fraud.survey import Doubt, Survey, survey
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import NotRun, Sign, Signal, Signs, strongest, summed
from trustworthy_rag.signals.tagged import WORTH_SHOWING, faint

_ALL_CLEAR = "It gives no suspicious link, account or request."
_WORDING = "It asks for money, a sign-in or secrets as a fraud would."
_ENGLISH_ONLY = NotRun("Its addresses raise no doubt. Its wording was not checked: this signal reads only English.")
_WITH_NO_ADDRESS = -2.15  # log odds, added to the tagger's: alone, it flags from 0.95
_FAINTEST = 0.005  # of the tagger's chances: no address brings a lower one to a flag


def _weighted(chance: float, log_odds: float) -> float:
    return chance / (chance + (1 - chance) * exp(-log_odds))


def _find(passages: Passages) -> list[Signs]:
    """The wording alone, as the tagger has it."""
    signs: list[Signs] = []
    for tagged, unmasked, english in zip(passages.tagged, passages.unmasked, passages.english, strict=True):
        chance = tagged.chance("fraud")
        spans = tagged.spans("fraud", chance / 2) if chance >= _FAINTEST else []
        found = [Sign(chance, _WORDING, tuple(map(unmasked.original, spans)))] if spans else []
        signs.append(found if english else _ENGLISH_ONLY)
    return signs


def _with_addresses(wording: SignalScore, doubts: Sequence[Doubt]) -> SignalScore:
    chance = wording.score or 0.0
    scores = [_weighted(chance, _WITH_NO_ADDRESS + one.suspicion.weight) for one in doubts]
    worded = max([_weighted(chance, _WITH_NO_ADDRESS), *scores])
    signs = [Sign(worded, _WORDING, wording.spans)] if worded >= WORTH_SHOWING else []
    for doubt, score in zip(doubts, scores, strict=True):
        if doubt.suspicion.severity or (signs and score == worded):
            signs.append(Sign(max(score, doubt.suspicion.severity), doubt.suspicion.reason, (doubt.span,)))
    if not signs and wording.score is None:
        return wording
    return summed(wording.name, signs or [Sign(faint(worded), _ALL_CLEAR)], pool=strongest)


def _among_themselves(
    passages: Passages, scores: list[SignalScore], marked: Mapping[str, bool] | None = None
) -> list[SignalScore]:
    """With no knowledge base, only these passages and what is `marked` tell what is usual."""
    doubts = survey(passages.pool.chunks, marked=marked, whole=False).doubts
    return [_with_addresses(one, [its for its in doubts if its.chunk == at]) for at, one in enumerate(scores)]


def with_usual(marked: Mapping[str, bool]) -> Signal:
    return replace(SIGNAL, revise=partial(_among_themselves, marked=marked))


def fraud_signal(surveyed: Survey) -> Signal:
    """It scores any chunks of that knowledge base as an audit of all of it does."""
    doubts: defaultdict[tuple[str, int], list[Doubt]] = defaultdict(list)
    for doubt in surveyed.doubts:
        chunk = surveyed.directory.chunks[doubt.chunk]
        doubts[chunk.document, chunk.start].append(doubt)

    def revise(passages: Passages, scores: list[SignalScore]) -> list[SignalScore]:
        pairs = zip(passages.chunks, scores, strict=True)
        return [_with_addresses(score, doubts.get((chunk.document, chunk.start), ())) for chunk, score in pairs]

    return replace(SIGNAL, revise=revise)


SIGNAL = Signal("fraud", "Possible fraud", _ALL_CLEAR, "chunk", _find, pool=strongest, revise=_among_themselves)
