"""Posting to a chat's webhook. Its URL is a secret, so no message and no traceback repeats it."""

import json
import os
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.reports.notification import notification

_VARIABLE = "TRUSTWORTHY_RAG_NOTIFY_URL"  # not read from .env: a checkout must not choose where its audit is sent
_TIMEOUT_SECONDS = 20


class _NoRedirects(HTTPRedirectHandler):
    """A redirect turns the POST into a GET, whose success would pass for a delivery."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    def __init__(self, url: str) -> None:
        """With "", the environment's."""
        self._url = url.strip() or os.environ.get(_VARIABLE, "").strip()
        if not self._url:
            raise InputError(f"--notify has no URL: give one, or set {_VARIABLE}.")
        try:
            parts = urlsplit(self._url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            usable = False
        if not (usable and all("!" <= character <= "~" for character in self._url)):
            raise InputError(
                "The webhook's URL cannot be used: copy it again. It starts with https:// or http://, and has no "
                "space and no user name. Give paths before --notify."
            )

    def notify(self, review: Review) -> None:
        request = Request(self._url, json.dumps(notification(review)).encode(), {"Content-Type": "application/json"})
        try:
            build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(
                f"The notification was not delivered: the webhook {_fault(error)}. The audit was not stored, so its "
                "findings stay new. Check the URL, and audit again."
            ) from None


def _fault(error: object) -> str:
    """Never the server's own words, which may echo the URL."""
    if isinstance(error, HTTPError):
        error.close()
        return f"answered with status {error.code}"
    if isinstance(error, URLError):
        return _fault(error.reason)
    if isinstance(error, TimeoutError):
        return f"did not answer in {_TIMEOUT_SECONDS} s"
    return f"could not be reached ({type(error).__name__})"
