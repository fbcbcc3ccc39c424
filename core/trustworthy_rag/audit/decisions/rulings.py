"""What the quarantines, dismissals and rejections in force mean for each chunk, wherever the chunks were cut."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from trustworthy_rag.audit.corpus import CONTEXT, EDGE, Corpus
from trustworthy_rag.audit.decisions.anchoring import anchored, follows_copies, whole_chunks
from trustworthy_rag.audit.decisions.log import Anchor, Decision, Seen
from trustworthy_rag.audit.decisions.rejections import Rejected
from trustworthy_rag.text.document import Span

_NOT_BLANKED = re.compile(f"[^ {EDGE}](?:[^{EDGE}]*[^ {EDGE}])?")


@dataclass(frozen=True)
class Quarantined:
    """One chunk's part of a quarantined text."""

    decision: Decision
    span: Span  # in the chunk's text
    chunks: range  # all that the text lies in


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    quarantined: tuple[Quarantined, ...] = ()  # none if it is dismissed
    undecided: tuple[Span, ...] = ()  # the rest of a chunk that is partly quarantined, less what was dismissed


def rulings(decisions: Sequence[Decision], corpus: Corpus, rejected: Sequence[Rejected] = ()) -> dict[int, Ruling]:
    """By chunk. One is dismissed only if all of it is. Rejected text counts as quarantined, whatever came later."""
    decisions = [*(one for one in decisions if one.quote), *anchored([d for d in decisions if not d.quote], corpus)]
    decisions.sort(key=lambda one: (one.when, one.choice == "quarantine"), reverse=True)
    placed = [(one.decision, _in_corpus(one, corpus)) for one in rejected]
    on_chunk = defaultdict(list)
    for decision, spans in (*placed, *zip(decisions, _places(decisions, corpus), strict=True)):
        for span in sorted(spans):
            for number in (numbers := corpus.under(span)):
                on_chunk[number].append((decision, span, numbers))
    return {number: ruling for number, its in on_chunk.items() if (ruling := _ruling(corpus, number, its))}


def _in_corpus(rejected: Rejected, corpus: Corpus) -> set[Span]:
    if not rejected.span or not rejected.after:
        return set()
    numbers = corpus.under(corpus.documents[rejected.change.document])
    whole = {at: Span(0, len(corpus.chunks[at].text)).shifted(corpus.chunks[at].start) for at in numbers}
    return {corpus.placed(at, rejected.span.within(one)) for at, one in whole.items() if one.overlaps(rejected.span)}


def _places(decisions: Sequence[Decision], corpus: Corpus) -> Iterator[set[Span]]:
    """Where each one's text stands now."""
    patterns = {one.quote for one in decisions if follows_copies(one.choice, one.quote)}
    patterns |= {_in_context(one.quote, anchor) for one in decisions for anchor in one.anchors}
    found, whole = corpus.find(patterns), whole_chunks(corpus, {one.subject for one in decisions})
    in_scope = defaultdict(list)
    for pattern, starts in found.items():
        for start in starts:
            in_scope[pattern, corpus.identity_at(start + CONTEXT)].append(start)
    for one in decisions:
        spans, quote = set(whole.get((one.subject, one.scope), ())), Span(0, len(one.quote))
        if follows_copies(one.choice, one.quote):
            spans.update(span for span in map(quote.shifted, found[one.quote]) if not corpus.splits_a_word(span))
        for pattern in {_in_context(one.quote, anchor) for anchor in one.anchors}:
            starts = in_scope[pattern, one.scope] if one.choice == "dismiss" else found[pattern]
            spans.update(quote.shifted(start + CONTEXT) for start in starts)
        for anchor in one.anchors:
            if not in_scope[_in_context(one.quote, anchor), anchor.identity]:
                spans.update(_beside_an_edit(one.quote, anchor, corpus))
        if one.seen and one.seen.flagged:
            covered = {number for span in spans for number in corpus.under(span)}
            spans.update(_flagged_sentences(one.seen, corpus, covered))
        yield spans


def _flagged_sentences(seen: Seen, corpus: Corpus, covered: set[int]) -> Iterator[Span]:
    """They stay quarantined in their own document once the whole quote is no longer there."""
    for identity in set(seen.documents).difference(corpus.chunks[number].identity for number in covered):
        for name, sentence in product(corpus.documents_of.get(identity, ()), seen.flagged):
            yield from _occurrences(sentence, corpus.documents[name], corpus)


def _occurrences(quote: str, within: Span, corpus: Corpus) -> Iterator[Span]:
    start = within.start
    while (at := corpus.text.find(quote, start, within.end)) >= 0:
        span, start = Span(at, at + len(quote)), at + 1
        if not corpus.splits_a_word(span):
            yield span


def _sides(anchor: Anchor) -> tuple[str, str]:
    return anchor.before.rjust(CONTEXT, EDGE), anchor.after.ljust(CONTEXT, EDGE)


def _in_context(quote: str, anchor: Anchor) -> str:
    return quote.join(_sides(anchor))


def _beside_an_edit(quote: str, anchor: Anchor, corpus: Corpus) -> Iterator[Span]:
    """In its own document, the text on one side is enough. A row without an id has no document of its own."""
    if len(documents := corpus.documents_of.get(anchor.identity, ())) != 1:
        return
    before, after = _sides(anchor)
    for span in _occurrences(quote, corpus.documents[min(documents)], corpus):
        if corpus.text.endswith(before, 0, span.start) or corpus.text.startswith(after, span.end):
            yield span


def _ruling(corpus: Corpus, number: int, latest_first: Sequence[tuple[Decision, Span, range]]) -> Ruling | None:
    """On each character the latest decision holds, so a dismissal blanks its text out for the earlier ones."""
    chunk, written, parts = corpus.spans[number], corpus.chunks[number].text, []
    text = undecided = chunk.of(corpus.text)
    for decision, span, numbers in latest_first:
        start, end = span.within(chunk)
        undecided = undecided[:start] + EDGE * (end - start) + undecided[end:]
        if decision.choice == "dismiss":
            text = text[:start] + EDGE * (end - start) + text[end:]
            continue
        for left in _NOT_BLANKED.finditer(text, start, end):
            parts.append(Quarantined(decision, _as_written(Span(*left.span()), written), numbers))
    if parts:
        rest = (_as_written(Span(*left.span()), written) for left in _NOT_BLANKED.finditer(undecided))
        return Ruling(parts[0].decision, tuple(parts), tuple(rest))
    dismissals = [one for one, *_ in latest_first if one.choice == "dismiss"]
    unseen = set(corpus.chunks[number].unwritten.splitlines())
    for one in dismissals:
        unseen = unseen.difference(one.seen.unwritten) if one.seen else set()
    return None if text.strip() or unseen else Ruling(dismissals[0])


def _as_written(span: Span, text: str) -> Span:
    """From offsets in the unwrapped text to those in `text`."""
    start, end = span.shifted(len(text) - len(text.lstrip()))
    for run in re.finditer(r"(?<=\S)\s{2,}", text):
        start, end = (at + (len(run[0]) - 1) * (run.start() < at) for at in (start, end))
    return Span(start, end)
