"""The checker's judgement and the lexical evidence, as a calibrated probability for each claim, and as F.

training/fit_support.py fits the weights. Each has a fixed sign, so that no sign of invention can raise a support.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log, prod
from statistics import fmean

from trustworthy_rag.claims.lexical import Novelty, Vocabulary
from trustworthy_rag.claims.premises import Hypothesis, Premise, Sources
from trustworthy_rag.models import fitted
from trustworthy_rag.models.checker import Checker, Judgement
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.values import respelled
from trustworthy_rag.text.words import WORD

WEAKEST = 2  # claims, whose supports make F. Faults come together, so the product of all would wrong a long answer.
_SHARED = ("entailment", "mean_word", "new_word_rarity")
_SETTLED = 0.5  # with this much entailment, no other passage is tried
_NEARLY_AS_RELEVANT = 0.12
_MARKED = 0.6  # a word is marked if its doubt is this share of the highest


@dataclass(frozen=True)
class Measured:
    hypothesis: Hypothesis
    premise: Premise
    judgement: Judgement
    novelty: Novelty

    @property
    def doubts(self) -> list[tuple[Span, float]]:
        """Of the claim's own tokens."""
        start = len(self.hypothesis.text) - len(self.hypothesis.statement.text)
        return [(span.shifted(-start), doubt) for span, doubt in self.judgement.doubts if span.end > start]

    @property
    def unsupported(self) -> tuple[Span, ...]:
        """The words to blame, if the claim is not supported. Neighbours are joined."""
        doubts, text = self.doubts, self.hypothesis.statement.text
        least = _MARKED * max((doubt for _, doubt in doubts), default=0)
        blamed = [span for span, doubt in doubts if doubt >= least] if doubts else self.novelty.words
        found: list[Span] = []
        for word in (Span(*one.span()) for one in WORD.finditer(text)):
            if any(map(word.overlaps, (*blamed, *self.novelty.figures))):
                joins = found and word.start - found[-1].end <= 1
                found.append(Span(found.pop().start if joins else word.start, word.end))
        return tuple(found)


def measure(hypotheses: Sequence[Hypothesis], sources: Sources, checker: Checker | None) -> list[Measured]:
    """Each claim against its best passage, and if that does not settle it, against a close second.

    With no checker, the stock NLI model judges. It copes only with a few bare lines, and a claim with no question.
    """

    def judged(tries: Sequence[tuple[int, int]]) -> list[tuple[Premise, Judgement]]:
        premises = [sources.premise(hypotheses[at], line) for at, line in tries]
        both = [(one, hypotheses[at]) for one, (at, _) in zip(premises, tries, strict=True)]
        if checker:
            return list(zip(premises, checker.judge([(one.text, its.text) for one, its in both]), strict=True))
        pairs = [(respelled(sources.text_of(sorted(one.basis)), its.alone), its.alone) for one, its in both]
        inferences = sources.passages.nli.infer(pairs, "Checking claims")
        return [(premise, Judgement(*one)) for premise, one in zip(premises, inferences, strict=True)]

    ranked = [sources.best_of_each(one) for one in hypotheses]
    best = judged([(at, lines[0]) for at, lines in enumerate(ranked)])
    again = [
        (at, line)
        for at, (one, lines) in enumerate(zip(hypotheses, ranked, strict=True))
        for line in lines[1:2]
        if best[at][1].entailment < _SETTLED and one.relevance[line] > one.relevance[lines[0]] - _NEARLY_AS_RELEVANT
    ]
    for (at, _), second in zip(again, judged(again), strict=True):
        best[at] = max(best[at], second, key=lambda one: one[1].entailment >= _SETTLED)
    texts = [sources.passages.question, *(text for one in sources.lines for text in (one.heading, one.text))]
    vocabulary = Vocabulary(dict.fromkeys(texts))
    return [
        Measured(one, premise, judgement, vocabulary.novelty(one.statement.text, premise.text))
        for one, (premise, judgement) in zip(hypotheses, best, strict=True)
    ]


def features(measured: Sequence[Measured]) -> list[Mapping[str, float]]:
    """An answer that has invented once is likelier to have done so twice, so the other claims are evidence too."""
    rows = [
        one.novelty.features
        | {
            "entailment": _logit(one.judgement.entailment),
            "worst_word": _logit(max((doubt for _, doubt in one.doubts))),
            "mean_word": _logit(fmean([doubt for _, doubt in one.doubts])),
        }
        for one in measured
    ]
    means = {f"{name}_of_all": fmean(row[name] for row in rows) for name in _SHARED}
    return [row | means for row in rows]


def calibrated(measured: Sequence[Measured]) -> list[float]:
    return list(fitted.chances(fitted.stored("support"), fitted.columns(features(measured))).round(4).tolist())


def factuality(supports: Sequence[float]) -> float:
    return prod(sorted(supports)[:WEAKEST])


def _logit(chance: float) -> float:
    return log((chance + 1e-3) / (1 - chance + 1e-3))
