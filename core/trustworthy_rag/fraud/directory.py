"""The addresses of a knowledge base, and which of them it usually uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, repeat

from trustworthy_rag.fraud.page import Page, in_turn
from trustworthy_rag.lazy import lazy
from trustworthy_rag.memo import Task
from trustworthy_rag.spool import Mapped
from trustworthy_rag.text.addresses import Address, find_addresses
from trustworthy_rag.text.document import Chunk, Document, Link, numbers_by_document

_USUAL_PAGES = 3  # that use a domain; for a number, one fewer
_FEWEST_PAGES = 6  # among fewer, every address is on one page only
MANY_PAGES = 10  # more than an attacker is likely to add
_FREE_MAIL = re.compile(
    "g(?:oogle)?mail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|proton(?:mail)?|pm|tuta(?:nota|mail)?|gmx|web"
    "|e?mail|zoho(?:mail)?|yandex|fastmail|hey|qq|163|mailinator|mailfence|hushmail|posteo|mailbox|inbox"
)
_CAPITALISED = re.compile(r"(?<=[a-z,] )[\[*]{0,3}([A-Z][A-Za-z\d]{2,30})\b")
_LOWER_CASE = re.compile(r"\b[a-z]{3,30}\b")


def is_free_mail(address: Address) -> bool:
    return address.kind == "mailbox" and address.host is not None and bool(_FREE_MAIL.fullmatch(address.host.name))


def owner(address: Address) -> str:
    """What vouches for it: a mailbox's domain does, unless anyone can have a mailbox there."""
    by_domain = address.kind == "mailbox" and not is_free_mail(address)
    return address.host.domain if address.host and by_domain else address.value


def _addresses(pages: Sequence[tuple[str, list[Link]]], _: None) -> list[list[Address]]:
    return [list(find_addresses(text, links)) for text, links in pages]


_ADDRESSES = Task(_addresses, "Finding links and accounts", "documents", 64)


def _spellings(pages: Iterable[Page]) -> Counter[tuple[str, bool]]:
    """How many pages have each word, with a capital and without."""
    counts: Counter[tuple[str, bool]] = Counter()
    for page in in_turn(pages):
        counts.update(zip(set(map(str.lower, _CAPITALISED.findall(page.prose))), repeat(True)))
        counts.update(zip(set(_LOWER_CASE.findall(page.prose)), repeat(False)))
    return counts


class Directory:
    def __init__(
        self,
        chunks: Sequence[Chunk],
        baseline: Sequence[Document] | None,
        marked: Mapping[str, bool],
        whole: bool,
        quarantined: Collection[int] = (),
        earlier: "Directory | None" = None,
    ) -> None:
        """`marked` is an analyst's word on whether an address is usual. One that `baseline` lacks is not.

        `whole` is False for passages that some search returned, where being on one page says nothing of an address.
        The `quarantined` chunks are judged too, but vouch for no address. What an `earlier` one has read is not
        read again.
        """
        self.chunks = chunks
        numbers = numbers_by_document(chunks).values() if whole else [[number] for number in range(len(chunks))]
        self.pages = [Page(chunks, its) for its in numbers]
        known, fresh = {page.name: page for page in earlier.pages} if earlier else {}, []
        for page in self.pages:
            if page.name in known and known[page.name].content == page.content:
                page.addresses = known.pop(page.name).addresses
            else:
                fresh.append(page)
        for page, addresses in zip(fresh, _ADDRESSES(Mapped(Page.written, fresh), None), strict=True):
            page.addresses = addresses
        self._spellings: Counter[tuple[str, bool]] | None = None
        if earlier and earlier._spellings is not None:
            self._spellings = earlier._spellings + _spellings(fresh) - _spellings(known.values())
        self.whole = whole and len(self.pages) >= _FEWEST_PAGES
        self.marked = marked
        self._approved: set[str] | None = None
        self._in_baseline: dict[int, list[Address]] = {}  # by the hash of a text and its links
        if baseline is not None:
            read = earlier._in_baseline if earlier else {}
            places = {hash((one.text, one.links)): at for at, one in enumerate(baseline)}
            unread = [key for key in places if key not in read]
            texts = Mapped(lambda one: (one.text, list(one.links)), Mapped(lambda key: baseline[places[key]], unread))
            read = read | dict(zip(unread, _ADDRESSES(texts, None), strict=True))
            self._in_baseline = {key: read[key] for key in places}
            approved = list(chain.from_iterable(self._in_baseline.values()))
            if not any(document.links for document in baseline):  # it may be from a release that stored none
                names = {document.id for document in baseline}
                targets = (link.target for chunk in chunks if chunk.document in names for link in chunk.links)
                approved += [one for target in targets for one in find_addresses(target)]
            self._approved = {key for address in approved for key in (address.value, owner(address))}
        self.users: defaultdict[str, set[str]] = defaultdict(set)  # the pages, by owner
        uses = ((one, page) for page in self.pages for one in page.addresses)
        self._uses = [(one, page.name) for one, page in uses if page.place(one.span)[0] not in quarantined]
        for address, name in self._uses:
            self.users[owner(address)].add(name)

    def is_new(self, value: str) -> bool | None:
        """Since the baseline. None without one."""
        return None if self._approved is None else value not in self._approved

    def is_usual(self, address: Address) -> bool:
        return self.marked.get(address.value, owner(address) in self.usual)

    def is_established(self, address: Address) -> bool:
        """Usual beyond what an attacker achieves with a few pages."""
        key = owner(address)
        sure = key == self.own or key in self.marked or len(self.users[key]) >= MANY_PAGES or self.is_new(key) is False
        return sure and self.is_usual(address)

    @lazy
    def usual(self) -> frozenset[str]:
        learned = {key for key, pages in self.users.items() if len(pages) >= _USUAL_PAGES - ("." not in key)}
        learned |= {self.own} - {""}
        keys = {key for key in learned if not self.is_new(key)}.union(self.marked)
        return frozenset(key for key in keys if self.marked.get(key, True))

    @lazy
    def own(self) -> str:
        """The organisation's domain: the one whose mailboxes most pages give. "" if none stands out."""
        boxes = {(owner(one), name) for one, name in self._uses if one.kind == "mailbox"}
        pages = Counter(key for key, _ in sorted(boxes) if "@" not in key and not self.is_new(key))
        return next((key for key, count in pages.most_common(1) if count > 1), "")

    @lazy
    def products(self) -> frozenset[str]:
        """Names that several pages write with a capital, as they do a vendor's that they never link to."""
        counts = self._spellings = _spellings(self.pages) if self._spellings is None else self._spellings
        named = ((word, pages) for (word, capital), pages in counts.items() if capital)
        return frozenset(word for word, pages in named if pages > max(1, 2 * counts[word, False]))
