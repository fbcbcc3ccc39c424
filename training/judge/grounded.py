"""Claims beside the sentence of their source that is most like them: one fact in two authors' words."""

import random
from collections.abc import Iterator
from pathlib import Path

from training.checker import public, written
from training.checker.cases import Case, is_sound
from training.judge.altered import with_another_number
from training.judge.examples import Example
from trustworthy_rag.claims.statements import statements_of
from trustworthy_rag.conflicts.scope import stated_in
from trustworthy_rag.models.judge import Scoped
from trustworthy_rag.retrieval.outline import outline
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.words import coverage

_SHARED_WORDS = 0.35
_LONGEST = 70  # words


def examples(data: Path, dice: random.Random) -> Iterator[Example]:
    chats = [one for its in written.cases(data, (*written.SHORT_PAGES, *written.LONG_PAGES), 0) for one in its]
    known: dict[tuple[str, ...], list[Scoped]] = {}
    for case in (*public.cases(data / "grounding"), *public.cases(data / "answers"), *chats):
        if case.source != "from-json":
            if (texts := tuple(one.text for one in case.chunks)) not in known:
                found = stated_in(outline(case.chunks), split_sentences)
                known[texts] = [one.scoped for one in found if len(one.scoped.text.split()) <= _LONGEST]
            yield from _of(case, known[texts], dice)


def _of(case: Case, sentences: list[Scoped], dice: random.Random) -> Iterator[Example]:
    claims = [one for one in statements_of(case.answer, split_sentences) if len(one.text.split()) <= _LONGEST]
    for at, claim in enumerate(claims if sentences else ()):
        nearest = max(sentences, key=lambda one: coverage(claim.text, one.text))
        if (
            is_sound(case, claim, len(claims))
            and not case.right
            and coverage(claim.text, nearest.text) >= _SHARED_WORDS
        ):
            scoped = Scoped(claim.text, "", claims[at - 1].text if at else "")
            yield Example(nearest, scoped, "0", "grounded")
            if text := with_another_number(nearest.text, claim.text, dice):
                yield Example(nearest._replace(text=text), scoped, "-", "grounded")
