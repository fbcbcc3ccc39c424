"""Finding a finding by any text that it shows. Its card is rendered and read, so that no field can be left out."""

import html
import re

from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.page_pairs import PagePair
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.reports import markup

_TAG = re.compile(r"<[^<>]*>")  # the templates escape every other angle bracket


def chunks_showing(review: Review, words: str) -> list[Finding]:
    listed = (*review.findings, *review.partly_checked)
    return [one for one in listed if _holds(words, markup.part("chunk_body", one.judged, "", one), one.judged.text)]


def conflicts_showing(review: Review, words: str) -> list[PagePair]:
    return [one for one in review.page_pairs if not words or _holds(words, markup.part("conflict", one, review))]


def edits_showing(review: Review, words: str) -> list[SameEdit]:
    """The old and the new wording count too, which the diff interleaves."""

    def wordings(edit: SameEdit) -> list[str]:
        return [text for one in edit.changes for text in (one.found.change.before, one.found.change.after)]

    return [one for one in review.edits if not words or _holds(words, markup.part("change", one), *wordings(one))]


def _holds(words: str, card: str, *texts: str) -> bool:
    """White space is ignored, since a browser adds and drops it when text is copied."""
    wanted, *shown = ("".join(one.casefold().split()) for one in (words, html.unescape(_TAG.sub("", card)), *texts))
    return any(wanted in one for one in shown)
