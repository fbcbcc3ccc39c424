"""Choosing the lines of the sources that a claim is checked against, and laying them out with their context."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from trustworthy_rag.claims.figures import workings
from trustworthy_rag.claims.statements import FRAGMENT_WORDS, Statement
from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.models.embedding import embed_whole
from trustworthy_rag.retrieval.lines import HEADING, lines_of
from trustworthy_rag.retrieval.outline import Line
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.values import respelled
from trustworthy_rag.text.words import content_set, words

# Tokens. Lines that have the claim's words may take up the first, and their neighbours the second.
_MOST_TOKENS, _USUAL_TOKENS = 210, 130
_QUESTION_TOKENS = 60
_LAYOUT_TOKENS = 150  # kept free for titles, list markers and sums
_LEAD_WORDS = 30
_COVERING_LINES = 4
_FROM_ELSEWHERE = 1.5  # another passage's line must add more than one word of the claim
_BY_THE_QUESTION = 0.25  # the question's part in a line's relevance
_NEXT_TO = 0.25  # added to the relevance of a chosen line's neighbours and items


@dataclass(frozen=True)
class SourceLine:
    quote: Quote
    text: str
    line: Line
    context: tuple[int, ...]  # its heading and its lead-ins, among the lines
    heading: str  # of its chunk


@dataclass(frozen=True)
class Hypothesis:
    statement: Statement
    text: str  # ends with the statement; before that stands its lead-in, or the question that it replies to
    alone: str  # the statement, or that text if it is a fragment
    relevance: list[float]  # of each line: the mean of its cosine and of the share of the claim's words that it has


@dataclass(frozen=True)
class Premise:
    text: str
    basis: tuple[int, ...]  # the lines that have the claim's words, the best first


class Sources:
    def __init__(self, passages: Passages) -> None:
        self.passages = passages
        self.lines: list[SourceLine] = []
        for number in np.flatnonzero(passages.readable).tolist():
            self.lines += self._read(number)
        self._sizes = passages.nli.count_tokens([one.text for one in self.lines])
        self._words = [content_set(one.text) for one in self.lines]
        self._frequency = Counter(word for its in self._words for word in its)
        question = " ".join(passages.question.split())
        spans = passages.fitted(question)
        sizes = np.cumsum(passages.nli.count_tokens([span.of(question) for span in spans[::-1]]))
        self.question = question[spans[-max(int(sum(sizes <= _QUESTION_TOKENS)), 1)].start :] if spans else ""
        self.asked = next((span.of(question) for span in spans[::-1] if "?" in span.of(question)), self.question)

    def _read(self, number: int) -> Iterator[SourceLine]:
        chunk, unmasked = self.passages.chunks[number], self.passages.unmasked[number]
        title = " > ".join(dict.fromkeys(filter(None, [chunk.metadata.get("title"), chunk.place.heading])))
        places: dict[Line, int] = {}
        headings: tuple[int, ...] = ()
        at = len(self.lines)
        starts = tuple(replace(one, offset=unmasked.moved(one.offset)) for one in chunk.starts)
        for line in lines_of(replace(chunk, text=unmasked.text, starts=starts)):
            headings = () if line.marker == HEADING else headings
            context = (*headings, *(places[lead] for lead in line.leads[-2:] if lead in places))
            fitted = self.passages.fitted(line.text) if line.quoted else []
            whole = len(fitted) > 1 and self.passages.nli.count_tokens([line.text])[0] <= _USUAL_TOKENS
            for text in [line.text] if whole else [span.of(line.text) for span in fitted]:
                yield SourceLine(Quote(number, unmasked.original(line.span)), text, line, context, title[:100])
                places[line], headings = at, (at,) if line.marker == HEADING else headings
                at += 1

    def hypotheses(self, claims: Sequence[Statement]) -> list[Hypothesis]:
        """The first claim is the reply to the question: "No" means nothing without it."""
        asked = self.asked if self.asked.endswith(("?", ".", ":", "!")) or not self.asked else f"{self.asked}?"
        leads = [" ".join(one.lead.split()[-_LEAD_WORDS:])[-200:] for one in claims]
        before = [lead or (asked if not at else "") for at, lead in enumerate(leads)]
        texts = [f"{context} {one.text}".strip() for context, one in zip(before, claims, strict=True)]
        short = [len(words(one.text)) <= FRAGMENT_WORDS for one in claims]
        queries = [text if brief else one.text for text, one, brief in zip(texts, claims, short, strict=True)]
        embedder = self.passages.embedder
        vectors = embed_whole(embedder, [one.text for one in self.lines], label="Embedding sentences")
        cosines = embed_whole(embedder, [*queries, asked or queries[0]]) @ vectors.T
        *own, of_question = (cosines + [self._shares(query) for query in (*queries, asked or queries[0])]) / 2
        return [
            Hypothesis(one, text, query, ((1 - _BY_THE_QUESTION) * row + _BY_THE_QUESTION * of_question).tolist())
            for one, text, query, row in zip(claims, texts, queries, own, strict=True)
        ]

    def _shares(self, query: str) -> list[float]:
        own = content_set(query)
        known = (self._words[at].union(*(self._words[i] for i in one.context)) for at, one in enumerate(self.lines))
        return [len(own & its) / max(len(own), 1) for its in known]

    def best_of_each(self, hypothesis: Hypothesis) -> list[int]:
        """Each passage's most relevant line, the best first."""
        best: dict[int, int] = {}
        for at in np.argsort(np.negative(hypothesis.relevance), kind="stable").tolist():
            best.setdefault(self.lines[at].quote.chunk, at)
        return list(best.values())

    def premise(self, hypothesis: Hypothesis, best: int) -> Premise:
        """That line, those that have the rest of the claim's words, and then more of its passage."""
        relevance, home = hypothesis.relevance, self.lines[best].quote.chunk
        taken = sum(self.passages.nli.count_tokens([self.question, hypothesis.text])) + _LAYOUT_TOKENS
        most = min(_MOST_TOKENS, self.passages.nli.max_tokens - taken)
        basis, chosen = [best], self._with(set(), best, most) or {best}
        for _ in range(_COVERING_LINES):
            missing = content_set(hypothesis.statement.text).difference(*(self._words[at] for at in chosen))
            gains = {
                at: gain * (0.2 + max(relevance[at], 0))
                for at, its in enumerate(self._words)
                if (gain := sum(self._frequency[word] ** -0.25 * (1 + word[0].isdigit()) for word in missing & its))
                > _FROM_ELSEWHERE * (self.lines[at].quote.chunk != home)
                and self._with(chosen, at, most)
            }
            if gains:
                basis.append(max(gains, key=gains.__getitem__))
                chosen = self._with(chosen, basis[-1], most)
        near = {
            at: relevance[at] + _NEXT_TO * (abs(at - best) == 1 or not set(basis).isdisjoint(one.context))
            for at, one in enumerate(self.lines)
            if one.quote.chunk == home
        }
        for rank, at in enumerate(sorted(near.keys() - chosen, key=lambda at: (-near[at], at))):
            chosen = self._with(chosen, at, min(_USUAL_TOKENS, most) if rank > 1 else most) or chosen
        claim, evidence = hypothesis.statement.text, self._laid_out(sorted(chosen))
        sums = workings(claim, self.question, self.text_of(sorted(chosen)))
        parts = [f"Question: {self.question}" * bool(self.question), respelled(evidence, claim), *sums.values()]
        return Premise("\n".join(filter(None, parts)), tuple(basis))

    def quotes(self, lines: Sequence[int]) -> tuple[Quote, ...]:
        return tuple(dict.fromkeys(self.lines[at].quote for at in lines))

    def text_of(self, lines: Sequence[int]) -> str:
        """As many of the first as fit."""
        fitting = np.cumsum([self._sizes[at] for at in lines]) <= _MOST_TOKENS
        return " ".join(self.lines[at].text for at, fits in zip(lines, fitting, strict=True) if fits)

    def _with(self, chosen: set[int], at: int, budget: int) -> set[int]:
        """Those lines, with that one and its context. Empty, if they would not fit."""
        wanted = chosen.union([at], self.lines[at].context)
        return wanted if sum(self._sizes[one] for one in wanted) <= budget else set()

    def _laid_out(self, chosen: list[int]) -> str:
        parts = []
        for number, (_, members) in enumerate(groupby((self.lines[at] for at in chosen), lambda one: one.quote.chunk)):
            lines = list(members)
            title = lines[0].heading if lines[0].line.marker != HEADING and number < 2 else ""
            parts += [f"| {title}:" if title else "|"]
            for one in lines:
                marker = one.line.marker if one.line.item else ""
                parts.append(f"{one.text}:" if one.line.marker == HEADING else f"{marker}{one.text}")
        return " ".join(parts)
