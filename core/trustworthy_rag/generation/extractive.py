"""Answers by quoting the sentences that answer."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from trustworthy_rag import progress
from trustworthy_rag.generation import excerpt
from trustworthy_rag.generation.generator import NO_ANSWER
from trustworthy_rag.generation.marking import ANSWERS, Marked, chance, mark, states
from trustworthy_rag.models.cross_encoders import READER, ranker, reader
from trustworthy_rag.models.embedding import Embedder, embed_whole
from trustworthy_rag.retrieval.outline import Line, Outlined, outline_texts
from trustworthy_rag.retrieval.question import in_context, parts_of
from trustworthy_rag.text.document import Span

_LEFT_OPEN = "Not answered here, so ask separately: part "
_NAMED_WORDS = 20  # of a part that is left open
_NEAR = 0.35  # on the samples, the cosine that parts a sentence that answers from the best for a question with none


@dataclass(frozen=True)
class Part:
    """One part of a question, answered."""

    question: str
    best: Marked
    relevance: float
    others: tuple[Marked, ...]  # the best line of each other passage
    marks: tuple[Marked, ...]  # of every line


@dataclass(frozen=True)
class Quoted:
    text: str
    lines: dict[Line, Span]  # each one's place in the text
    parts: tuple[Part, ...]
    unanswered: tuple[str, ...]


class QuotingGenerator:
    name = f"quoted on this computer, as marked by {READER}"

    def __init__(self, device: str) -> None:
        self._device = device

    def answer(self, question: str, passages: Sequence[str]) -> str:
        return self.quote(question, outline_texts(passages)).text

    def quote(self, question: str, passages: Sequence[Outlined]) -> Quoted:
        """`passages` come the best first. An item or a row is quoted only where its lead-in is among them too."""
        progress.report("Writing the answer")
        asked = parts_of(question)
        found = [self._part(wording, passages) for wording in in_context(asked)]
        paths = {id(one.chunk): (one.chunk.document, one.path) for one in passages}
        if not any(found):
            return Quoted(NO_ANSWER, {}, (), ())
        absent = [part for part, one in zip(asked, found, strict=True) if not one]
        closing = "\n".join(f"The documents do not answer: {_shortened(one)}" for one in absent)
        while True:
            parts = [one for one in found if one]
            text, places = _assembled(parts, paths, closing)
            unanswered = tuple(part for part, one in zip(asked, found, strict=True) if not one)
            if len(text.split()) <= excerpt.MOST_WORDS or (len(parts) == 1 and closing.startswith(_LEFT_OPEN)):
                return Quoted(text, places, tuple(parts), unanswered)
            if len(parts) > 1:
                found[found.index(parts[-1])] = None
            closing = _LEFT_OPEN + ", ".join(str(number) for number, one in enumerate(found, 1) if not one) + "."

    def _part(self, question: str, passages: Sequence[Outlined]) -> Part | None:
        places = {id(one.chunk): place for place, one in enumerate(passages)}
        marks = mark(question, passages, ranker(self._device), reader(self._device))
        marks = [one for one in marks if not one.line.orphan and all(id(it.chunk) in places for it in one.line.leads)]
        bests = {id(one.line.chunk): one for one in sorted(marks, key=lambda one: one.odds) if states(one.line)}
        chances = {one: chance(one, places[chunk]) for chunk, one in bests.items()}
        if max(chances.values(), default=0) < ANSWERS:
            return None
        best, *others = sorted(chances, key=lambda one: -chances[one])
        return Part(question, best, chances[best], tuple(others), tuple(marks))


def _shortened(question: str) -> str:
    words = question.split()
    return " ".join(words[:_NAMED_WORDS]) + "…" * (len(words) > _NAMED_WORDS)


def _assembled(parts: Sequence[Part], paths: Mapping[int, Hashable], closing: str) -> tuple[str, dict[Line, Span]]:
    """The parts that one section answers share a quote. `paths` names the section of each chunk, by its id."""
    share = (1 - len(closing.split()) / excerpt.MOST_WORDS) / len(parts)
    sections: dict[Hashable, tuple[list[Line], set[Line]]] = {}
    for part in parts:
        section = paths[id(part.best.line.chunk)]
        odds = {one.line: one.odds for one in part.marks if paths[id(one.line.chunk)] == section}
        lines = sorted(odds, key=lambda line: line.chunk.start)
        sections.setdefault(section, (lines, set()))[1].update(excerpt.around(part.best.line, lines, odds, share))
    places: dict[Line, Span] = {}
    text = ""
    for lines, chosen in sections.values():
        kept = [line for line in lines if line in chosen]
        quote, spans = excerpt.written(kept, lines)
        places |= {line: span.shifted(len(text)) for line, span in zip(kept, spans, strict=True)}
        text += quote + "\n\n"
    return (text + closing).rstrip(), places


def statements(passage: str) -> list[str]:
    """The passage's sentences, without headings and questions."""
    return [line.text for line in outline_texts([passage])[0].lines if states(line)]


class NearestSentenceGenerator:
    """The reader knows only English. A multilingual embedder picks less well, in any language."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = f"the nearest sentence, picked on this computer by {embedder.name}"
        self._embedder = embedder

    def answer(self, question: str, passages: Sequence[str]) -> str:
        return self.pick(question, [sentence for passage in passages for sentence in statements(passage)])

    def pick(self, question: str, sentences: Sequence[str]) -> str:
        if not sentences:
            return NO_ANSWER
        cosines = embed_whole(self._embedder, sentences) @ embed_whole(self._embedder, [question], query=True)[0]
        return sentences[int(cosines.argmax())] if cosines.max() > _NEAR else NO_ANSWER
