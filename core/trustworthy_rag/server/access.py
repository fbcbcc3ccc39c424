"""Who may call the service."""

import re
from dataclasses import dataclass

from fastapi import HTTPException, Request

from trustworthy_rag.errors import InputError
from trustworthy_rag.services.sharing import Password, is_loopback
from trustworthy_rag.settings import environment

TOKEN = "TRUSTWORTHY_RAG_TOKEN"
_SHORTEST_TOKEN = 16
_PROBES = ("/healthz", "/readyz")  # an orchestrator sends no token, and they tell nothing


@dataclass(frozen=True)
class Access:
    loopback: bool
    token: Password | None

    @classmethod
    def on(cls, host: str) -> "Access":
        """For a service that listens there."""
        token = environment().get(TOKEN)
        if token is None and not is_loopback(host):
            raise InputError(f"--host {host} would let anyone on the network in: set {TOKEN}, and start it again.")
        if token is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
            raise InputError(f"{TOKEN} cannot be used: give it at least {_SHORTEST_TOKEN} ASCII characters, no spaces.")
        return cls(is_loopback(host), None if token is None else Password(token))

    def needs_token(self, path: str) -> bool:
        return self.token is not None and path not in _PROBES

    def admit(self, request: Request) -> None:
        # Any web page can make its visitor's browser call loopback: directly, or under a name that it points there.
        if self.loopback and not is_loopback(re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]")):
            raise HTTPException(403, "The Host header does not name this computer: use 127.0.0.1 or localhost.")
        if self.loopback and "origin" in request.headers:
            raise HTTPException(403, "The request has an Origin header, as a web page's does: call from a server.")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_known = self.token is not None and scheme.lower() == "bearer" and self.token.admits(given)
        if self.needs_token(request.scope["path"]) and not is_known:
            message = "The token is missing or wrong: send the header Authorization: Bearer TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
