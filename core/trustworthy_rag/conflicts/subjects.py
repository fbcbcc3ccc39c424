"""Passages that answer a question like the user's, but another one."""

from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.near_duplicates import split_question
from trustworthy_rag.text.words import content_words, coverage


def asks_of_another(question: str, text: str) -> bool:
    """Whether the text opens with a question like this one, but about something else, as the next FAQ entry does."""
    theirs, ours = set(content_words(split_question(text)[0])), set(content_words(question))
    return bool(theirs - ours and ours - set(content_words(text)))


def is_another_section(question: str, chunk: Chunk, best: Chunk) -> bool:
    """One page's sections differ on purpose: "Parental leave" is no second answer on annual leave."""
    beside = chunk.document == best.document and chunk.place.heading != best.place.heading
    return beside and coverage(question, chunk.text) < coverage(question, best.text)
