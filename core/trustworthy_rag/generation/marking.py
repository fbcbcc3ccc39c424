"""How well each line of some passages answers a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trustworthy_rag.models import fitted
from trustworthy_rag.models.cross_encoders import Ranker, Reader
from trustworthy_rag.retrieval.outline import Line, Outlined
from trustworthy_rag.retrieval.question import parts_of

_LONGEST_KEY = 30  # tokens
# Chosen on model-written questions over a handbook that the reader never saw. At 0.5, about a tenth of the questions
# get a quote that does not answer. Cosines, shared words and a rank for each line added nothing.
_ODDS, _RANK, _PLACE, _BIAS = 0.35, 0.1, -0.4, 0.6
ANSWERS = 0.5
NOTHING = -15.0  # the log odds of a passage with no statement
_UNRELATED = -9.0  # the reader was taught on near misses, and may mark any name in a passage on another subject


@dataclass(frozen=True)
class Marked:
    line: Line
    key: str  # the words of it that most likely are the answer
    odds: float  # the reader's log odds that the answer lies in this line, against "no answer"
    passage_odds: float  # that it lies anywhere in the passage
    rank: float  # the ranker's logit for the passage


def states(line: Line) -> bool:
    """A question, as in an FAQ or a table of contents, matches well and answers nothing."""
    return line.quoted and not line.text.endswith("?")


def mark(question: str, passages: Sequence[Outlined], ranker: Ranker | None, reader: Reader) -> list[Marked]:
    """Every line that can be quoted, in order. A heading or hidden text is read, and is never the answer.

    With no ranker, every passage is read, and has the rank 0.
    """
    laid_out = [one.laid_out() for one in passages]
    texts = [text for text, _ in laid_out]
    # The reader knows that only the last part is asked. The ranker looks for the earlier ones too, so it gets both.
    asked = {question, *parts_of(question)[1:][-1:]}
    ranks = np.max([ranker.rank(one, texts) for one in asked], axis=0).tolist() if ranker else [0.0] * len(texts)
    found = []
    floor = min(max(ranks, default=0.0), _UNRELATED)
    read = iter(reader.read(question, [text for text, rank in zip(texts, ranks, strict=True) if rank >= floor]))
    for (text, spans), rank in zip(laid_out, ranks, strict=True):
        if rank < floor:
            found += [Marked(line, "", NOTHING, NOTHING, rank) for line in spans]
            continue
        marks = next(read)
        starts, ends = marks.offsets.T
        its = []
        for line, span in spans.items():
            if len(tokens := np.flatnonzero((starts < span.end) & (ends > span.start))):
                odds = marks.odds[tokens]
                lengths = tokens[None] - tokens[:, None]
                pairs = np.where((lengths >= 0) & (lengths < _LONGEST_KEY), odds[:, :1] + odds[:, 1], -np.inf)
                first, last = tokens[list(np.unravel_index(pairs.argmax(), pairs.shape))]
                its.append((line, text[starts[first] : ends[last]].strip(), float(np.logaddexp.reduce(odds).mean())))
        whole = float(np.logaddexp.reduce([odds for line, _, odds in its if states(line)], initial=NOTHING))
        found += [Marked(*one, whole, rank) for one in its]
    return found


def chance(marked: Marked, place: int = 0) -> float:
    """That its passage answers, from 0 to 1. `place` is how many passages were retrieved before it."""
    if marked.rank < _UNRELATED:
        return 0.0
    return float(fitted.logistic(_ODDS * marked.passage_odds + _RANK * marked.rank + _PLACE * np.log1p(place) + _BIAS))
