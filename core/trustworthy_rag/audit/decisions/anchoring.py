"""Gives a decision on a chunk the text that it is about, and the places where that stands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from trustworthy_rag.audit.corpus import CONTEXT, EDGE, SHORTEST_PATTERN, Corpus
from trustworthy_rag.audit.decisions.log import Anchor, Decision, Seen
from trustworthy_rag.audit.decisions.old_chunks import spans_with_digests
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.text.document import Span


def follows_copies(choice: str, quote: str) -> bool:
    """A text of about ten words or more is the same passage wherever it stands. "Yes." or a heading is not."""
    return choice == "quarantine" and len(quote) >= SHORTEST_PATTERN


def whole_chunks(corpus: Corpus, digests: set[str]) -> dict[tuple[str, str], list[Span]]:
    """By a decision's subject and scope. A quarantine has no scope."""
    found = defaultdict(list)
    for subject in digests:
        for number in corpus.with_digest.get(subject, ()):
            for scope in {"", corpus.chunks[number].identity}:
                found[subject, scope].append(corpus.spans[number])
    return found


def anchored(log: Sequence[Decision], corpus: Corpus, *, search: bool = True) -> list[Decision]:
    """Each is anchored wherever its text is a whole chunk, and keeps the anchors that it has.

    `search` also looks between the chunks' borders for the text of those that have only a digest.
    """
    ours = [one for one in log if one.is_on_text]
    places = whole_chunks(corpus, {one.subject for one in ours})
    lost = defaultdict(set)
    for one in ours:
        if search and not one.quote and (one.subject, one.scope) not in places and one.about in corpus.documents:
            lost[corpus.documents[one.about]].add(one.subject)
    for document, digests in lost.items():
        for subject, span in spans_with_digests(document.of(corpus.text), frozenset(digests)):
            for scope in {"", corpus.identity_at(document.start)}:
                places.setdefault((subject, scope), []).append(span.shifted(document.start))

    @cache  # "Quarantine all" makes a decision for each of a footer's copies
    def quoted(choice: str, subject: str, scope: str, known: tuple[Anchor, ...]) -> tuple[str, tuple[Anchor, ...]]:
        spans = places[subject, scope]
        quote = spans[0].of(corpus.text)
        needed = (span for span in spans if not follows_copies(choice, quote) or corpus.splits_a_word(span))
        return quote, tuple(dict.fromkeys((*known, *(_anchor(corpus, span) for span in needed))))

    def placed(one: Decision) -> Decision:
        quote, anchors = quoted(one.choice, one.subject, one.scope, one.anchors)
        seen = one.seen
        if one.choice == "dismiss" and not seen:  # an earlier release kept no record, so it covers what is there now
            numbers = (number for span in places[one.subject, one.scope] for number in corpus.under(span))
            seen = Seen(unwritten=unwritten) if (unwritten := unwritten_in(corpus, numbers)) else None
        return replace(one, quote=quote, anchors=anchors, seen=seen)

    return [placed(one) if one.is_on_text and (one.subject, one.scope) in places else one for one in log]


def unwritten_in(corpus: Corpus, numbers: Iterable[int]) -> tuple[str, ...]:
    return tuple(sorted({line for number in numbers for line in corpus.chunks[number].unwritten.splitlines()}))


def quarantine_of_part(corpus: Corpus, number: int, part: Span, about: str) -> Decision:
    span = corpus.placed(number, part)
    quote = span.of(corpus.text)
    return Decision("quarantine", digest(quote), about=about, quote=quote, anchors=(_anchor(corpus, span),))


def _anchor(corpus: Corpus, span: Span) -> Anchor:
    before, after = corpus.text[span.start - CONTEXT : span.start], corpus.text[span.end : span.end + CONTEXT]
    return Anchor(corpus.identity_at(span.start), before.lstrip(EDGE), after.rstrip(EDGE))
