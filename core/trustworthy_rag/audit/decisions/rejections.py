"""Where rejected changes stand now.

Approving never takes rejected text, so it stays a change until it is put back. Only the changes are searched for it:
the same words in approved text are not rejected.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trustworthy_rag.audit.changes.change import ALTERED, Change
from trustworthy_rag.audit.corpus import SHORTEST_PATTERN, Corpus, unwrapped
from trustworthy_rag.audit.decisions.log import Decision, Decisions, Seen
from trustworthy_rag.audit.evidence import FoundChange
from trustworthy_rag.text.document import Place, Span
from trustworthy_rag.text.sentences import split_sentences


@dataclass(frozen=True)
class Rejected:
    """A change, or the part of it that was rejected before more was edited around it."""

    change: Change
    decision: Decision
    span: Span | None  # in the document; None for a field, or a removed document
    before: str  # the text to put back

    @property
    def after(self) -> str:
        whole = self.change.span
        return self.span.shifted(-whole.start).of(self.change.after) if self.span and whole else self.change.after


def rejected(decisions: Decisions, corpus: Corpus, changes: Sequence[FoundChange] | None) -> list[Rejected]:
    """`changes` is None without a baseline. A rejected wording is then looked for in its own document."""
    if not decisions.rejections:
        return []
    at_home, elsewhere = defaultdict(list), []
    for decision in decisions.rejections:
        if (seen := decision.seen) and not seen.field:
            at_home[seen.documents[0]].append((decision, seen))
            elsewhere += [(decision, seen, unwrapped(seen.after))] if seen.after else []
    found = []
    for one in _unapproved(corpus, list(at_home)) if changes is None else changes:
        change, decided = one.change, decisions.on(one.key)
        if decided and decided.choice == "reject":
            found.append(Rejected(change, decided, change.span, change.before))
        elif one.chunks:
            home, now = corpus.chunks[one.chunks[0]].identity, unwrapped(change.after)
            parts = [part for own in at_home[home] for part in _in_its_document(change, *own, changes is not None)]
            for decision, seen, words in elsewhere:
                renamed = words == now and seen.documents[0] not in corpus.documents_of
                if home != seen.documents[0] and (renamed or (len(words) >= SHORTEST_PATTERN and words in now)):
                    parts += _parts(change, decision, [seen.after], _earlier(seen, change))
            found += {part.span: part for part in parts}.values()
    return found


def _unapproved(corpus: Corpus, identities: Sequence[str]) -> Iterator[FoundChange]:
    for identity in identities:
        for name in sorted(corpus.documents_of.get(identity, ())):
            text, reason = corpus.as_written(name), "An analyst rejected this wording."
            change = Change("added", name, identity, Place(name), "", text, Span(0, len(text)), (), ALTERED, reason)
            yield FoundChange(change, tuple(corpus.under(corpus.documents[name])))


def _in_its_document(change: Change, decision: Decision, seen: Seen, compared: bool) -> list[Rejected]:
    if seen.after:
        new = [one for one in _sentences(seen.after) if not _places(one, seen.before)]
        return _parts(change, decision, new, _earlier(seen, change) if compared else seen.before)
    lost = [one for one in _sentences(seen.before) if _places(one, change.before) and not _places(one, change.after)]
    start = change.span.start if change.span else 0
    return [Rejected(change, decision, Span(start, start), "\n".join(lost))] if lost else []


def _parts(change: Change, decision: Decision, wordings: Sequence[str], before: str) -> list[Rejected]:
    """The earlier text takes the place of the first."""
    spans = sorted({at for one in wordings if not _places(one, change.before) for at in _places(one, change.after)})
    start = change.span.start if change.span else 0
    return [Rejected(change, decision, span.shifted(start), "" if at else before) for at, span in enumerate(spans)]


def _earlier(seen: Seen, change: Change) -> str:
    """The baseline may have moved on since the rejection."""
    return seen.before if unwrapped(seen.before) in unwrapped(change.before) else change.before


def _sentences(text: str) -> list[str]:
    return [span.of(text) for span in split_sentences(text)]


def _places(words: str, text: str) -> list[Span]:
    """However they are wrapped, and not inside a word."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    return [Span(*found.span()) for found in re.finditer(rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d])", text)]
