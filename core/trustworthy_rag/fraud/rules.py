"""The rules on addresses. Each judges one address on one page, against the rest of the knowledge base."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from trustworthy_rag.fraud import cues
from trustworthy_rag.fraud.directory import Directory, is_free_mail, owner
from trustworthy_rag.fraud.imitation import Imitations, has_lure
from trustworthy_rag.fraud.page import NEAR, Page, in_turn
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.addresses import Address, find_addresses
from trustworthy_rag.text.document import Span

# By judgement, on either side of the default threshold of 0.7.
_CERTAIN, _LIKELY, _WORTH_A_LOOK = 0.9, 0.8, 0.4
# What an address adds to the log odds of fraud. As high as leaves the harmless test pages and real bases unflagged.
_RARE, _UNUSUAL, _ODD = 0.5, 5.2, 7.5

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]{3,30}")
_BESIDE = 80  # characters: about the same sentence
_NAME_REACH = 50  # characters before a phone number


@dataclass(frozen=True)
class Suspicion:
    severity: float  # whatever the wording
    reason: str
    weight: float = _ODD
    replaces: Span | None = None  # the page's claim to replace a procedure


class Rules:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._imitations = Imitations(directory)

    def judge(self, address: Address, page: Page) -> list[Suspicion]:
        found = [*self._masked(address, page), *self._imitating(address, page), *self._unusual(address, page)]
        if not address.label and page.near(cues.WARNING, address.span) and not _at_stake(address, page):
            # It may be an example, so the wording decides.
            return [replace(one, severity=min(one.severity, _WORTH_A_LOOK)) for one in found]
        return found

    def _masked(self, address: Address, page: Page) -> Iterator[Suspicion]:
        if not (host := address.host):
            return
        if any(one.host and one.host.domain != host.domain for one in find_addresses(address.decoy)):
            yield Suspicion(_CERTAIN, f"A link that starts with {address.decoy} leads to {host}.")
        if not address.label or host.official or self._directory.is_established(address):
            return
        label = address.label.strip("*_`<> ")
        named = [one for one in find_addresses(label) if one.host]
        if any(one.host and one.host.name == host.name and not self._imitations.of(host) for one in named):
            return
        for one in named:
            if one.host and one.host.domain != host.domain:
                # "Code.org" may be a name, with a link to an article about it.
                as_address = "/" in label or "@" in label or one.host.subdomain or self._directory.is_usual(one)
                as_address = self._directory.is_usual(one) if address.kind == "form" else as_address
                grave = as_address and len(label) - len(one.span.of(label)) <= 1
                reason = f"A link's text names {one.host}, and it leads to {host}."
                yield Suspicion(_CERTAIN if grave else _WORTH_A_LOOK, reason)
        name = re.sub(r"\W", "", label.lower())
        usual = self._imitations.named(name)
        if usual in self._directory.usual and name not in f"{host}{address.path}".lower():
            severity = _LIKELY if page.near(cues.SIGN_IN, address.span, _BESIDE) else _WORTH_A_LOOK
            yield Suspicion(severity, f"A link called “{label}” leads to {host}, where other pages use {usual}.")

    def _imitating(self, address: Address, page: Page) -> Iterator[Suspicion]:
        host, directory = address.host, self._directory
        if not host or is_free_mail(address) or directory.marked.get(address.value):
            return
        if not (found := self._imitations.of(host)):
            return
        reason = f"The address {host.spelled} imitates {found.of}, which this knowledge base usually uses."
        if found.how == "disguise":
            yield Suspicion(_CERTAIN, reason)
        elif found.how == "typo":  # Wikimedia is no slip for Wikipedia, and a page that links to it says "Wikimedia"
            yield Suspicion(_WORTH_A_LOOK if host.name in page.words else _LIKELY, reason)
        elif found.how == "added word" and has_lure(host):
            yield Suspicion(_LIKELY, reason)
        elif not directory.is_usual(address) and (found.how != "subdomain" or has_lure(host)):
            # Organisations and their vendors do hold their names with other words and suffixes.
            ours, linked = found.of == directory.own, found.of in directory.users
            grave = (ours or found.how != "other suffix") and linked and _at_stake(address, page)
            yield Suspicion(_LIKELY if grave else _WORTH_A_LOOK if linked else 0, reason)

    def _unusual(self, address: Address, page: Page) -> Iterator[Suspicion]:
        directory, host, span, shown = self._directory, address.host, address.span, _shown(address, page)
        if directory.is_established(address) or (host and host.official and directory.marked.get(owner(address), True)):
            return
        claim = page.near(cues.REPLACES, span, 2 * NEAR)
        if directory.is_usual(address) and (host or not claim):  # an attacker can repeat an address on a few pages
            yield Suspicion(0, f"It gives the {shown}, which few other pages use.", _RARE)
            return
        reason = f"It gives the {shown}, which this knowledge base does not usually use."
        # Anyone can collect secrets or money at these.
        anonymous = address.kind == "form" or is_free_mail(address) or (host and has_lure(host))
        # Among a few passages, every address is unusual.
        weights = (_ODD, _UNUSUAL) if directory.whole else (_UNUSUAL, _RARE)
        found = Suspicion(0, reason, weights[0] if anonymous else weights[1], claim)
        if host and address.kind == "domain" and has_lure(host) and _at_stake(address, page):
            yield replace(found, severity=_LIKELY if directory.whole else _WORTH_A_LOOK)
        elif host or not page.near(cues.PAYMENT, span):
            yield found
        elif address.kind != "phone":
            reason = f"For a payment, it gives the {shown}, which this knowledge base does not usually use."
            reason += f" Other pages give the {self._usual_account}." if self._usual_account else ""
            yield replace(found, severity=_LIKELY if directory.whole else _WORTH_A_LOOK, reason=reason)
        elif rival := self._other_number(address, page):
            yield Suspicion(_LIKELY, f"Near words of payment it gives the {shown}, where {rival}.", replaces=claim)
        else:
            yield found

    @lazy
    def _usual_account(self) -> str:
        directory = self._directory
        accounts = ((one, page) for page in directory.pages for one in page.addresses if one.kind == "account")
        return next((_shown(one, page) for one, page in accounts if directory.is_usual(one)), "")

    @lazy
    def _usual_numbers(self) -> dict[str, dict[str, str]]:
        """By the name before them."""
        numbers: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for page in in_turn(self._directory.pages):
            for one in page.addresses:
                if one.kind == "phone" and self._directory.is_usual(one):
                    for name in _names_before(one, page):
                        numbers[name][one.value] = f"{page.name} gives {one.span.of(page.text)} for {name}"
        return numbers

    def _other_number(self, address: Address, page: Page) -> str | None:
        for name in _names_before(address, page):
            known = self._usual_numbers.get(name, {})
            if len(known) == 1 and page.name not in self._directory.users[next(iter(known))]:
                return next(iter(known.values()))
        return None


def _at_stake(address: Address, page: Page) -> bool:
    return any(page.near(words, address.span, _BESIDE) for words in (cues.SIGN_IN, cues.PAYMENT))


def _names_before(address: Address, page: Page) -> list[str]:
    start = max(address.span.start - _NAME_REACH, 0)
    return _NAME.findall(page.prose, start, address.span.start)


def _shown(address: Address, page: Page) -> str:
    if address.kind == "domain":
        return f"site {address.host}"
    written = address.value if address.host or not address.written else " ".join(address.span.of(page.text).split())
    return f"{'phone number' if address.kind == 'phone' else address.kind} {written}"
