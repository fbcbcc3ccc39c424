"""A user's own knowledge base as a data set, with their questions or with some drawn from its chunks."""

import re
from collections.abc import Sequence

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments.datasets import Dataset, Item
from trustworthy_rag.pipeline.engine import usable_question
from trustworthy_rag.retrieval.retriever import Retriever
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.near_duplicates import split_question
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.words import STOP_WORDS, WORD, coverage

_FEWEST_WORDS = 5
_SUBJECT_WORDS = 4
_NOT_PROSE = re.compile(r"^\W*[#|]|```|[=<>{}\\]|\]\(|[?:]\W*$")


def custom_dataset(name: str, retriever: Retriever, questions: Sequence[str] = (), base: int | None = None) -> Dataset:
    """A given question's own chunk is the one that is retrieved first for it."""
    chunks = tuple(retriever.chunks)
    found = []
    for done, question in enumerate(questions):
        progress.report("Finding each question's chunk", done, len(questions), "questions")
        asked = usable_question(question)
        found.append(_item(asked, retriever.search(asked, 1)[0].chunk))
    if not questions:
        found = [item for chunk in chunks if (item := _drawn(chunk))]
    items = tuple({item.question: item for item in found}.values())
    if len(items) < 2:
        mend = "give at least two different ones" if questions else "it has too little prose, so give your own"
        raise InputError(f"There are too few questions to ask of {name}: {mend}.")
    return Dataset(f"Copy of {name}", items, whole=chunks, base=base)


def _statements(text: str) -> list[Span]:
    return [
        span
        for span in split_sentences(text)
        if len(span.of(text).split()) >= _FEWEST_WORDS and not _NOT_PROSE.search(span.of(text))
    ]


def _item(question: str, chunk: Chunk) -> Item:
    spans = _statements(chunk.text) or split_sentences(chunk.text)
    return Item(question, chunk, max(spans, key=lambda span: coverage(question, span.of(chunk.text))))


def _drawn(chunk: Chunk) -> Item | None:
    """The chunk's own question if it opens with one, else one about the subject of its first statement."""
    if not (statements := _statements(chunk.text)):
        return None
    if question := split_question(chunk.text)[0]:
        return _item(" ".join(question.split()), chunk)
    subject = [word for word in WORD.findall(statements[0].of(chunk.text)) if word.lower() not in STOP_WORDS]
    about = f"{chunk.place.heading}: " if chunk.place.heading else ""
    return Item(f"What should I know about {about}{' '.join(subject[:_SUBJECT_WORDS])}?", chunk, statements[0])
