"""Which page a page means, when it says that it replaces a procedure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.page import Page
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
    having: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    best: dict[tuple[int, str], int] = {}  # the first chunk of a page that has a word
    for at, page in enumerate(directory.pages if claims else ()):
        if page.name not in claims:
            uses: Counter[str] = Counter()
            for number in page.numbers:
                uses.update(words := content_words(directory.chunks[number].text))
                best |= {(at, word): number for word in words if (at, word) not in best}
            title = content_set(_title(page))
            for word, count in uses.items():
                having[word].append((at, _NAMED if word in title else count / (count + _SATURATES)))
    found = {}
    for page, claim in claims.values():
        named = content_set(f"{_title(page)} {page.prose[max(claim.start - _CLAIM, 0) : claim.end + _CLAIM]}")
        pages: defaultdict[int, float] = defaultdict(float)
        chunks: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for word in sorted(named | content_set(page.prose)):
            if 0 < len(users := having.get(word, ())) <= _MOST_PAGES:
                weight = log(len(directory.pages) / len(users)) * (_NAMED if word in named else 1)
                for at, share in users:
                    pages[at] += weight * share
                    chunks[at][best[at, word]] += weight
        if pages:
            its = chunks[max(pages, key=pages.__getitem__)]
            found[page.name] = max(its, key=its.__getitem__)
    return {one.chunk: found[one.page.name] for one in doubts if one.suspicion.replaces and one.page.name in found}
