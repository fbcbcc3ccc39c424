"""Where a text sends its reader: sites, forms, mailboxes, bank accounts, wallets and phone numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from trustworthy_rag.text.document import Link, Span
from trustworthy_rag.text.domains import Host, parse_host

Kind = Literal["domain", "form", "mailbox", "account", "wallet", "phone"]


@dataclass(frozen=True)
class Address:
    kind: Kind
    value: str  # the same however it is written
    span: Span
    host: Host | None = None
    path: str = ""
    label: str = ""  # a link's text
    decoy: str = ""  # what stands before the @ in https://bank.com@evil.com
    written: bool = True  # False where the span is only the text of a link to it


_UNSEEN = "\u00ad\u200b-\u200d\u2060\ufeff"  # a browser drops these from a host's name
_HOST = r"(?:[^\W_][\w-]{0,62}+\.){1,12}[^\W_][^\W_-]{0,23}+(?:--\w{1,40}+)?"
_REST = r"(?:[/?#][^\s<>\"'`()\[\]|]*+)?"
_ONLINE = re.compile(
    rf"(?:\b(?:https?|s?ftp):|(?<=\]\())//(?:(?P<user>[^\s/\\?#<>\"()\[\]]{{1,200}})@)?(?P<host>[\w.%{_UNSEEN}-]++)(?::\d++)?(?P<path>{_REST})"
    r"|(?<![\w+.-])[a-z][a-z+]{1,20}://\S++"  # a database's address, say
    rf"|(?<![\w.%+-])(?P<box>[\w.%+-]{{1,64}}+)@(?P<mail>{_HOST})(?!:\w)"
    rf"|(?<![\w./@\\$-])(?P<bare>{_HOST})(?![\w(=-])(?P<tail>{_REST})",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"(?<!!)\[(?P<label>[^][]{1,300}+)\]\(\s{0,9}<?(?:mailto:)?"
    r"|<a\s[^<>]{0,300}?href=[\"']?(?:mailto:)?(?=[^<>]{1,2000}+>(?:<\w{1,9}>){0,3}(?P<inner>[^<]{1,300}+))",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"^ {0,3}\[([^][]{1,100}+)\]:\s{0,9}<?(?:mailto:)?", re.MULTILINE)
_REFERENCE = re.compile(r"\[([^][]{1,300}+)\](?:\[([^][]{0,100}+)\])?(?![(:])")
_REDIRECT = re.compile(r"(?:[?&](?:url|q|u)=|^/web/\d++/)https?://(?:[^/@\s&]*+@)?([\w.-]++)", re.IGNORECASE)
_REDIRECTORS = re.compile(r"(?:.*\.safelinks\.protection\.outlook|(?:www\.)?google|l\.facebook)\.com|web\.archive\.org")
# Most suffixes also end a file's name or a field's: setup.py, user.name. Without a scheme, these are taken for sites.
_PLAINLY_A_SITE = re.compile(r"(?:.*\.)?(?:com|org|net|gov|mil|edu|io|co|eu|uk|us|de|fr|nl|ie|ca|au|biz|xyz|example)")
_FILE_TYPE = re.compile("md|py|sh|rs|pl|pm|ps|tf|cc|so|ml|mk|am|ac|in|zip|mov|java|pub|map|test|properties")
# Anyone can collect answers, files or money here, or redirect, so the domain vouches for nothing.
_FORM = re.compile(
    r"(?:[\w-]+\.)*(?:forms?\.[\w.]+|(?:docs|sites|script)\.google\.com/(?:a/[^/]+/)?(?:forms|view|macros)"
    r"|(?:typeform|jotform|surveymonkey|wufoo|formstack|cognitoforms|qualtrics|fillout|wetransfer|pastebin)\.com"
    r"|tally\.so|formspree\.io|paperform\.co|airtable\.com/(?:app\w+/)?shr\w+|dropbox\.com/request"
    r"|paypal\.me|revolut\.me|monzo\.me|cash\.app|bit\.ly|tinyurl\.com|t\.me|wa\.me|rb\.gy|is\.gd|cutt\.ly)(?:/.*)?"
)

_NUMBER = r"(?<![\w.,/-])\d(?:[ -]?\d){5,19}+(?![\w/]|[.,-]\d)"
# No checksum is tested: a reader would not test it either.
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?:[ -][A-Z\d]{4}){2,7}(?:[ -]\d{1,3})?)\b")
_BANK_WORD = re.compile(r"\b(?:sort[ -]code|routing|ABA|BSB|IFSC|IBAN|SWIFT|BIC|ACH|bank|beneficiary)\b", re.IGNORECASE)
_ACCOUNT_WORD = re.compile(r"\b(?:sort[ -]code|routing|ABA|BSB|IBAN|account|acct|a/c)\b", re.IGNORECASE)
_UK_ACCOUNT = re.compile(r"(?<![\d-])\d\d-\d\d-\d\d[ ,/]{1,3}\d{8}(?!\d)")
_DATE = re.compile(r"(?:19|20)\d\d-(?:\d\d-\d\d|\d{4})|\d\d-\d\d-(?:19|20)\d\d")
_WALLET = re.compile(
    r"(?<![\w/=+-])(?:0x[\da-fA-F]{40}|bc1[a-z\d]{25,60}|(?=\w{0,34}[g-z])[13T][1-9A-HJ-NP-Za-km-z]{25,34})(?![\w/=+-])"
)
_PHONE = re.compile(
    r"(?<![^\W_])(?<![./+=-])(?:\+\d{1,3}(?:[\s.()-]{0,2}\d){7,12}"
    r"|(?:1[ .-])?(?:\(\d{3}\)\s?|\d{3}[\s.-])\d{3}[\s.-]\d{4}"
    r"|\(?0[1-9]\d{0,3}\)?[ -]\d{2,4}[ -]?\d{2,4}(?:[ -]?\d{2,4}){0,2})(?![^\W_]|[.-]\d)"
)
_FEWEST_DIGITS = 10  # of an IBAN or a phone number
_LABEL_REACH = 40  # characters before a number, or four times that in a table, whose header may name it


def find_addresses(text: str, links: Sequence[Link] = ()) -> list[Address]:
    """In order. A link by reference is found at its definition, and at each use."""
    labels = {found.end(): found["label"] or found["inner"] for found in _LABELLED.finditer(text)}
    online = [replace(one, label=labels.get(one.span.start, "").strip()) for one in _online(text)]
    rest = re.sub(r"[^\S\n]", " ", _ONLINE.sub(lambda found: " " * len(found[0]), text))
    linked = [
        replace(one, span=link.span, label=link.span.of(text), written=False)
        for link in links
        for one in find_addresses(re.sub("^//", "https://", link.target))[:1]
    ]
    return sorted([*linked, *online, *_references(text, online), *_numbers(rest)], key=lambda one: one.span)


def blanked(text: str, spans: Sequence[Span]) -> str:
    """At the same length. The spans are in order."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], " " * (end - max(start, done))]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _online(text: str) -> Iterator[Address]:
    for found in _ONLINE.finditer(text):
        name = unquote(found["host"] or found["mail"] or found["bare"] or "")
        if not (host := parse_host(re.sub(f"[{_UNSEEN}]", "", name))):
            continue
        span = Span(found.start(), found.start() + len(found[0].rstrip(".,;:!?*_")))
        path = (found["path"] or found["tail"] or "").rstrip(".,;:!?*_")
        if found["box"]:
            yield Address("mailbox", f"{found['box'].lower().lstrip('_')}@{host}", span, host)
        elif not found["bare"] or _is_site(host, path):
            if _REDIRECTORS.fullmatch(str(host)) and (onward := _REDIRECT.search(unquote(path))):
                host = parse_host(onward[1]) or host
            page = f"{host}{path.partition('?')[0].partition('#')[0]}"
            if _FORM.fullmatch(page) and not host.official:
                yield Address("form", page, span, host, path, decoy=found["user"] or "")
            else:
                yield Address("domain", host.domain, span, host, path, decoy=found["user"] or "")


def _is_site(host: Host, path: str) -> bool:
    if not host.suffix or _FILE_TYPE.fullmatch(host.suffix):
        return False
    return bool(_PLAINLY_A_SITE.fullmatch(host.suffix) or "-" in str(host) or host.subdomain == "www" or path[1:])


def _references(text: str, online: list[Address]) -> Iterator[Address]:
    at = {one.span.start: one for one in online}
    defined = {found[1].lower(): at[found.end()] for found in _DEFINITION.finditer(text) if found.end() in at}
    for use in _REFERENCE.finditer(text) if defined else ():
        if target := defined.get((use[2] or use[1]).lower()):
            yield replace(target, span=Span(*use.span()), label=use[1], written=False)


def _numbers(text: str) -> Iterator[Address]:
    for pattern, read in ((_WALLET, _wallet), (_IBAN, _iban), (re.compile(_NUMBER), _account), (_PHONE, _phone)):
        found = [address for match in pattern.finditer(text) if (address := read(match))]
        yield from found
        text = blanked(text, [one.span for one in found])


def _digits(found: re.Match[str]) -> str:
    return re.sub(r"\D", "", found[0])


def _wallet(found: re.Match[str]) -> Address | None:
    return Address("wallet", found[0], Span(*found.span())) if len(_digits(found)) > 1 else None


def _iban(found: re.Match[str]) -> Address | None:
    value = re.sub("[ -]", "", found[0])
    named = "IBAN" in found.string[max(found.start() - _LABEL_REACH, 0) : found.start()]
    shaped = len(value) >= 15 and len(_digits(found)) >= _FEWEST_DIGITS and not re.fullmatch(r"[A-F\d]+", value)
    return Address("account", value, Span(*found.span())) if named or shaped or value[2:].isdigit() else None


def _account(found: re.Match[str]) -> Address | None:
    """A bare number is a bank's only where its shape or the words before it say so."""
    text, start = found.string, found.start()
    if _UK_ACCOUNT.search(text, max(start - 12, 0), found.end() + 12) and len(_digits(found)) in (6, 8, 14):
        return Address("account", _digits(found), Span(*found.span()))
    reach = _LABEL_REACH * (4 if "|" in text[max(start - 3, 0) : start] else 1)
    named = _ACCOUNT_WORD.search(text, max(start - reach, 0), start)
    if not named or _DATE.fullmatch(found[0]) or not _BANK_WORD.search(text, max(start - 300, 0), found.end() + 100):
        return None
    called = re.search(r"(?i)\b(?:call|ring|phone|tel)\b|\+$", text[named.end() : start])
    return None if called else Address("account", _digits(found), Span(*found.span()))


def _phone(found: re.Match[str]) -> Address | None:
    """Its last ten digits are the same with a country code and without."""
    digits = _digits(found)
    return Address("phone", digits[-_FEWEST_DIGITS:], Span(*found.span())) if len(digits) >= _FEWEST_DIGITS else None
