"""Whether an answer that was written elsewhere addresses its question. training/fit_relevance.py fits the weights."""

import numpy as np

from trustworthy_rag.documents.outline import outline_texts
from trustworthy_rag.evaluation import fitted
from trustworthy_rag.evaluation.evidence import Claim
from trustworthy_rag.evaluation.framing import without_reasoning
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.words import words
from trustworthy_rag.generation.marking import mark
from trustworthy_rag.models.cross_encoders import ranker, reader
from trustworthy_rag.models.embedding import Embedder, embed_whole
from trustworthy_rag.retrieval.question import in_context, parts_of

_BARE = 6  # words; "three days" fits many questions, so its source must fit this one too
_NOTHING_MARKED = -15.0  # log odds


def relevance_of(answer: str, claims: tuple[Claim, ...], passages: Passages, device: str) -> float | None:
    """None where nothing is asked that an answer could miss, as in "Summarise this"."""
    question, embedder = passages.question, passages.embedder
    models = fitted.stored("relevance")[embedder.name]
    if not words(question) or fitted.logits(models["task"], task_features([question], embedder))[0] > 0:
        return None
    texts = [without_reasoning(answer)]
    if len(words(texts[0])) <= _BARE and (source := claims[0].evidence) and claims[0].status == "supported":
        quoted = "\n\n".join(passages.chunks[at].text for at in dict.fromkeys(one.chunk for one in source.quotes))
        # A cosine says nothing of a bare figure.
        texts = [quoted] if passages.multilingual else [*texts, quoted]
    rows = [features(question, text, embedder, None if passages.multilingual else device) for text in texts]
    return round(float(fitted.chances(models["answer"], fitted.columns(rows)).min()), 4)


def task_features(questions: list[str], embedder: Embedder) -> dict[str, np.ndarray]:
    return {str(at): column for at, column in enumerate(embed_whole(embedder, questions).T)}


def features(question: str, answer: str, embedder: Embedder, device: str | None) -> dict[str, float]:
    """Of the part of the question that fares best. With no device, the two English models do not run."""
    prose, wordings = outline_texts([answer]), in_context(parts_of(question))
    vectors = embed_whole(embedder, [prose[0].text or answer, *wordings])
    found = {"cosine": float((vectors[1:] @ vectors[0]).max())}
    if device is None:
        return found
    marks = [one for wording in wordings for one in mark(wording, prose, ranker(device), reader(device))]
    return found | {
        "odds": max([_NOTHING_MARKED, *(one.passage_odds for one in marks)]),
        "rank": max((one.rank for one in marks), default=_NOTHING_MARKED),
        "length": float(np.log1p(len(words(answer)))),
    }
