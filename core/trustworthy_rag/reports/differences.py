"""Conflicts and changes in words, which need no colour and can be copied."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from trustworthy_rag.audit.changes.diff import Piece, word_diff
from trustworthy_rag.audit.commits.commit import LastCommit
from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.page_pairs import Side
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.reports.wording import count
from trustworthy_rag.text.document import Span

_MOST_MARKS = 3
_BASELINE = {
    "yes": "in the approved baseline",
    "partly": "partly in the approved baseline",
    "no": "not in the approved baseline",
}


def diff_pieces(before: str, after: str) -> Iterator[Piece]:
    """As in: within [14 → 8] days, [added: not] refunded."""
    for same, pieces in groupby(word_diff(before, after), key=lambda piece: piece.kind == "same"):
        texts = {piece.kind: piece.text for piece in pieces}
        old, new = texts.get("removed", ""), texts.get("added", "")
        if same or not (old + new).strip():
            yield Piece("same", texts.get("same", new))
            continue
        removed, added, spaced = Piece("removed", old.strip()), Piece("added", new.strip()), new if new.strip() else old
        opening, _, closing = spaced.partition(spaced.strip())
        if removed.text and added.text:
            yield from (Piece("same", f"{opening}["), removed, Piece("same", " → "), added)
        else:
            only = added if added.text else removed
            yield from (Piece("same", f"{opening}[{only.kind}: "), only)
        yield Piece("same", f"]{closing}")


def diff_text(before: str, after: str) -> str:
    return "".join(piece.text for piece in diff_pieces(before, after))


def differing_words(first: str, second: str) -> tuple[list[Span], list[Span]]:
    """In each sentence, those that the other lacks."""
    pieces, found = word_diff(first, second), (list[Span](), list[Span]())
    for spans, own in zip(found, ("removed", "added"), strict=True):
        at = 0
        for kind, text in (piece for piece in pieces if piece.kind in ("same", own)):
            if kind == own and text.strip():
                spans.append(Span(len(text) - len(text.lstrip()), len(text.rstrip())).shifted(at))
            at += len(text)
    return found


def bracketed(first: str, second: str) -> list[str]:
    """Each with its differing words in brackets, unless those are so many that the brackets would hide the words."""
    both = list(zip((first, second), differing_words(first, second), strict=True))
    plain = any(len(its) > _MOST_MARKS or any({*"[]"} & {*span.of(text)} for span in its) for text, its in both)
    return [text if plain else _in_brackets(text, spans) for text, spans in both]


def _in_brackets(text: str, spans: Sequence[Span]) -> str:
    for span in reversed(spans):
        text = f"{text[: span.start]}[{span.of(text)}]{text[span.end :]}"
    return text


def commit_places(edit: SameEdit) -> list[tuple[LastCommit, str]]:
    """Each commit of an edit, with its documents if there are several commits."""
    documents: dict[LastCommit, dict[str, None]] = {}
    for found in (one.found for one in edit.changes):
        if found.last_commit:
            documents.setdefault(found.last_commit, {})[found.change.document] = None
    return [(commit, some(list(its)) * (len(documents) > 1)) for commit, its in documents.items()]


def side_facts(side: Side, both: Sequence[Side]) -> list[str]:
    """Only what is known."""
    facts = []
    if side.date:
        facts.append(f"{'' if side.newer is None else 'newer, ' if side.newer else 'older, '}dated {side.date}")
    if side.in_baseline:
        facts.append(_BASELINE[side.in_baseline])
    if side.agreeing:
        agree = "agrees" if len(side.agreeing) == 1 else "agree"
        facts.append(f"{count(len(side.agreeing), 'other page')} {agree}: {some(side.agreeing)}")
    elif any(one.agreeing for one in both):
        facts.append("no other page was found to agree")
    return facts + [told[0].lower() + told[1:-1] for told in map(str, side.last_commits)]
