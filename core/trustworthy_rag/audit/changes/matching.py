"""Which document of the baseline became which of today's."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from rapidfuzz.distance import Indel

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
) -> list[tuple[Document | None, Document | None]]:
    """Every document once: today's in order, each with its earlier self if it has one, then the removed ones."""
    old, new = dict(enumerate(before)), dict(enumerate(after))
    earlier: dict[int, Document] = {}

    def pair_by(key: Callable[[Document], Hashable | None]) -> None:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, document in old.items():
            waiting[key(document)].append(index)
        waiting.pop(None, None)
        for index, document in list(new.items()):
            if queue := waiting.get(key(document)):
                earlier[index] = old.pop(queue.popleft())
                del new[index]

    # Rows without ids may have one text, and differ only in their other cells.
    pair_by(lambda row: None if row.row is None or row.own_id else (row.file, row.text, *sorted(row.metadata.items())))
    pair_by(lambda document: (document.identity, document.text))
    pair_by(lambda document: None if _may_be_renumbered(document) else document.identity)
    pair_by(lambda document: " ".join(document.text.split()))
    named = {document.identity: index for index, document in old.items()}
    namesakes = {index: named[document.identity] for index, document in new.items() if document.identity in named}
    old_texts, new_texts = ({index: document.text for index, document in side.items()} for side in (old, new))
    for old_index, new_index in nearly_same(old_texts, new_texts, namesakes):
        earlier[new_index] = old.pop(old_index)
        del new[new_index]
    pair_by(lambda document: document.identity)
    return [*((earlier.get(index), now) for index, now in enumerate(after)), *((gone, None) for gone in old.values())]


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
