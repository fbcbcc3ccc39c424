"""Which sentences of the sources a claim is set against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.evidence.chunks import Sentence
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import content_words, coverage, words

# Relevance is the mean of a sentence's cosine with the claim and the share of the claim's words that it has.
# These were set on the sample knowledge bases, to let in a rival sentence and keep out a mere neighbour.
_RELEVANT = 0.45
_CLEARLY_RELEVANT = 0.55
_BELOW_THE_BEST = 0.15
_RESTATES = 0.65  # a second sentence of one chunk is checked only if it is this relevant
ABOUT_THE_QUESTION = 0.4  # the share of a question's words that a chunk must have
_WIDE_SENTENCES = 4
_FEWEST_IN_A_SENTENCE = 4  # words
_LEANS_BACK = re.compile(r"(?:it|its|they|their|he|she|his|her|this|these|that|those|such)\b", re.IGNORECASE)
_ASKS_FOR_A_THING = re.compile(
    r"(?:who|how many|(?:what|which)(?: (?!of )[\w-]+){0,3}?(?= (?:is|are|was|were|has|have|had|[a-z]+ed) )) ", re.I
)
_ALTERNATIVES = re.compile(r", [^,]+ or .*")


@dataclass(frozen=True)
class Hypothesis:
    statement: Statement
    text: str
    ranked: list[int]  # every sentence, the most relevant first
    relevance: list[float]
    asked: str  # the question, where the whole answer is one fragment


def hypotheses_of(question: str, statements: Sequence[Statement], passages: Passages) -> list[Hypothesis]:
    asked = "".join(span.of(question) for span in passages.fitted(question)[-1:])
    asked = asked if asked.endswith(("?", ".", ":")) or not asked else f"{asked}?"
    # A source's whole sentence stands without the question, however short it is.
    quoted = {tuple(found) for one in passages.sentences if len(found := words(one.text)) >= _FEWEST_IN_A_SENTENCE}
    statements = [replace(one, fragment=one.fragment and tuple(words(one.text)) not in quoted) for one in statements]
    texts = [unmask(f"{asked} {one.text}".strip() if one.fragment else one.text).text for one in statements]
    cosines = passages.embedder.embed(texts) @ passages.sentence_vectors.T
    hypotheses = []
    for statement, text, row in zip(statements, texts, cosines, strict=True):
        relevance = (row + [coverage(text, sentence.text) for sentence in passages.sentences]) / 2
        # A question states nothing, however well it matches: an FAQ's answer is in the sentence after it.
        for index, sentence in enumerate(passages.sentences[:-1]):
            if _introduces(sentence, passages.sentences[index + 1]):
                relevance[index + 1], relevance[index] = max(relevance[index : index + 2]), -1
        ranked, lone = np.argsort(-relevance, kind="stable").tolist(), statement.fragment and len(statements) == 1
        hypotheses.append(Hypothesis(statement, text, ranked, list(relevance), asked if lone else ""))
    return hypotheses


def as_statement(hypothesis: Hypothesis) -> Hypothesis | None:
    """A bare answer in the place of its question's opening words. NLI often takes that where it doubts the pair."""
    opening = _ASKS_FOR_A_THING.match(hypothesis.asked)
    if not opening:
        return None
    rest = _ALTERNATIVES.sub("", hypothesis.asked[opening.end() :].rstrip("?"))
    return replace(hypothesis, text=unmask(f"{hypothesis.statement.text.rstrip('.')} {rest}.").text)


def _introduces(sentence: Sentence, following: Sentence) -> bool:
    return sentence.quote.chunk == following.quote.chunk and (sentence.text.endswith("?") or sentence.text[0] == "#")


def single_premises(hypothesis: Hypothesis, sentences: Sequence[Sentence]) -> list[list[int]]:
    """The best sentences of every chunk that speaks to the claim, so that a majority cannot crowd out a dissenter."""
    best = hypothesis.ranked[0]
    floor = max(_RELEVANT, min(_CLEARLY_RELEVANT, hypothesis.relevance[best] - _BELOW_THE_BEST))
    premises: list[list[int]] = []
    for index in hypothesis.ranked:
        if index != best and hypothesis.relevance[index] < floor:
            break
        taken = sum(sentences[premise[-1]].quote.chunk == sentences[index].quote.chunk for premise in premises)
        if not taken or (taken == 1 and hypothesis.relevance[index] >= _RESTATES):
            premises.append(_with_antecedent(index, sentences))
    return premises


def chunk_premises(hypothesis: Hypothesis, passages: Passages) -> list[list[int]]:
    """For a bare answer: each chunk that is about the question, as its best few sentences.

    The sentence with another answer need not resemble this one at all, and often leans on its neighbours.
    """
    best: dict[int, list[int]] = {}
    for index in hypothesis.ranked:
        best.setdefault(passages.sentences[index].quote.chunk, []).append(index)
    return [
        _fitting(its[:_WIDE_SENTENCES], hypothesis, passages)
        for rank, (chunk, its) in enumerate(best.items())
        if rank == 0 or coverage(hypothesis.asked, passages.unmasked[chunk].text) >= ABOUT_THE_QUESTION
    ]


def _fitting(wanted: list[int], hypothesis: Hypothesis, passages: Passages) -> list[int]:
    """As many of the first as the model can read, in the text's order."""
    sizes = passages.nli.count_tokens([hypothesis.text, *(f" {passages.sentences[index].text}" for index in wanted)])
    return sorted(wanted[: int(np.sum(np.cumsum(sizes)[1:] <= passages.nli.max_tokens))])


def _with_antecedent(index: int, sentences: Sequence[Sentence]) -> list[int]:
    sentence, before = sentences[index], sentences[index - 1]
    leans = before.text.endswith("?") or _LEANS_BACK.match(sentence.text)
    return [index - 1, index] if leans and index and before.quote.chunk == sentence.quote.chunk else [index]


def wide_premises(hypothesis: Hypothesis, passages: Passages) -> list[list[int]]:
    """For a claim that draws on several sentences: those that cover its words, or else the best one's neighbour."""
    sentences, best = passages.sentences, hypothesis.ranked[0]
    wanted = _with_antecedent(best, sentences)[::-1]
    missing = set(content_words(hypothesis.text)).difference(*(content_words(sentences[at].text) for at in wanted))
    while len(wanted) < _WIDE_SENTENCES:
        index = max(hypothesis.ranked, key=lambda at: len(missing.intersection(content_words(sentences[at].text))))
        if missing.isdisjoint(content_words(sentences[index].text)):
            break
        wanted.append(index)
        missing.difference_update(content_words(sentences[index].text))
    if len(wanted) == 1:
        wanted += [
            at
            for at in hypothesis.ranked
            if abs(at - best) == 1 and sentences[at].quote.chunk == sentences[best].quote.chunk
        ][:1]
    fitting = _fitting(wanted, hypothesis, passages)
    return [fitting] if len(fitting) > 1 and fitting != _with_antecedent(best, sentences) else []
