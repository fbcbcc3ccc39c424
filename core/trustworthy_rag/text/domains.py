"""Host names, by the public suffix list that ships with tldextract. Nothing is looked up."""

import ipaddress
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract

# RFC 2606. They belong to nobody, so each name under them is a site of its own.
_RESERVED = ("example", "test", "invalid", "example.com", "example.net", "example.org")
_OFFICIAL = re.compile(
    r"(?:^|\.)(?:gov|mil|edu|int|(?:gov|gouv|govt|mil|edu)\.[a-z]{2}|(?:ac|nhs|police)\.uk|europa\.eu|gc\.ca|bund\.de)$"
)
_LONGEST = 253


@dataclass(frozen=True)
class Host:
    """In mail.acme.co.uk, the subdomain is mail, the name acme and the suffix co.uk. An IP address has only a name."""

    subdomain: str
    name: str
    suffix: str

    @property
    def domain(self) -> str:
        """What one owner registers."""
        return ".".join(filter(None, (self.name, self.suffix)))

    @property
    def official(self) -> bool:
        """Whether only a public body or a university can register it."""
        return bool(_OFFICIAL.search(self.domain))

    @property
    def spelled(self) -> str:
        """With its punycode, if it has letters that may look like others."""
        labels = (one if one.isascii() else f"xn--{one.encode('punycode').decode()}" for one in str(self).split("."))
        return str(self) if str(self).isascii() else f"{self} ({'.'.join(labels)})"

    def __str__(self) -> str:
        return ".".join(filter(None, (self.subdomain, self.domain)))


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True, extra_suffixes=_RESERVED)


@lru_cache(maxsize=50_000)
def parse_host(written: str) -> Host | None:
    """None for what is not on the internet, such as localhost, 10.0.0.1 or db.internal."""
    name = unicodedata.normalize("NFKC", written).lower().strip(".")
    if re.fullmatch(r"[0-9]{8,10}", name) and int(name) < 2**32:  # a browser reads it as an IP address
        name = str(ipaddress.ip_address(int(name)))
    if len(name) > _LONGEST or "." not in name:
        return None
    with suppress(ValueError):
        return Host("", name, "") if ipaddress.ip_address(name).is_global else None
    found = _suffixes()(name := ".".join(map(_from_punycode, name.split("."))))
    if found.suffix and not found.domain:  # github.io is a suffix, and a site too
        first, _, rest = name.partition(".")
        return Host("", first, rest)
    return Host(found.subdomain, found.domain, found.suffix) if found.suffix else None


def _from_punycode(label: str) -> str:
    with suppress(UnicodeError):
        if label.startswith("xn--") and (decoded := label[4:].encode("ascii").decode("punycode")).isprintable():
            return decoded or label
    return label
