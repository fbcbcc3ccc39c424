"""What the other lines of the sources say to a supported claim: which back it too, and which give another version."""

from collections.abc import Iterator, Sequence

from trustworthy_rag.claims.premises import Hypothesis, Sources
from trustworthy_rag.conflicts import subjects
from trustworthy_rag.evidence.answers import LIKELY, Check
from trustworthy_rag.text.words import coverage

# These were set on the sample knowledge bases, to let in a rival sentence and keep out a mere neighbour.
_RELEVANT = 0.45
_ABOUT_THE_QUESTION = 0.4  # the share of a question's words that a passage must have
_SAME_WORDS = 0.5  # of a claim's words, in a sentence that gives another version of it
_MAY_AGREE = 0.65  # likewise; one line with fewer seldom entails the claim, and is not worth the time
_SURELY_CONTRADICTS = 0.9
_DISPUTES_AN_ANSWER = 0.8  # on the public question set, planted rivals score above this and mere neighbours below
_LINES_FOR_A_BARE_ANSWER = 3


def voices(claim: Hypothesis, basis: Sequence[int], sources: Sources, *, bare: bool) -> list[Check]:
    """From the stock NLI model. A bare answer, such as a name, is set against each passage on its question."""
    passages, lines = sources.passages, sources.lines
    asked, home = claim.text if bare else claim.statement.text, lines[basis[0]].quote.chunk
    premises = list(_premises(claim, basis, sources, bare=bare))
    texts = [sources.text_of(its) for its in premises]
    inferences = passages.nli.infer([(text, asked) for text in texts], "Comparing sources")
    checks = []
    for its, text, (entailment, contradiction) in zip(premises, texts, inferences, strict=True):
        chunk = lines[its[0]].quote.chunk
        if chunk == home:  # a page's own rows and steps differ on purpose
            disputes = subjects.flatly_opposed(asked, text)
        elif bare:
            disputes = contradiction >= _DISPUTES_AN_ANSWER
        else:
            disputes = contradiction >= _SURELY_CONTRADICTS and _is_another_version(asked, text)
        disputes = disputes and not subjects.asks_of_another(passages.question, passages.unmasked[chunk].text)
        if disputes or (entailment >= LIKELY and chunk != home):
            checks.append(Check(sources.quotes(its), entailment, contradiction * disputes))
    return checks


def _premises(claim: Hypothesis, basis: Sequence[int], sources: Sources, *, bare: bool) -> Iterator[list[int]]:
    """One for every passage that speaks to the claim, so that a majority cannot crowd out a dissenter."""
    lines, by_chunk = sources.lines, dict[int, list[int]]()
    for at in sorted(range(len(lines)), key=lambda at: -claim.relevance[at]):
        if at != basis[0] and not lines[at].text.endswith("?"):
            by_chunk.setdefault(lines[at].quote.chunk, []).append(at)
    for chunk, its in by_chunk.items():
        if chunk == lines[basis[0]].quote.chunk:
            yield from [[at] for at in its if subjects.flatly_opposed(claim.statement.text, lines[at].text)][:1]
        elif bare and coverage(sources.asked, sources.passages.unmasked[chunk].text) >= _ABOUT_THE_QUESTION:
            yield sorted(its[:_LINES_FOR_A_BARE_ANSWER])
        elif not bare and claim.relevance[its[0]] >= _RELEVANT:
            text = lines[its[0]].text
            if coverage(claim.statement.text, text) >= _MAY_AGREE or _is_another_version(claim.statement.text, text):
                yield its[:1]


def _is_another_version(claim: str, sentence: str) -> bool:
    """The same sentence, but for a denial, a figure or a name."""
    shared = coverage(claim, sentence) >= _SAME_WORDS
    alike = shared and coverage(sentence, claim) >= _SAME_WORDS and subjects.places_apart(claim, sentence) <= 1
    return subjects.same_subject(sentence, claim) and (
        subjects.flatly_opposed(claim, sentence)
        or (shared and subjects.rival_figures(claim, sentence))
        or (alike and subjects.rival_values(claim, sentence) > 0)
    )
