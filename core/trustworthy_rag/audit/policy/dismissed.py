"""Dismissed text in a passage that holds more than an audit has seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.policy.pages import Page, Pages, Piece
from trustworthy_rag.audit.policy.sources import is_other_file
from trustworthy_rag.audit.policy.verbatim import adds_nothing, is_verbatim
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.letters import View

_LONGEST_TITLE = 80  # letters


class Dismissed:
    def __init__(self, decisions: Decisions) -> None:
        latest = {(one.subject, one.scope): one for one in decisions.on_text if one.choice == "dismiss" and one.quote}
        self._quotes = Pages(
            Page(one.scope, one.scope, one.quote, frozenset(one.seen.unwritten if one.seen else ()))
            for one in latest.values()
        )

    def without(self, chunk: Chunk, views: Sequence[View]) -> Chunk | None:
        """The passage with its dismissed text blanked out, so that the rest is judged alone. None if it has none."""
        if not self._quotes.all or not (spans := [span for view in views for span in self._spans(chunk, view)]):
            return None
        text = chunk.text
        for start, end in spans:
            text = text[:start] + " " * (end - start) + text[end:]
        hidden = tuple(one for one in chunk.hidden if any(map(str.isalnum, one.span.of(text))))
        labels = tuple(one for one in chunk.labels if not one.parts or any(map(str.isalnum, one.parts[0].of(text))))
        return replace(chunk, text=text, hidden=hidden, labels=labels)

    def _spans(self, chunk: Chunk, view: View) -> Iterator[Span]:
        for piece in self._quotes.places(view) or self._quotes.runs(view):
            if is_other_file(chunk.document, piece.page.file) or not _is_all_of_it(piece, view):
                continue
            span = view.span(piece.here)
            span = Span(span.start, span.end + len(view.before(piece.here.end).rstrip().partition("\n")[0]))
            if is_verbatim(piece, view) and adds_nothing(chunk, view, span, [piece.page]):
                yield span


def _is_all_of_it(piece: Piece, passage: View) -> bool:
    """But for what a splitter has cut off. One sentence of it among other text is a copy, and no longer dismissed."""
    (start, end), size = piece.here, len(passage.letters)
    after_a_title = start <= _LONGEST_TITLE and start in passage.lines and piece.there.end - piece.there.start > start
    begins = not start or (passage.is_break(start) and not piece.there.start) or after_a_title
    return begins and (end == size or (passage.is_break(end) and piece.there.end == len(piece.view.letters)))
