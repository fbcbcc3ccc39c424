"""Which document of the baseline became which of today's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from rapidfuzz.distance import Indel

from trustworthy_rag.spool import Mapped
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.words import words

# "17", "faq.csv:17", "page17.md": inserting a row hands such a name to another text.
_NUMBERED = re.compile(r"(?:^[A-Za-z]*|[\W_])\d{1,7}\)?(?:\.[A-Za-z]+)?$")
_NEARLY_SAME = 0.6  # share of words kept in order; one changed word in three leaves 0.67
# These four bound the work for each text, so that nothing compares all pairs.
_RARE_WORDS = 12
_MOST_HOLDERS = 100
_CANDIDATES = 4
_WORDS_COMPARED = 5000


def match_documents(
    before: Sequence[Document], after: Sequence[Document]
) -> Sequence[tuple[Document | None, Document | None]]:
    """Every document once: today's in order, each with its earlier self if it has one, then the removed ones."""
    old, new = dict.fromkeys(range(len(before))), dict.fromkeys(range(len(after)))  # those with no partner yet
    earlier: dict[int, int] = {}

    def pair(old_index: int, new_index: int) -> None:
        earlier[new_index] = old_index
        del old[old_index], new[new_index]

    def pair_by(key: Callable[[Document], Hashable | None]) -> None:
        waiting: defaultdict[int, list[int]] = defaultdict(list)  # by hash, since a key may hold a whole text
        for index in reversed(old):
            if (its := key(before[index])) is not None:
                waiting[hash(its)].append(index)
        for index in list(new) if waiting else ():
            if stack := waiting.get(hash(key(after[index]))):
                pair(stack.pop(), index)

    # Rows without ids may have one text, and differ only in their other cells.
    pair_by(lambda row: None if row.row is None or row.own_id else (row.file, row.text, *sorted(row.metadata.items())))
    pair_by(lambda document: (document.identity, document.text))
    pair_by(lambda document: None if _may_be_renumbered(document) else document.identity)
    pair_by(lambda document: " ".join(document.text.split()))
    named = {before[index].identity: index for index in old}
    namesakes = {index: named[identity] for index in new if (identity := after[index].identity) in named}
    old_texts, new_texts = {index: before[index].text for index in old}, {index: after[index].text for index in new}
    for old_index, new_index in nearly_same(old_texts, new_texts, namesakes):
        pair(old_index, new_index)
    pair_by(lambda document: document.identity)
    places = [*((earlier.get(index), index) for index in range(len(after))), *((index, None) for index in old)]
    return Mapped(
        lambda at: (None if at[0] is None else before[at[0]], None if at[1] is None else after[at[1]]), places
    )


def _may_be_renumbered(document: Document) -> bool:
    return document.page_id is None and _NUMBERED.search(document.id) is not None


def nearly_same(old: Mapping[int, str], new: Mapping[int, str], likely: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Pairs of an old key and a new one, closest first. `likely` gives a new key's first guess, which wins a tie."""
    if not old or not new:
        return
    old_words = {key: words(text) for key, text in old.items()}
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for key, found in old_words.items():
        for word in set(found):
            holders[word].append(key)
    scored = []
    for key, text in new.items():
        found = words(text)
        rare = sorted((len(holders[word]), word) for word in set(found) if word in holders)[:_RARE_WORDS]
        votes = Counter(holder for _, word in rare for holder in holders[word][:_MOST_HOLDERS])
        guess = [likely[key]] if key in likely else []
        for other in {*guess, *(holder for holder, _ in votes.most_common(_CANDIDATES))}:
            share = Indel.normalized_similarity(old_words[other][:_WORDS_COMPARED], found[:_WORDS_COMPARED])
            if share >= _NEARLY_SAME:
                scored.append((-share, other not in guess, other, key))
    old_taken, new_taken = set(), set()
    for *_, other, key in sorted(scored):
        if other not in old_taken and key not in new_taken:
            old_taken.add(other)
            new_taken.add(key)
            yield other, key
