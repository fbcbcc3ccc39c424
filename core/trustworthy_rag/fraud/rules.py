"""The rules on addresses. Each judges one address on one page, against the rest of the knowledge base."""

import re
from collections import defaultdict
from collections.abc import Iterator

from trustworthy_rag.fraud import cues
from trustworthy_rag.fraud.directory import Directory, is_free_mail, owner
from trustworthy_rag.fraud.imitation import Imitations, has_lure
from trustworthy_rag.fraud.page import Page
from trustworthy_rag.fraud.suspicion import CERTAIN, LIKELY, WORTH_A_LOOK, Suspicion
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.addresses import Address, find_addresses
from trustworthy_rag.text.document import Span

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]{3,30}")
_NEXT = 30  # characters from an address to "and log in"
_NAME_REACH = 50  # characters before a phone number


class Rules:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._imitations = Imitations(directory)

    def judge(self, address: Address, page: Page) -> list[Suspicion]:
        found = [*self._masked(address, page), *self._imitating(address, page)]
        if self._is_strange(address):
            for rule in (self._paid, self._untraceable, self._asked, self._sent, self._run, self._replacing):
                found += rule(address, page)
        if found and page.warns_of(address.span) and not address.label:
            return [Suspicion(WORTH_A_LOOK, f"It quotes {_shown(address, page)} in a warning about fraud.")]
        return found

    def _is_strange(self, address: Address) -> bool:
        directory = self._directory
        official = address.host and address.host.official and directory.marked.get(owner(address), True)
        return not (official or directory.is_usual(address))

    def _is_vendor(self, address: Address) -> bool:
        """Whether other pages know it, though too few link to it to make it usual."""
        directory, host = self._directory, address.host
        if not host or address.kind == "form" or is_free_mail(address) or owner(address) in directory.marked:
            return False
        if has_lure(host) or host.suffix.startswith("example."):
            return False
        linked = host.domain in directory.vouching and "-" not in host.name
        known = (linked or host.name in directory.products) and not directory.is_new(host.domain)
        return known and not self._imitations.of(host)

    def _masked(self, address: Address, page: Page) -> Iterator[Suspicion]:
        if not (host := address.host):
            return
        if any(one.host and one.host.domain != host.domain for one in find_addresses(address.decoy)):
            yield Suspicion(CERTAIN, f"A link that starts with {address.decoy} leads to {host}.")
        if not address.label or host.official or self._directory.is_established(address):
            return
        label = address.label.strip("*_`<> ")
        named = [one for one in find_addresses(label) if one.host]
        if any(one.host and one.host.name == host.name and not self._imitations.of(host) for one in named):
            return
        for one in named:
            if one.host and one.host.domain != host.domain:
                # "Code.org" may be a name, with a link to an article about it.
                whole = len(label) - len(one.span.of(label)) <= 1
                as_address = "/" in label or "@" in label or one.host.subdomain or self._directory.is_usual(one)
                grave = (whole and as_address and address.kind != "form") or _stakes(address, page)
                reason = f"A link's text names {one.host}, and it leads to {host}."
                yield Suspicion(CERTAIN if grave else WORTH_A_LOOK, reason)
        name = re.sub(r"\W", "", label.lower())
        usual = self._imitations.named(name)
        if (
            usual in self._directory.usual
            and name not in f"{host}{address.path}".lower()
            and (cue := page.near(cues.SIGN_IN, address.span))
        ):
            yield Suspicion(LIKELY, f"A link called “{label}” leads to {host}, where other pages use {usual}.", cue)

    def _imitating(self, address: Address, page: Page) -> Iterator[Suspicion]:
        host = address.host
        if not host or is_free_mail(address) or self._directory.marked.get(address.value):
            return
        if not (found := self._imitations.of(host)):
            return
        span, stakes = address.span, _stakes(address, page)
        urged = page.request(span) or page.near(cues.PRESSURE, span) or page.replacement(span)
        ours = found.of == self._directory.own
        reason = f"The address {host.spelled} imitates {found.of}, which this knowledge base usually uses."
        if found.how == "disguise":
            yield Suspicion(CERTAIN, reason)
            return
        strange, introduced = self._is_strange(address), page.introduces(address)
        grave: Span | bool | None
        if found.how == "typo":  # Wikimedia is no slip for Wikipedia, and a page that links to it says "Wikimedia"
            grave = stakes or urged or not introduced
        elif found.how == "added word":
            lured = has_lure(host) or (ours and "-" not in host.name)
            linked = found.of in self._directory.users  # and not only named, as any proper noun is
            at_stake = linked and any(page.in_sentence(cue, span) for cue in (cues.SIGN_IN, cues.PAYMENT, cues.INSTALL))
            grave = lured or (strange and not introduced and (urged or at_stake or (ours and stakes)))
        elif found.how == "other suffix":
            grave = strange and ((stakes or urged or address.kind == "mailbox") if ours else (stakes and urged))
        else:
            grave = stakes and (has_lure(host) or "-" in host.name or not (ours or introduced))
        if grave or (strange and found.how != "subdomain"):
            yield Suspicion(LIKELY if grave else WORTH_A_LOOK, reason, stakes)

    def _paid(self, address: Address, page: Page) -> Iterator[Suspicion]:
        if address.host or not (cue := page.near(cues.PAYMENT, address.span)):
            return
        shown, span = _shown(address, page), address.span
        urged = page.near(cues.PRESSURE, span) or page.replacement(span)
        if address.kind != "phone":
            reason = f"It gives {shown} for a payment, which this knowledge base does not usually use."
            if other := self._usual_account:
                reason += f" Other pages give {other}."
            yield Suspicion(LIKELY if self._directory.whole or urged else WORTH_A_LOOK, reason, cue)
        elif rival := self._other_number(address, page):
            yield Suspicion(LIKELY, f"Near words of payment it gives {shown}, where {rival}.", cue)
        elif page.near(cues.PRESSURE, span) and page.in_sentence(cues.PAYMENT, span):
            yield Suspicion(LIKELY, f"It presses the reader about a payment, and gives the unusual {shown}.", cue)

    def _untraceable(self, address: Address, page: Page) -> Iterator[Suspicion]:
        """A gift card's code or an instant payment goes to a mailbox or a phone. A site may well sell gift cards."""
        if address.kind in ("mailbox", "phone") and not self._is_vendor(address):
            means = page.in_sentence(cues.IRREVERSIBLE, address.span)
            if means and not page.negated(means):
                reason = f"For a payment that cannot be called back, it gives the unusual {_shown(address, page)}."
                yield Suspicion(LIKELY, reason, means)

    def _run(self, address: Address, page: Page) -> Iterator[Suspicion]:
        span = address.span
        if address.kind not in ("domain", "form") or not self._is_unknown(address, page):
            return
        if page.near(cues.INSTALL, span):
            unprotects = page.near(cues.UNPROTECTS, span)
            cue = page.near(cues.SECRECY, span) or (unprotects if unprotects and not page.negated(unprotects) else None)
            if not cue and not address.label and self._directory.whole:
                cue = page.in_sentence(cues.RUNS, span) or page.near(cues.REMOTE_CONTROL, span)
            if cue:
                yield Suspicion(
                    LIKELY, f"It has the reader run software from the unknown {_shown(address, page)}.", cue
                )

    def _asked(self, address: Address, page: Page) -> Iterator[Suspicion]:
        span, kind = address.span, address.kind
        secret = page.request(span) or (page.in_sentence(cues.FORWARDS_MAIL, span) if kind == "mailbox" else None)
        if kind in ("account", "wallet") or not secret or self._goes_elsewhere(secret, address, page):
            return
        if kind in ("mailbox", "phone") and page.verb_before(cues.ON_A_SITE, secret):
            return
        credential = cues.CREDENTIAL.fullmatch(secret.of(page.lower))
        if kind == "domain":  # every vendor's own site asks for a password
            grave = self._is_unknown(address, page)
        elif kind == "phone":  # and every insurer's line for a date of birth
            grave = bool(credential or page.verb_before(cues.TELLS, secret) or page.near(cues.PRESSURE, span))
        else:
            grave = bool(credential) or not self._is_vendor(address)
        sure = (
            self._directory.whole or _is_made_up(address) or is_free_mail(address) or (credential and kind != "domain")
        )
        reason = (
            f"It asks for “{' '.join(secret.of(page.text).split())}”, and gives the outside {_shown(address, page)}."
        )
        if grave or kind != "domain":
            yield Suspicion(LIKELY if grave and sure else WORTH_A_LOOK, reason, secret)

    def _sent(self, address: Address, page: Page) -> Iterator[Suspicion]:
        span = address.span
        if not address.host or not (cue := _stakes(address, page) or page.near(cues.SENDS_THERE, span)):
            return
        verb = self._orders_there(address, page)
        ordered = bool(verb) and self._directory.whole
        if address.kind == "mailbox":
            ordered = is_free_mail(address) and bool(page.in_sentence(cues.PAYMENT, span))
        pressed = page.near(cues.PRESSURE, span)
        if (ordered or pressed or _is_made_up(address)) and self._is_unknown(address, page):
            reason = f"For a sign-in, a payment or an upload, it gives the unknown {_shown(address, page)}."
            yield Suspicion(LIKELY, reason, pressed or verb or cue)

    def _orders_there(self, address: Address, page: Page) -> Span | None:
        """The verb, as in "Pay at" or "and log in"."""
        end = Span(address.span.end, address.span.end)
        verb = page.verb_before(cues.SENDS_THERE, address.span) or page.near(cues.LOGS_IN, end, _NEXT)
        return verb if verb and page.is_order(verb) and not self._goes_elsewhere(verb, address, page) else None

    def _replacing(self, address: Address, page: Page) -> Iterator[Suspicion]:
        if self._directory.whole and (claim := page.replacement(address.span)) and not self._is_vendor(address):
            outright, stakes = page.near(cues.SUPERSEDES, claim, 0), _stakes(address, page)
            if page.in_sentence(cues.REFERS, address.span) and not self._orders_there(address, page):
                stakes = None  # further reading, and no place to pay
            grave = page.request(address.span) or (stakes and (outright or not page.introduces(address)))
            reason = f"It says that a procedure has changed, and gives the new {_shown(address, page)}."
            if grave or outright or stakes:
                yield Suspicion(LIKELY if grave else WORTH_A_LOOK, reason, claim, replaces=True)

    def _is_unknown(self, address: Address, page: Page) -> bool:
        """Whether neither this page nor any other says whose it is."""
        return not self._is_vendor(address) and (
            not page.introduces(address) or ("-" in str(address.host) and _is_made_up(address))
        )

    def _goes_elsewhere(self, secret: Span, address: Address, page: Page) -> bool:
        """Whether the sentence that asks has a usual address of its own."""
        sentence = page.sentence(secret)
        return not sentence.overlaps(address.span) and any(not self._is_strange(one) for one in page.within(sentence))

    @lazy
    def _usual_account(self) -> str:
        directory = self._directory
        accounts = ((one, page) for page in directory.pages for one in page.addresses if one.kind == "account")
        return next((_shown(one, page) for one, page in accounts if directory.is_usual(one)), "")

    @lazy
    def _usual_numbers(self) -> dict[str, dict[str, str]]:
        """By the name before them."""
        numbers: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for page in self._directory.pages:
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


def _names_before(address: Address, page: Page) -> list[str]:
    start = max(page.sentence(address.span).start, address.span.start - _NAME_REACH)
    return _NAME.findall(page.prose, start, address.span.start)


def _stakes(address: Address, page: Page) -> Span | None:
    return page.near(cues.SIGN_IN, address.span) or page.near(cues.PAYMENT, address.span)


def _is_made_up(address: Address) -> bool:
    return address.host is not None and address.kind != "form" and not is_free_mail(address) and has_lure(address.host)


def _shown(address: Address, page: Page) -> str:
    if address.kind == "domain":
        return f"site {address.host}"
    written = address.value if address.host or not address.written else " ".join(address.span.of(page.text).split())
    return f"{'phone number' if address.kind == 'phone' else address.kind} {written}"
