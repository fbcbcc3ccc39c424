"""A database URL, as hosts and other drivers write it, in the terms of libpq. What it asks for is never weakened."""

import os
import re
import ssl
from collections.abc import Collection
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from trustworthy_rag.errors import InputError

_CONNECT_SECONDS = 10
_HOST = re.compile(r"(?:\[[^\]]*\]|[^:]*)(?::[1-9]\d{0,4})?")
_SECRET = re.compile(r"password|pwd|secret|token|api_?key|scram_\w+_key", re.IGNORECASE)
_PROTECTS = re.compile(r"ssl|tls|cert|auth|crypt|gss|krb|verif|trust|secur|binding|require", re.IGNORECASE)
_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")  # the weakest first
# How JDBC, Prisma, SQLAlchemy and node-postgres say what libpq calls otherwise.
_NAMES = {
    "database": "dbname",
    "channelbinding": "channel_binding",
    "applicationname": "application_name",
    "connecttimeout": "connect_timeout",
    "schema": "search_path",
    "currentschema": "search_path",
}
_OTHER_MODES = {
    **dict.fromkeys(("true", "1", "on", "required", "no-verify", "accept_invalid_certs"), "require"),
    **dict.fromkeys(("false", "0", "off"), "disable"),
    "strict": "verify-full",
}


def without_password(url: str) -> tuple[str, str | None]:
    """The URL, which may then be stored and shown, and its password, which may not."""
    try:
        parts = urlsplit(url.strip().removeprefix("jdbc:"))
        hosts = parts.netloc.rpartition("@")[2]
        usable = parts.scheme.partition("+")[0] in ("postgres", "postgresql")
        usable &= all(map(_HOST.fullmatch, hosts.split(",")))
    except ValueError:
        usable = False
    # A bare "@", "/", "?" or "#" in a password would put the rest of it into another part of the URL.
    if not usable or url.count("@") > 1 or ("@" in url and "@" not in parts.netloc) or parts.fragment:
        raise InputError(
            "A database URL reads postgresql://USER@HOST:PORT/DATABASE: give its password apart, or percent-encode it."
        )
    options = dict(parse_qsl(parts.query))
    password = options.pop("password", None) or (unquote(parts.password) if parts.password else None)
    for name in filter(_SECRET.search, options):
        raise InputError(f"A database URL is stored, so it cannot hold {name}: leave it out, or use a service file.")
    query = f"?{urlencode(options)}" if options else ""
    return f"postgresql://{f'{parts.username}@' if parts.username else ''}{hosts}{parts.path}{query}", password


def parameters(url: str, known: Collection[str]) -> tuple[str, dict[str, str], dict[str, str]]:
    """The bare URL, the parameters that libpq knows, and the rest: settings of the server, or of another driver."""
    bare, _, query = url.partition("?")
    given, modes = {}, []
    for name, value in parse_qsl(query):
        if name.lower() in ("sslmode", "ssl", "sslaccept"):
            modes.append(_mode(name, value))
        else:
            given[_NAMES.get(name.lower(), name)] = value
    ours = {name: value for name, value in given.items() if name in known}
    others = {name: value for name, value in given.items() if name not in known}
    for name in filter(_PROTECTS.search, others):
        raise InputError(
            f"The URL's {name} may ask for security that would not be applied: use libpq's parameters, such as sslmode."
        )
    if modes:
        ours["sslmode"] = max(modes, key=_MODES.index)
    if "PGCONNECT_TIMEOUT" not in os.environ:
        ours.setdefault("connect_timeout", str(_CONNECT_SECONDS))
    return bare, ours | _system_roots(ours), others


def _mode(name: str, value: str) -> str:
    mode = _OTHER_MODES.get(value.lower(), value.lower().replace("_", "-"))
    if mode not in _MODES:
        raise InputError(f"The URL's {name} cannot be {value}: set sslmode to one of {', '.join(_MODES)}.")
    return mode


def _system_roots(given: dict[str, str]) -> dict[str, str]:
    """The OpenSSL in psycopg's wheel does not know where this system keeps its certificate authorities."""
    import certifi

    mode, roots = (given.get(name) or os.environ.get(f"PG{name.upper()}") for name in ("sslmode", "sslrootcert"))
    own = Path(os.environ["APPDATA"], "postgresql") if os.name == "nt" else Path.home() / ".postgresql"
    pinned = roots or "service" in given or "PGSERVICE" in os.environ or (own / "root.crt").exists()
    if roots != "system" and (pinned or mode != "verify-full"):
        return {}
    # Anyone can get a certificate from these, so the host's name must be checked too.
    return {"sslmode": "verify-full", "sslrootcert": ssl.get_default_verify_paths().cafile or certifi.where()}
