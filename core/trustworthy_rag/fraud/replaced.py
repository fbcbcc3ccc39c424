"""Which page a page means, when it says that it replaces a procedure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.page import Page, in_turn
from trustworthy_rag.fraud.survey import Doubt
from trustworthy_rag.text.words import content_set, content_words

_MOST_PAGES = 200  # a word on more says little, and following it would make the cost quadratic
_NAMED = 3  # times as much for a word of the claim or of the page's title, and again in the other page's title
_TITLE, _CLAIM = 120, 60  # characters; the second, on each side of the word that makes the claim
_SATURATES = 2  # uses of a word on a page, at which it counts for half


def _title(page: Page) -> str:
    return f"{page.name.rpartition('/')[2].rpartition('.')[0]} {page.text[:_TITLE].partition(chr(10))[0]}"


def replaced_chunks(doubts: Sequence[Doubt], directory: Directory) -> dict[int, int]:
    """For each doubted chunk that claims to: the closest chunk of the page that shares the most of its rare words."""
    claims = {one.page.name: (one.page, one.suspicion.replaces) for one in doubts if one.suspicion.replaces}
    named = {
        name: content_set(f"{_title(page)} {page.prose[max(claim.start - _CLAIM, 0) : claim.end + _CLAIM]}")
        for name, (page, claim) in claims.items()
    }
    said = {name: named[name] | content_set(page.prose) for name, (page, _) in claims.items()}
    wanted = set().union(*said.values())
    having: defaultdict[str, list[tuple[int, float, int]]] = defaultdict(list)  # pages, with its share and first chunk
    for at, page in enumerate(in_turn(directory.pages) if claims else ()):
        if page.name not in claims:
            uses, first = Counter[str](), dict[str, int]()
            for number in page.numbers:
                uses.update(words := [one for one in content_words(directory.chunks[number].text) if one in wanted])
                first |= {word: number for word in words if word not in first}
            title = content_set(_title(page))
            for word, count in uses.items():
                if len(having[word]) <= _MOST_PAGES:
                    having[word].append((at, _NAMED if word in title else count / (count + _SATURATES), first[word]))
    found = {}
    for name in claims:
        pages: defaultdict[int, float] = defaultdict(float)
        chunks: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for word in sorted(said[name]):
            if 0 < len(users := having.get(word, ())) <= _MOST_PAGES:
                weight = log(len(directory.pages) / len(users)) * (_NAMED if word in named[name] else 1)
                for at, share, number in users:
                    pages[at] += weight * share
                    chunks[at][number] += weight
        if pages:
            its = chunks[max(pages, key=pages.__getitem__)]
            found[name] = max(its, key=its.__getitem__)
    return {one.chunk: found[one.page.name] for one in doubts if one.suspicion.replaces and one.page.name in found}
