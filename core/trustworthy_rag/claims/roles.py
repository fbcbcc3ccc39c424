"""Telling an answer's claims from its pleasantries and declines."""

from collections.abc import Sequence
from itertools import compress

from trustworthy_rag.claims.exact import missing_from
from trustworthy_rag.claims.statements import FRAGMENT_WORDS, Statement
from trustworthy_rag.evidence.answers import SetAside
from trustworthy_rag.models import fitted
from trustworthy_rag.models.checker import checker
from trustworthy_rag.models.embedding import Embedder, embedding_features
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.words import coverage, words

IN_DOUBT = 0.25  # a sentence that is this likely to be a claim is one


def sort_out(
    statements: Sequence[Statement], passages: Passages, device: str
) -> tuple[list[Statement], tuple[SetAside, ...]]:
    """Code is always a claim. So is a link or a file name that no source has, however politely it is offered."""
    prose = [one for one in statements if not one.code]
    plain = _plain_claims([one.text for one in prose if is_full_sentence(one.text)], passages.embedder)
    prose = [one for one in prose if one.text not in plain]
    aside = {
        one: SetAside(one.text, one.span, "decline" if its["decline"] > its["pleasantry"] else "pleasantry")
        for one, its in zip(prose, checker(device).roles([one.text for one in prose]), strict=True)
        if its["claim"] < IN_DOUBT and not missing_from(passages, one)
    }
    if len(aside) == len(statements) and all(one.role == "pleasantry" for one in aside.values()):
        # A bare answer, such as "Breakfast", looks like a title. Its words are the source's.
        said = " ".join(one.text for one in passages.chunks)
        aside = {
            one: its for one, its in aside.items() if one.text.endswith((":", "?", "!")) or coverage(one.text, said) < 1
        }
    return [one for one in statements if one not in aside], tuple(aside.values())


def is_full_sentence(text: str) -> bool:
    """An embedding hardly tells a title, a lead-in or a question from the statement with the same words."""
    return text.endswith(".") and len(words(text)) > FRAGMENT_WORDS


def _plain_claims(sentences: Sequence[str], embedder: Embedder) -> set[str]:
    """Claims are embedded anyway, and that spares the checker most of them. training/fit_plain_claims.py fits it."""
    if not sentences or not (model := fitted.stored("plain_claims").get(embedder.name)):
        return set()
    return set(compress(sentences, fitted.logits(model, embedding_features(sentences, embedder)) > 0))
