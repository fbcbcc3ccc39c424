"""What the other lines of the sources say to a supported claim: which back it too, and which give another version."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from trustworthy_rag.claims.premises import Hypothesis, Sources
from trustworthy_rag.conflicts.judging import SHOWN, relations
from trustworthy_rag.conflicts.scope import in_scope
from trustworthy_rag.conflicts.subjects import asks_of_another
from trustworthy_rag.evidence.answers import LIKELY, Check
from trustworthy_rag.models.judge import Scoped
from trustworthy_rag.text.words import coverage

# These were set on the sample knowledge bases, to let in a rival sentence and keep out a mere neighbour.
_RELEVANT = 0.45
_ABOUT_THE_QUESTION = 0.4  # the share of a question's words that a passage must have
_RESTATES = 0.75  # the share of a claim's words that a second line of its own passage must have
_DISPUTES_AN_ANSWER = 0.8  # on the public question set, planted rivals score above this and mere neighbours below
_LINES_FOR_A_BARE_ANSWER = 3


class _Heard(NamedTuple):
    claim: int
    source: int  # the line that supports it
    line: int


def voices(claims: Sequence[tuple[Hypothesis, Sequence[int]]], sources: Sources) -> list[list[Check]]:
    """For each claim and its basis. The judge reads a line of every passage, so no majority crowds out a dissenter."""
    passages, lines = sources.passages, sources.lines

    @cache
    def scoped(at: int) -> Scoped:
        return in_scope(passages.outlined[lines[at].quote.chunk], lines[at].quote.span, lines[at].text)

    heard = [_Heard(own, its[0], at) for own, (one, its) in enumerate(claims) for at in _to_hear(one, its, sources)]
    pairs = [(scoped(one.source)._replace(text=claims[one.claim][0].alone), scoped(one.line)) for one in heard]
    found = dict(zip(heard, relations(pairs, passages, agreement=True), strict=True))
    # A claim leans on its answer for what "it" is. So the line that supports it must conflict with the other too.
    rivals = [one for one in heard if found[one].contradiction >= SHOWN]
    again = relations([(scoped(one.source), scoped(one.line)) for one in rivals], passages)
    disputing = {one for one, its in zip(rivals, again, strict=True) if its.contradiction >= SHOWN}
    checks: list[list[Check]] = [[] for _ in claims]
    for one, (agrees, conflicts) in found.items():
        if one in disputing or (agrees >= LIKELY and lines[one.line].quote.chunk != lines[one.source].quote.chunk):
            checks[one.claim].append(Check(sources.quotes([one.line]), agrees, conflicts * (one in disputing)))
    return checks


def _to_hear(claim: Hypothesis, basis: Sequence[int], sources: Sources) -> list[int]:
    lines, home = sources.lines, sources.lines[basis[0]].quote.chunk
    best = [its[0] for its in _by_chunk(claim, basis, sources).values() if claim.relevance[its[0]] >= _RELEVANT]
    return [at for at in best if lines[at].quote.chunk != home or coverage(claim.alone, lines[at].text) >= _RESTATES]


def voices_on_a_bare_answer(claim: Hypothesis, basis: Sequence[int], sources: Sources) -> list[Check]:
    """A name or a figure is no sentence for the judge. Stock NLI sets it, after its question, against each passage."""
    passages, home = sources.passages, sources.lines[basis[0]].quote.chunk
    premises = {
        chunk: sorted(its[:_LINES_FOR_A_BARE_ANSWER])
        for chunk, its in _by_chunk(claim, basis, sources).items()
        if chunk != home and coverage(sources.asked, passages.unmasked[chunk].text) >= _ABOUT_THE_QUESTION
    }
    found = passages.nli.infer([(sources.text_of(its), claim.text) for its in premises.values()], "Comparing sources")
    checks = []
    for (chunk, its), (agrees, conflicts) in zip(premises.items(), found, strict=True):
        disputes = conflicts >= _DISPUTES_AN_ANSWER and not asks_of_another(
            passages.question, passages.unmasked[chunk].text
        )
        if disputes or agrees >= LIKELY:
            checks.append(Check(sources.quotes(its), agrees, conflicts * disputes))
    return checks


def _by_chunk(claim: Hypothesis, basis: Sequence[int], sources: Sources) -> dict[int, list[int]]:
    """Each passage's statements but the claim's own, the most relevant first."""
    lines, by_chunk = sources.lines, dict[int, list[int]]()
    for at in sorted(range(len(lines)), key=lambda at: -claim.relevance[at]):
        if at != basis[0] and not lines[at].text.endswith("?"):
            by_chunk.setdefault(lines[at].quote.chunk, []).append(at)
    return by_chunk
