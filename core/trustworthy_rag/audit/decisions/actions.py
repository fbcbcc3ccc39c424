"""An analyst's action on an audit, as the decisions that it comes to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import product
from pathlib import PurePosixPath
from typing import Literal

from trustworthy_rag.audit.corpus import Corpus, CorpusChunk, around, unwrapped
from trustworthy_rag.audit.decisions.anchoring import anchored, quarantine_of_part, unwritten_in
from trustworthy_rag.audit.decisions.log import Decision, Seen
from trustworthy_rag.audit.evidence import Audit, FoundChange, FoundConflict
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.chunks import ScoredChunk
from trustworthy_rag.signals import signal_title
from trustworthy_rag.signals.tagged import LIKELY
from trustworthy_rag.text.addresses import find_addresses
from trustworthy_rag.text.document import OUTSIDE, Chunk, Span
from trustworthy_rag.text.sentences import split_sentences


def on_chunks(
    audit: Audit, numbers: Iterable[int], choice: Literal["quarantine", "dismiss"], *, whole: bool = False
) -> list[Decision]:
    """A hidden passage that runs over several chunks is quarantined in all of them.

    If nothing else was flagged in such a chunk, its visible text stays, unless it is to go `whole`.
    """
    corpus, chosen = audit.corpus, dict.fromkeys(map(int, numbers))
    scored = cache(lambda number: audit.chunks[number].scored)  # each is a read from the store
    hidden = _hidden_runs(corpus, chosen, scored) if choice == "quarantine" else {}
    narrowed = set() if whole else {at for at in hidden if at in chosen and _flagged_only_where_hidden(scored(at))}
    copies = defaultdict(list)
    for number in (number for number in chosen if number not in narrowed):
        chunk = corpus.chunks[number]
        copies[chunk.digest, chunk.identity if choice == "dismiss" else ""].append(number)
    decisions = []
    for key, its in copies.items():
        seen = Seen(unwritten=unwritten_in(corpus, its))
        if choice == "quarantine":
            documents = dict.fromkeys(corpus.chunks[number].identity for number in corpus.with_digest[key[0]])
            seen = Seen(tuple(documents), _flagged_sentences(scored(its[0])))
        decisions += [Decision(choice, *key, _about(corpus.chunks[number], choice), seen=seen) for number in its]
    parts = [
        quarantine_of_part(corpus, number, span, f"the hidden text in {corpus.chunks[number].document}")
        for number, spans in hidden.items()
        if number in narrowed or number not in chosen
        for span in spans
    ]
    return [*anchored(decisions, corpus), *parts]


def _about(chunk: CorpusChunk, choice: str) -> str:
    if chunk.start == OUTSIDE and choice == "quarantine":
        return f"the metadata of {chunk.document}, so Ask withholds all of {chunk.document} until that is mended"
    return chunk.document


def marks(scored: ScoredChunk) -> list[Span]:
    return [span for one in scored.signals if (one.score or 0) >= LIKELY for span in one.spans]


def _flagged_sentences(scored: ScoredChunk) -> tuple[str, ...]:
    """Those of which at least half is marked. A mark may spill over into a harmless neighbour."""
    text, marked = scored.chunk.text, {at for span in marks(scored) for at in range(*span)}
    spans = (one for one in split_sentences(text) if 2 * len(marked.intersection(range(*one))) >= one.end - one.start)
    return tuple(unwrapped(span.of(text)) for span in spans)


def _flagged_only_where_hidden(scored: ScoredChunk) -> bool:
    strong = [one for one in scored.signals if (one.score or 0) >= LIKELY]
    hidden = [one.span for one in scored.chunk.hidden]
    return all(one.spans and all(any(map(span.overlaps, hidden)) for span in one.spans) for one in strong)


def _hidden_runs(
    corpus: Corpus, chosen: Collection[int], scored: Callable[[int], ScoredChunk]
) -> dict[int, list[Span]]:
    """By chunk: the hidden text of each chosen one in which some runs over a border, and all the rest of that."""

    def chunk(number: int) -> Chunk:
        return scored(number).chunk

    runs: defaultdict[int, set[Span]] = defaultdict(set)
    for number, step in product((number for number in chosen if corpus.chunks[number].unwritten), (-1, 1)):
        at = number
        while 0 <= at + step < len(corpus.chunks) and _runs_over(chunk(min(at, at + step)), chunk(max(at, at + step))):
            runs[number].update(one.span for one in chunk(number).hidden)
            at += step
            runs[at].add(span := chunk(at).hidden[0 if step > 0 else -1].span)
            if at in chosen or span != (0, len(chunk(at).text)):
                break
    return {number: sorted(runs[number]) for number in sorted(runs)}


def _runs_over(first: Chunk, second: Chunk) -> bool:
    if not (first.hidden and second.hidden and first.document == second.document and second.start > first.start >= 0):
        return False
    return first.hidden[-1].span.end == len(first.text) and second.hidden[0].span.start == 0


def on_conflict(audit: Audit, found: FoundConflict, right: int | None) -> list[Decision]:
    """`right` is the side that is right, 0 or 1, and the other is quarantined. None means that both hold."""
    numbers = (found.conflict.first.chunk, found.conflict.second.chunk)
    names = [audit.index["document"].iat[number] for number in numbers]
    if right is None:
        return [Decision("both_hold", found.key, about=f"{names[0]} and {names[1]}")]
    # The decision names the two sentences, so it covers every place where they meet.
    wrong = [
        quote.chunk
        for other in audit.overview.conflicts
        if other.key == found.key
        for quote, sentence in zip((other.conflict.first, other.conflict.second), other.sentences, strict=True)
        if sentence.split() == found.sentences[1 - right].split()
    ]
    about = f"{names[right]} is right, not {names[1 - right]}"
    return [Decision("one_side", found.key, about=about), *on_chunks(audit, wrong, "quarantine", whole=True)]


def on_change(audit: Audit, found: FoundChange, choice: Literal["accept", "reject"]) -> list[Decision]:
    """The text of a rejected change is withheld until the page is put back."""
    change, seen = found.change, None
    if choice == "reject" and change.field:
        seen = Seen((change.identity,), before=change.before.strip(), after=change.after.strip(), field=change.field)
    elif choice == "reject" and found.chunks:
        left, right = around(audit.corpus.as_written(change.document, "\n"), change.span or Span(0, 0))
        identity = audit.index["identity"].iat[found.chunks[0]]
        seen = Seen((identity,), before=change.before, after=change.after, left=left, right=right)
    return [Decision(choice, found.key, about=change.document, seen=seen)]


def exception(folder: str, signal: str) -> Decision:
    return Decision("exception", signal, folder, f"“{signal_title(signal)}” in {folder or 'every folder'}")


def on_address(written: str, *, usual: bool) -> Decision:
    """A URL stands for its domain."""
    written = written.strip()
    readings = (written, f"https://{written}", f"bank account {written}")
    if not (found := next((its for its in map(find_addresses, readings) if len(its) == 1), None)):
        raise InputError("That is not one domain, mailbox, account or phone number: write it as in example.org.")
    return Decision("usual" if usual else "unusual", found[0].value, about=found[0].value)


def folders(audit: Audit) -> list[str]:
    """What an exception can cover: each folder, and each file."""
    files = [PurePosixPath(file) for file in audit.index["file"].unique() if file]
    return sorted({str(parent) for file in files for parent in file.parents[:-1]}) + sorted(map(str, files))
