"""Who may use a dashboard that others can reach. It comes from the environment, and is never stored."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from trustworthy_rag.errors import InputError
from trustworthy_rag.settings import environment

PASSWORD = "TRUSTWORTHY_RAG_PASSWORD"
SHORTEST_PASSWORD = 12
_OIDC = {
    name: f"TRUSTWORTHY_RAG_OIDC_{name.upper()}"
    for name in ("issuer", "client_id", "client_secret", "redirect_uri", "users")
}
_DISCOVERY = "/.well-known/openid-configuration"
_CALLBACK = "/oauth2callback"


@dataclass(frozen=True)
class Password:
    secret: str = field(repr=False)

    def admits(self, typed: str) -> bool:
        return hmac.compare_digest(typed.strip().encode(errors="replace"), self.secret.encode(errors="replace"))


@dataclass(frozen=True)
class Oidc:
    metadata_url: str
    client_id: str
    client_secret: str = field(repr=False)
    redirect_uri: str
    users: frozenset[str]  # addresses, domains as "@example.org", or "*"

    def admits(self, claims: Mapping[str, object]) -> bool:
        """A provider signs in anyone who has an account there, and may let them type any address."""
        if "*" in self.users:
            return True
        # Microsoft's provider sends no such claim. Its issuer is one tenant, whose administrators set the addresses.
        if str(claims.get("email_verified", True)).lower() != "true":
            return False
        name, at, domain = str(claims.get("email") or "").lower().partition("@")
        return bool(name and domain) and not self.users.isdisjoint((f"{name}{at}{domain}", f"{at}{domain}"))


SignIn = Password | Oidc


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@cache
def sign_in() -> SignIn | None:
    """None where the dashboard is for one computer. Read once, so that deleting a .env cannot open a running one."""
    return sign_in_from(environment())


def sign_in_from(given: Mapping[str, str]) -> SignIn | None:
    oidc = {name: given[variable] for name, variable in _OIDC.items() if variable in given}
    if oidc and PASSWORD in given:
        raise InputError(f"Both {PASSWORD} and OIDC are set: keep one way to sign in.")
    if oidc:
        return _oidc(oidc)
    if PASSWORD not in given:
        return None
    if len(given[PASSWORD]) < SHORTEST_PASSWORD:
        raise InputError(f"{PASSWORD} is too short: give it at least {SHORTEST_PASSWORD} characters.")
    return Password(given[PASSWORD])


def _oidc(given: Mapping[str, str]) -> Oidc:
    if missing := [variable for name, variable in _OIDC.items() if name not in given]:
        raise InputError(f"OIDC is set up in part: set {', '.join(missing)} too.")
    for name in ("issuer", "redirect_uri"):
        if not given[name].startswith(("https://", "http://")):
            raise InputError(f"{_OIDC[name]} is not a URL: start it with https://.")
    if not urlsplit(given["redirect_uri"]).path.endswith(_CALLBACK):
        raise InputError(f"{_OIDC['redirect_uri']} has the wrong path: give the dashboard's address and {_CALLBACK}.")
    users = frozenset(given["users"].lower().replace(",", " ").replace(";", " ").split())
    if odd := [user for user in users if user != "*" and user.count("@") != 1]:
        raise InputError(f"{_OIDC['users']} holds {min(odd)}: list addresses, or domains as @example.org.")
    issuer = given["issuer"].removesuffix(_DISCOVERY).rstrip("/")
    return Oidc(issuer + _DISCOVERY, given["client_id"], given["client_secret"], given["redirect_uri"], users)
