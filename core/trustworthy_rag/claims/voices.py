"""What the other lines of the sources say to a supported claim: which back it too, and which give another version."""

from collections.abc import Sequence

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


def voices(claim: Hypothesis, basis: Sequence[int], sources: Sources) -> list[Check]:
    """The judge reads one line of every passage, so that a majority cannot crowd out a dissenter."""
    passages, lines, home = sources.passages, sources.lines, sources.lines[basis[0]].quote.chunk

    def scoped(at: int, text: str) -> Scoped:
        return in_scope(passages.outlined[lines[at].quote.chunk], lines[at].quote.span, text)

    best = [its[0] for its in _by_chunk(claim, basis, sources).values() if claim.relevance[its[0]] >= _RELEVANT]
    best = [at for at in best if lines[at].quote.chunk != home or coverage(claim.alone, lines[at].text) >= _RESTATES]
    pairs = [(scoped(basis[0], claim.alone), scoped(at, lines[at].text)) for at in best]
    found = dict(zip(best, relations(pairs, passages, agreement=True), strict=True))
    # A claim leans on its answer for what "it" is. So the line that supports it must conflict with the other too.
    rivals, source = [at for at in best if found[at].contradiction >= SHOWN], scoped(basis[0], lines[basis[0]].text)
    again = relations([(source, scoped(at, lines[at].text)) for at in rivals], passages)
    disputes = {
        at: found[at].contradiction for at, one in zip(rivals, again, strict=True) if one.contradiction >= SHOWN
    }
    return [
        Check(sources.quotes([at]), found[at].entailment, disputes.get(at, 0.0))
        for at in best
        if at in disputes or (found[at].entailment >= LIKELY and lines[at].quote.chunk != home)
    ]


def voices_on_a_bare_answer(claim: Hypothesis, basis: Sequence[int], sources: Sources) -> list[Check]:
    """A name or a figure is no sentence for the judge. Stock NLI sets it, after its question, against each passage."""
    passages, home = sources.passages, sources.lines[basis[0]].quote.chunk
    premises = {
        chunk: sorted(its[:_LINES_FOR_A_BARE_ANSWER])
        for chunk, its in _by_chunk(claim, basis, sources).items()
        if chunk != home and coverage(sources.asked, passages.unmasked[chunk].text) >= _ABOUT_THE_QUESTION
    }
    found = passages.nli.infer([(sources.text_of(its), claim.text) for its in premises.values()])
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
