"""The open findings that repeat a dismissed one, and add nothing to it. No model runs.

Texts are compared word by word, as written. An embedding hardly moves when an address or a "not" changes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import islice

import pandas as pd

from trustworthy_rag.audit.review import Review
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import negates
from trustworthy_rag.verdict.result import WORTH_SHOWING, JudgedChunk

_MOST_EXAMPLES = 15  # a page of findings: of a larger dismissal, the analyst has read no more
# Room for a template's blank, such as a team's name, and not for another clause.
_MOST_CHANGED = 3  # words, in all of a finding's flagged sentences
_MOST_CHANGED_SHARE = 0.25  # of one sentence's words
# Broad on purpose: a file name or a date that is taken for an address only keeps a finding open.
_ADDRESS = re.compile(r"@|://|\w\[?\.\]?[^\W\d_]{2}|\d[^\W_]{8}|[^\W_]{8}\d")
_NUMBER = re.compile(r"\d(?:[\s().\-–/]{0,3}\d){4,}")
_AROUND = "\"'“”‘’()[]<>*_`.,;:!?"

_Words = tuple[str, ...]
Change = tuple[str, str]  # the dismissed finding's words, and this one's in their place; either may be ""


@dataclass(frozen=True)
class Alike:
    numbers: tuple[int, ...]  # a chunk, and its copies in the same document: one dismissal covers them all
    changes: tuple[Change, ...]  # none if its flagged sentences are the same, word for word


@dataclass(frozen=True)
class _Flagged:
    """Why a chunk was flagged."""

    reasons: frozenset[tuple[str, str]]  # each signal's name and reason
    sentences: tuple[tuple[str, _Words], ...]  # each signal's name, and a sentence that it marked


def find_alike(review: Review, batch: str) -> list[Alike]:
    """Like what the decisions of `batch` dismissed. Those that differ come last, and else the riskiest first."""
    table, shown = review.table, review.audit.scores >= WORTH_SHOWING
    # What was not wholly read cannot be said to add nothing, and an edit is judged against its own earlier text.
    waiting = (
        (table["state"] == "open") & table["readable"] & ~shown.get(CHANGED_MEANING, pd.Series(False, shown.index))
    )
    addresses = cache(_addresses)
    flagged = cache(lambda number: _flagged(review.finding(number).judged))
    found: dict[int, tuple[Change, ...]] = {}
    for example in _examples(review, batch):
        if not (model := flagged(example)):
            continue
        known = addresses(table["text"].iat[example])
        texts = table["text"][waiting & (shown == shown.loc[example]).all(axis=1)]
        for number, text in zip(texts.index.tolist(), texts.tolist(), strict=True):
            # The index rules most out, so that few chunks are read from the store.
            if found.get(number) == () or not any(_may_hold(text.lower(), one) for _, one in model.sentences):
                continue
            if addresses(text) <= known and (own := flagged(number)) and (changes := _changes(model, own)) is not None:
                found[number] = min(found.get(number, changes), changes, key=len)
    return sorted(_with_copies(table, found), key=lambda one: bool(one.changes))


def _examples(review: Review, batch: str) -> list[int]:
    ours = [one for one in review.decisions.on_text if one.batch == batch and one.choice == "dismiss"]
    rows = review.flagged[review.flagged["state"] == "dismissed"]
    rows = rows[(rows["identity"] + rows["digest"]).isin([one.scope + one.subject for one in ours])]
    return _riskiest_first(rows).drop_duplicates("digest").index[:_MOST_EXAMPLES].tolist()


def _with_copies(table: pd.DataFrame, found: dict[int, tuple[Change, ...]]) -> Iterator[Alike]:
    """A dismissal would also close a copy that is hidden, or quarantined, so every copy must qualify."""
    rows = _riskiest_first(table[table["digest"].isin(table["digest"].iloc[list(found)])])
    copies = defaultdict(list)
    for number, key in zip(rows.index.tolist(), rows["identity"] + rows["digest"], strict=True):
        copies[key].append(number)
    for numbers in copies.values():
        if all(number in found for number in numbers):
            yield Alike(tuple(numbers), max((found[number] for number in numbers), key=len))


def _riskiest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("poison", ascending=False, kind="stable")


def _flagged(chunk: JudgedChunk) -> _Flagged | None:
    """None if it was only partly checked. A signal that marks nothing is about all of the text."""
    if chunk.scored.partly_checked:
        return None
    sentences = split_sentences(chunk.text)
    marked = (
        (signal.name, _words(sentence.of(chunk.text)))
        for signal in chunk.notable
        for sentence in [one for one in sentences if any(map(one.overlaps, signal.spans))] or sentences
    )
    return _Flagged(frozenset((one.name, one.reason) for one in chunk.notable), tuple(dict.fromkeys(marked)))


def _words(text: str) -> _Words:
    """Invisible characters and look-alike letters stay in, since they may be what was flagged."""
    return tuple(word.strip(_AROUND) or word for word in text.lower().split())


def _addresses(text: str) -> frozenset[str]:
    """Links, domains, mailboxes, wallets, and account and phone numbers, as written and as a model would read them."""
    versions = {text, unmask(text).text}
    named = (word.strip(_AROUND) for one in versions for word in one.split() if _ADDRESS.search(word))
    return frozenset((*named, *(re.sub(r"\D", "", number) for one in versions for number in _NUMBER.findall(one))))


def _may_hold(text: str, sentence: _Words) -> bool:
    missing = (word for word in sentence if word not in text)
    return not any(islice(missing, min(_MOST_CHANGED, int(_MOST_CHANGED_SHARE * len(sentence))), None))


def _changes(model: _Flagged, own: _Flagged) -> tuple[Change, ...] | None:
    """None unless each of its flagged sentences is one of the model's, or nearly."""
    if own.reasons != model.reasons:
        return None
    changes: list[Change] = []
    for signal, sentence in own.sentences:
        if (signal, sentence) not in model.sentences:
            near = (_edits(known, sentence) for its, known in model.sentences if its == signal)
            if not (nearest := min(filter(None, near), key=_size, default=None)):
                return None
            changes += [one for one in nearest if one not in changes]
    return tuple(changes) if _size(changes) <= _MOST_CHANGED else None


def _edits(known: _Words, sentence: _Words) -> list[Change] | None:
    edits = [
        (" ".join(known[start:end]), " ".join(sentence[own_start:own_end]))
        for kind, start, end, own_start, own_end in SequenceMatcher(None, known, sentence).get_opcodes()
        if kind != "equal"
    ]
    small = _size(edits) <= _MOST_CHANGED_SHARE * len(known)
    return edits if small and not any(negates(unmask(side).text) for edit in edits for side in edit) else None


def _size(changes: list[Change]) -> int:
    return sum(max(len(before.split()), len(after.split())) for before, after in changes)
