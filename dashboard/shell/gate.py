"""The one check of a shared dashboard's access, which every request and every message from a browser passes through.

Streamlit runs callbacks, fragments and deferred downloads without the router, and serves a download to anyone who has
its link. So the check is ASGI middleware, in front of Streamlit.
"""

import math
import secrets
import time
from dataclasses import dataclass

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

COOKIE = "trustworthy_rag_pass"
PASS_SECONDS = 12 * 3600
_CONNECTION = "x-trustworthy-rag-connection"  # set here, over any that the browser sent
_PROTOCOLS = "sec-websocket-protocol"  # Streamlit's name, its XSRF token, and the session to resume
_RELOAD = ForwardMsg(auth_redirect=AuthRedirect(url="")).SerializeToString()


@dataclass
class Pass:
    """One sign-in, which the tabs of a browser share."""

    token: str
    name: str
    ends: float

    @property
    def valid(self) -> bool:
        return time.time() < self.ends

    def end(self) -> None:
        self.ends = -math.inf


# In memory, so a restart signs everyone out.
_passes: dict[str, Pass] = {}  # by token
_logins: dict[str, Pass] = {}
_connections: dict[str, Pass | None] = {}  # the open WebSockets


def prefix() -> str:
    """The path that the dashboard lies under, ending in "/"."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/") + "/"


def held() -> Pass | None:
    """The valid pass of the tab whose script is running."""
    found = _connections.get(st.context.headers.get(_CONNECTION, ""))
    return found if found and found.valid else None


def admit(name: str, login: str = "") -> None:
    """Gives this tab a pass. A provider's `login` gets only one, so that its cookie is worthless after a sign-out."""
    token = secrets.token_urlsafe(32)
    given = _logins.setdefault(login or token, Pass(token, name, time.time() + PASS_SECONDS))
    if given.valid and (connection := st.context.headers.get(_CONNECTION)) in _connections:
        _passes[given.token] = _connections[connection] = given


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        shown = _passes.get(HTTPConnection(scope).cookies.get(COOKIE, ""))
        serve = self._socket if scope["type"] == "websocket" else self._request
        return await serve(shown if shown and shown.valid else None, scope, receive, send)

    async def _request(self, shown: Pass | None, scope: Scope, receive: Receive, send: Send) -> None:
        """Without a pass, a browser gets only what it needs to draw the sign-in: no download, and no upload."""

        async def uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["cache-control"] = "no-store"
            await send(message)

        if scope["method"] in ("GET", "HEAD") and not scope["path"].startswith(f"{prefix()}media/"):
            await self._app(scope, receive, send)
        else:
            await (self._app if shown else PlainTextResponse("Sign in first.", 403))(scope, receive, uncached)

    async def _socket(self, shown: Pass | None, scope: Scope, receive: Receive, send: Send) -> None:
        """Once its pass has ended, nothing more from a tab reaches its session, where the callbacks are."""

        async def checked() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and (found := _connections[connection]) and not found.valid:
                await send({"type": "websocket.send", "bytes": _RELOAD})
                await send({"type": "websocket.close"})
                return {"type": "websocket.disconnect", "code": 1000}
            return message

        headers = MutableHeaders(scope=scope)
        connection = headers[_CONNECTION] = secrets.token_urlsafe()
        if not shown and _PROTOCOLS in headers:  # or the tab would reconnect to that session
            headers[_PROTOCOLS] = ",".join(headers[_PROTOCOLS].split(",")[:2])
        _connections[connection] = shown
        try:
            await self._app(scope, checked, send)
        finally:
            del _connections[connection]
