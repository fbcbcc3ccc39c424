"""Labelled answers, from every source in one form, and the pairs of texts that the checker sees of them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from trustworthy_rag.claims.premises import Sources
from trustworthy_rag.claims.statements import Statement, statements_of, with_opening_joined
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.words import WORD
from trustworthy_rag.workspace.workspace import Workspace


@dataclass(frozen=True)
class Case:
    source: str
    group: str  # cases on one document stay on one side of any split
    question: str
    answer: str
    chunks: tuple[Chunk, ...]
    sound: bool
    faults: tuple[Span, ...] = ()  # in the answer, where they are known
    right: str = ""  # the sound answer that this one is an edit of
    denied: bool | None = None  # whether the sources contradict the fault, or only lack it


@dataclass(frozen=True)
class Example:
    premise: str
    hypothesis: str
    sound: bool
    marks: tuple[Span, ...] | None  # the unsupported words of the hypothesis; None where they are not known
    denied: bool | None = None


def share_of(group: str) -> float:
    """A fixed number from 0 to 1, by which groups are split."""
    return zlib.crc32(group.encode()) / 2**32


@cache
def _models() -> tuple[Evaluator, Embedder]:
    evaluator = Evaluator(PRESETS["default"], "cpu")
    return evaluator, Workspace().cache().embedder(evaluator.embedder)


def passages_of(case: Case) -> Passages:
    evaluator, embedder = _models()
    return Passages(case.chunks, embedder, evaluator.nli, multilingual=True, question=case.question)


def is_sound(case: Case, claim: Statement, claims: int) -> bool | None:
    """None where the answer's label does not tell."""
    if case.faults:
        return not any(map(claim.span.overlaps, case.faults))
    return case.sound if case.sound or claims == 1 else None


def examples_of(case: Case) -> Iterator[Example]:
    """Of an edited answer, only the sentence that was edited."""
    sources = Sources(passages := passages_of(case))
    claims = with_opening_joined([one for one in statements_of(case.answer, passages.fitted) if not one.code])
    for one in sources.hypotheses(claims) if claims and sources.lines else ():
        sound = is_sound(case, one.statement, len(claims))
        if sound is None or (sound and case.right):
            continue
        offset = len(one.text) - len(one.statement.text)
        faults = tuple(span.shifted(offset) for span in marks_of(case, one.statement.text, one.statement.span))
        marks = () if sound else faults or None
        yield Example(sources.premise(one, sources.best_of_each(one)[0]).text, one.text, sound, marks, case.denied)


def marks_of(case: Case, claim: str, span: Span) -> tuple[Span, ...]:
    """The words of a claim's text that lie in a fault. `span` is the claim's place in the answer."""
    written, read = list(WORD.finditer(case.answer, *span)), list(WORD.finditer(claim))
    blocks = SequenceMatcher(None, [one[0] for one in written], [one[0] for one in read], autojunk=False)
    pairs = ((written[a + at], read[b + at]) for a, b, size in blocks.get_matching_blocks() for at in range(size))
    wrong = (word for there, word in pairs if any(map(Span(*there.span()).overlaps, case.faults)))
    return tuple(Span(*word.span()) for word in wrong)


def edited(case: Case, answer: str, denied: bool | None = None) -> Case:
    """The case with a wrong answer. Its faults are the words that differ, and the word after any that were cut."""
    old, new = ([*WORD.finditer(text)] for text in (case.answer, answer))
    changes = SequenceMatcher(None, [one[0] for one in old], [one[0] for one in new], autojunk=False).get_opcodes()
    faults = []
    for kind, _, _, start, end in changes:
        if kind == "delete":
            ends_a_sentence = start == len(new) or (start and answer[new[start - 1].end()] in ".!\n|:")
            faults.append(Span(*new[start - bool(ends_a_sentence)].span()))
        elif kind != "equal":
            faults.append(Span(new[start].start(), new[end - 1].end()))
    return Case(case.source, case.group, case.question, answer, case.chunks, False, tuple(faults), case.answer, denied)
