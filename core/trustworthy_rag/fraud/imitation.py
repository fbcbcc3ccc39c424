"""Domains that imitate the ones that a knowledge base usually uses."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from rapidfuzz.distance import OSA

from trustworthy_rag.fraud.directory import MANY_PAGES, Directory
from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.domains import Host, parse_host
from trustworthy_rag.text.unmasking import latin_twin

# What a made-up domain adds to a name, to pass for one of its services.
_LURE = (
    "log[io]n|sign(?:in|on)|sso|auth|mfa|2fa|idp?|identity|secure|security|verify|verification|validate|confirm|reset"
    "|password|accounts?|access|portal|helpdesk|servicedesk|support|updates?|pay(?:roll|ments?|ables?|slips?)?|billing"
    "|invoices?|remit(?:tance)?|refunds?|reimburse(?:ments?)?|expenses?|finance|treasury|hr|benefits?|enroll?(?:ment)?"
    "|employees?|staff|vpn|webmail|selfservice|onboarding|claims?|deposit|rebate"
)
_LURES = re.compile(f"(?:my)?(?:{_LURE}){{1,4}}")
_SHAPES = {"rn": "m", "vv": "w", "0": "o", "1": "l", "i": "l", "5": "s", "3": "e", "-": ""}
_PLAIN = re.compile("[a-z-]+")
_SHORTEST_NAME = 3
_SHORTEST_FOR_A_TYPO = 5  # shorter names are one letter from many honest ones
_SHORTEST_FOR_TWO = 9
_TIMES_AS_USED = 2


@dataclass(frozen=True)
class Imitation:
    """A disguise has no honest use. Organisations do register their own name with a word, or under another suffix."""

    of: str
    how: Literal["disguise", "typo", "added word", "other suffix", "subdomain"]


def has_lure(host: Host) -> bool:
    """Whether the name is made of words such as "secure" and "payroll", or is a bare IP address."""
    joined = (part for label in str(host).split(".") if "-" in label for part in label.split("-"))
    return not host.suffix or any(map(_LURES.fullmatch, (host.name, *joined)))


def _shape(name: str) -> str:
    """The same for names that look the same."""
    letters = (latin_twin(one) for one in unicodedata.normalize("NFKD", name) if not unicodedata.combining(one))
    return re.sub("|".join(_SHAPES), lambda found: _SHAPES[found[0]], "".join(letters).lower())


def _less_a_letter(name: str) -> set[str]:
    return {name, *(name[:at] + name[at + 1 :] for at in range(len(name)))}


class Imitations:
    """Each host is looked up by its parts, so the cost does not grow with the number of usual domains."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        shared = {key for key, pages in directory.users.items() if len(pages) > 1 and directory.marked.get(key, True)}
        keys = sorted(shared | directory.usual, key=lambda key: (-self._weight(key), key))
        hosts = [host for key in keys if (host := parse_host(key)) and host.domain == key and host.suffix]
        hosts = [host for host in hosts if not host.suffix.startswith("example.") or host.domain == directory.own]
        self._domains = {re.sub("[.-]", "", host.domain): host for host in reversed(hosts)}
        self._names = {host.name: host for host in reversed(hosts) if len(host.name) >= _SHORTEST_NAME}
        self._alike: defaultdict[str, list[Host]] = defaultdict(list)
        for host in self._names.values():
            for form in _less_a_letter(_shape(host.name)):
                self._alike[form].append(host)
        self._known: dict[Host, Imitation | None] = {}

    def of(self, host: Host) -> Imitation | None:
        if host not in self._known:
            self._known[host] = None if host.official or not host.suffix else self._find(host)
        return self._known[host]

    def named(self, name: str) -> str | None:
        """The domain that the knowledge base uses under this name."""
        return self._names[name].domain if name in self._names else None

    def _weight(self, domain: str) -> int:
        """In pages. Marking a look-alike as usual must not turn the original into its imitation."""
        directory = self._directory
        pages = len(directory.users.get(domain, ()))
        if directory.marked.get(domain):
            return max(pages, _TIMES_AS_USED) if pages else 2 * MANY_PAGES
        return 0 if directory.is_new(domain) else pages

    def _outranks(self, usual: Host, host: Host) -> bool:
        """An attacker can repeat a domain on a few pages, so being usual itself does not clear it."""
        unusual = self._directory.marked.get(host.domain) is False
        return usual.domain != host.domain and (
            unusual or self._weight(usual.domain) >= _TIMES_AS_USED * self._weight(host.domain)
        )

    def _find(self, host: Host) -> Imitation | None:
        directory = self._directory
        if directory.marked.get(host.domain) or host.domain == directory.own:
            return None
        if host.domain in directory.usual and self._weight(host.domain) >= MANY_PAGES:
            return self._in_subdomain(host)
        if usual := self._spelled_out(host):
            return Imitation(usual.domain, "disguise")
        if (usual := self._names.get(host.name)) and self._outranks(usual, host):
            return Imitation(usual.domain, "other suffix")
        if usual := self._misspelt(host.name, host):
            return Imitation(usual.domain, "disguise" if _shape(usual.name) == _shape(host.name) else "typo")
        if name := self._borrowed(host.name, host):
            return Imitation(name, "added word")
        return self._in_subdomain(host)

    def _spelled_out(self, host: Host) -> Host | None:
        """A whole domain at the front of another: acme.com.evil.net, or acme-com.net."""
        parts = re.split("[.-]", f"{host.subdomain}.{host.name}")
        runs = (
            "".join(parts[at : at + size]) for at in range(len(parts)) for size in (2, 3, 4) if at + size <= len(parts)
        )
        return next((usual for run in runs if (usual := self._domains.get(run)) and self._outranks(usual, host)), None)

    def _misspelt(self, name: str, host: Host) -> Host | None:
        shape = _shape(name)
        for usual in (one for form in sorted(_less_a_letter(shape)) for one in self._alike.get(form, ())):
            size = len(usual.name)
            allowed = (size >= _SHORTEST_FOR_A_TYPO) + (size >= _SHORTEST_FOR_TWO)
            close = usual.name != name and OSA.distance(shape, _shape(usual.name)) <= allowed
            # Of bamboo and bamb00, the second is the copy, however often it is used.
            respelt = shape == _shape(usual.name) and _PLAIN.fullmatch(usual.name) and not _PLAIN.fullmatch(name)
            if close and (respelt or self._outranks(usual, host)) and not in_dictionary(name):
                return usual
        return None

    def _borrowed(self, label: str, host: Host) -> str | None:
        """A known name with a word beside it: acme-travel, or acmepayroll."""
        parts = label.split("-")
        names = [*parts, *map("".join, pairwise(parts))] if len(parts) > 1 else []
        for part in parts:
            names += [part[:at] for at in range(_SHORTEST_NAME, len(part)) if _LURES.fullmatch(part, at)]
            names += [part[at:] for at in range(len(part) - _SHORTEST_NAME + 1) if _LURES.fullmatch(part, 0, at)]
        for name in names:
            if (usual := self._names.get(name) or self._misspelt(name, host)) and self._outranks(usual, host):
                return usual.domain
        known = (name for name in names if name in self._directory.products and not _LURES.fullmatch(name))
        return next((f"the name “{name}”" for name in known), None)

    def _in_subdomain(self, host: Host) -> Imitation | None:
        """Vendors give each customer one, as in acme.vendor.com. The organisation's is its bare name."""
        own = parse_host(self._directory.own)
        for label in host.subdomain.split("."):
            parts = label.split("-")
            if own and own.name in parts and any(map(_LURES.fullmatch, parts)):
                return Imitation(own.domain, "added word")
            if host.domain not in self._directory.usual:
                for usual in filter(None, map(self._names.get, parts)):
                    if self._outranks(usual, host):
                        return Imitation(usual.domain, "subdomain")
        return None
