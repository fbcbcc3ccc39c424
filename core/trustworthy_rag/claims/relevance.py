"""Whether an answer that was written elsewhere addresses its question. training/fit_relevance.py fits the weights."""

from collections.abc import Callable, Sequence

import numpy as np

from trustworthy_rag.claims.reasoning import without_reasoning
from trustworthy_rag.evidence.answers import Verification
from trustworthy_rag.generation.marking import NOTHING, Marked, mark, states
from trustworthy_rag.models import fitted
from trustworthy_rag.models.cross_encoders import reader
from trustworthy_rag.models.embedding import embed_whole, embedding_features
from trustworthy_rag.retrieval.outline import Outlined, outline, outline_texts
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.retrieval.question import in_context, parts_of
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import negates, words
from trustworthy_rag.verdict.trust import ON_POINT

_BARE = 6  # words
_SHORT = 27  # words; past this, an answer is more and more an explanation, in which no one line is the answer
_USUAL_COSINE = 0.4
_SURE = 0.95  # the second opinion could lower this to 0.84 at worst, which is still far above ON_POINT

Row = dict[str, float]


def relevance_of(answer: str, verified: Verification, passages: Passages, device: str) -> float | None:
    """None where nothing is asked that an answer could miss, as in "Summarise this".

    The answer is read alone, and where need be its supporting sentences are read in their passages: "three days" fits
    many questions, and "It is unpaid" fits only under its heading.
    """
    question, embedder = passages.question, passages.embedder
    models, reads_on = fitted.stored("relevance")[embedder.name], None if passages.multilingual else device
    if not words(question) or fitted.logits(models["task"], embedding_features([question], embedder))[0] > 0:
        return None

    def weighed(row: Row) -> float:
        return float(fitted.chances(models["answer"], fitted.columns([row]))[0])

    def chance(prose: Outlined, within: Sequence[Span] = ()) -> float:
        return round(weighed(features(question, prose, passages, reads_on, within, weighed)), 4)

    claims, spoken = verified.claims, without_reasoning(answer)
    for span in sorted({one.span for one in verified.set_aside} - {one.span for one in claims}, reverse=True):
        spoken = spoken[: span.start] + spoken[span.end :]
    alone, bare = chance(outline_texts([spoken])[0]), len(words(spoken)) <= _BARE
    if alone >= ON_POINT and not bare:
        return alone
    sources: dict[int, list[Span]] = {}
    for check in (one.evidence for one in claims if one.status == "supported"):
        for quote in check.quotes if check else ():
            sources.setdefault(quote.chunk, []).append(quote.span)
    backed = max((chance(outline([passages.chunks[at]])[0], spans) for at, spans in sources.items()), default=alone)
    # A cosine says nothing of a bare figure.
    return min(alone, backed) if bare and reads_on else max(alone, backed)


def features(
    question: str,
    prose: Outlined,
    passages: Passages,
    device: str | None,
    within: Sequence[Span] = (),
    weighed: Callable[[Row], float] = lambda _: 0.0,
) -> Row:
    """Of the part of the question that fares best. With no device, the English reader does not run.

    Where `weighed` is sure without the second opinion, that is not asked for.
    """
    wordings = in_context(parts_of(question))
    vectors = embed_whole(passages.embedder, [prose.text or prose.chunk.text, *wordings])
    cosine = float((vectors[1:] @ vectors[0]).max()) - _USUAL_COSINE
    if device is None:
        return {"cosine": cosine}
    lines = [line for line in prose.lines if states(line) and (not within or any(map(line.span.overlaps, within)))]
    marks = {
        wording: [one for one in mark(wording, [prose], None, reader(device)) if one.line in lines]
        for wording in wordings
    }
    odds = {one: float(np.logaddexp.reduce([it.odds for it in its], initial=NOTHING)) for one, its in marks.items()}
    best, said = max(odds, key=odds.__getitem__), " ".join(line.text for line in lines)
    row = {
        "odds": odds[best],
        "entailed": 0.0,
        "cosine_if_long": cosine * float(np.log(max(len(words(said)) / _SHORT, 1))),
        "cosine_if_denying": cosine * negates(said),  # the reader marks nothing in the denial of a question's premise
    }
    return row if weighed(row) >= _SURE else row | {"entailed": _entailed(best, marks[best], passages)}


def _entailed(question: str, marks: Sequence[Marked], passages: Passages) -> float:
    """A second opinion, as a logit: does the marked line say that its key is the answer to this very question?"""
    if not marks:
        return 0.0
    best = max(marks, key=lambda one: one.odds)
    pair = passages.ending(best.line.text), passages.ending(f"{question} {best.key}")
    entailment = np.clip(passages.nli.infer([pair], "Reading the answer")[0].entailment, 0.001, 0.999)
    return float(np.log(entailment / (1 - entailment)))
