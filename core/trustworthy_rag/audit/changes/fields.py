"""What changed outside a document's text: a row's other cells, and a page's title."""

from collections.abc import Iterator
from typing import NamedTuple

from trustworthy_rag.audit.changes.change import ALTERED, DOUBTFUL, NOTABLE, Ruling
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.prose import is_prose


class FieldEdit(NamedTuple):
    name: str
    before: str
    after: str
    ruling: Ruling | None  # None where both are language, which is judged like an edited sentence


def fields(document: Document) -> dict[str, str]:
    """A page's author, date and URL change with every export, and are not compared."""
    return {name: value for name, value in document.metadata.items() if document.row is not None or name == "title"}


def edited_fields(old: Document, new: Document) -> Iterator[FieldEdit]:
    """Without those that were taken from the text or added to it, whose edit is listed there."""
    was, now = fields(old), fields(new)
    for name in was | now:
        before, after = was.get(name, ""), now.get(name, "")
        is_language = new.row is None or all(is_prose(value) for value in (before, after) if value)
        in_text = is_language and old.text != new.text and before in old.text and after in new.text
        if before.split() == after.split() or in_text:
            continue
        what = "title" if new.row is None else f'cell "{name}"'
        if name.lower() != "date" and "date" in page_facts([(name, before or after)]):
            ruling = Ruling(NOTABLE, "The row's timestamp changed.")
        elif not before or not after:
            ruling = Ruling(DOUBTFUL, f"The {what} was {'removed' if before else 'added'}.")
        elif is_language:
            ruling = None
        else:  # a value has no rewording
            ruling = Ruling(ALTERED, f"The {what} has another value.")
        yield FieldEdit(name, before, after, ruling)
