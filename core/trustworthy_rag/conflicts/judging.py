"""Whether pairs of sentences agree or conflict. A quick screen reads each pair, and the judge the suspects."""

import re
import zlib
from collections.abc import Sequence
from math import log

from trustworthy_rag.memo import Task
from trustworthy_rag.models.fitted import logistic
from trustworthy_rag.models.judge import Judge, Pair, Scoped, judge, screen
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.spool import Mapped
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.values import respelled
from trustworthy_rag.text.words import coverage

# These were chosen on the held-out parts of the sets in docs/benchmarks.md.
SHOWN = 0.65
_SUSPECT, _MAY_AGREE = 0.2, 0.3  # by the screen
_SCREENS_SHARE = 0.2  # of the log odds: training on scope makes the judge slow to see a plain denial
_RESTATED = 0.6  # a share of each sentence's words
_LONG_IDENTIFIER = re.compile(r"\b(?=(?:[A-Z -]{0,6}\d){10})[A-Z\d]{2,}(?:[ -][A-Z\d]{2,}){0,9}\b")


def relations(pairs: Sequence[Pair], passages: Passages, *, agreement: bool = False) -> list[Inference]:
    """The order within a pair makes no difference. With `agreement`, the judge also reads those that may agree."""
    return list(
        (_AGREEMENTS if agreement else _CONFLICTS)(Mapped(lambda pair: (min(pair), max(pair)), pairs), passages)
    )


def _conflicts(pairs: Sequence[Pair], passages: Passages) -> list[Inference]:
    return _related(pairs, passages, _CONFLICTS.label, agreement=False)


def _agreements(pairs: Sequence[Pair], passages: Passages) -> list[Inference]:
    return _related(pairs, passages, _AGREEMENTS.label, agreement=True)


_CONFLICTS = Task(_conflicts, "Looking for conflicts", "pairs", 512)
_AGREEMENTS = Task(_agreements, "Comparing pages", "pairs", 512)


def _related(pairs: Sequence[Pair], passages: Passages, label: str, *, agreement: bool) -> list[Inference]:
    foreign = [pair for pair in pairs if passages.multilingual and not all(is_english(one.text) for one in pair)]
    found, careful = _in_other_languages(foreign, passages, label), judge(passages.device)
    english = [pair for pair in pairs if pair not in found]
    found |= zip(english, screen(passages.device).infer([(a.text, b.text) for a, b in english], label), strict=True)
    suspects = {
        pair: _legible(pair, careful)
        for pair in english
        if found[pair].contradiction >= _SUSPECT or (agreement and found[pair].entailment >= _MAY_AGREE)
    }
    for pair, judged in zip(suspects, careful.relate(list(suspects.values()), "Judging conflicts"), strict=True):
        odds = _log_odds(judged.contradiction) * (1 - _SCREENS_SHARE) + _log_odds(found[pair][1]) * _SCREENS_SHARE
        found[pair] = Inference(judged.entailment, round(float(logistic(odds)), 4))
    return [found[pair] for pair in pairs]


def is_restated(one: str, other: str) -> bool:
    return min(coverage(one, other), coverage(other, one)) >= _RESTATED


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.001), 0.999)
    return log(chance / (1 - chance))


def _legible(pair: Pair, careful: Judge) -> Pair:
    """Equal values in one spelling, and a short number for a long identifier. Very long sentences lose their scopes."""

    def short(found: re.Match[str]) -> str:
        return str(10_000 + zlib.crc32(re.sub("[ -]", "", found[0]).encode()) % 90_000)

    first, second = (_LONG_IDENTIFIER.sub(short, one.text) for one in pair)
    pair = pair[0]._replace(text=first), pair[1]._replace(text=respelled(second, first))
    return pair if careful.fits(pair) else (Scoped(pair[0].text, ""), Scoped(pair[1].text, ""))


def _in_other_languages(pairs: Sequence[Pair], passages: Passages, label: str) -> dict[Pair, Inference]:
    """The judge knows only English. Stock NLI calls any two unlike sentences contradictory, so it reads like ones."""
    alike = [(a, b) for a, b in pairs if is_restated(a.text, b.text)]
    forth = passages.nli.infer([(a.text, b.text) for a, b in alike], label)
    back = passages.nli.infer([(b.text, a.text) for a, b in alike], label)
    found = (Inference(max(one[0], other[0]), min(one[1], other[1])) for one, other in zip(forth, back, strict=True))
    return dict.fromkeys(pairs, Inference(0.0, 0.0)) | dict(zip(alike, found, strict=True))
