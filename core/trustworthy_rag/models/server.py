"""An OpenAI-compatible server, with each way it can fail put into plain words."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Thread
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.lazy import lazy

if TYPE_CHECKING:
    from openai import OpenAI

T = TypeVar("T")

_LONGEST_QUOTE = 300  # characters of a server's own words
_POLL_SECONDS = 0.5
_WHERE_KEYS_GO = "type it on the Settings page, or set LLM_API_KEY with LLM_BASE_URL (EMBEDDING_ for embeddings)"


def checked_url(url: str) -> str:
    """The URL without its last slash. One that could carry a key is refused, since URLs are shown and saved."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.strip().isprintable():
        raise InputError("A server URL starts with http:// or https://, such as http://localhost:11434/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError("A server URL cannot hold a user name, a password or a query: give the key separately.")
    return url.strip().rstrip("/")


@dataclass(frozen=True)
class Server:
    url: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 60.0

    @lazy
    def client(self) -> "OpenAI":
        from openai import Omit, OpenAI

        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"The key for {self.url} holds a character that no key has: copy it again.")
        # Left to itself, the client sends the OPENAI_* credentials of the environment to any URL.
        custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        unsent = dict.fromkeys(filter(None, ("OpenAI-Organization", "OpenAI-Project", *custom)), Omit())
        headers = {name: omit for name, omit in unsent.items() if name.lower() != "authorization"}
        bearer = dict.fromkeys({"Authorization", *(unsent.keys() - headers.keys())}, f"Bearer {self.key or 'none'}")
        return OpenAI(
            base_url=self.url,
            api_key=self.key or "none",
            timeout=self.timeout,
            max_retries=1,
            default_headers=headers | bearer,  # type: ignore[arg-type]
        )

    def model_names(self) -> list[str]:
        with self.faults():
            return sorted(str(model.id) for model in self.send(lambda client: client.models.list()).data)

    def send(self, request: Callable[["OpenAI"], T]) -> T:
        """The request runs on its own thread, so that a cancel need not wait for a slow server."""
        client, reply = self.client, Future[T]()

        def run() -> None:
            try:
                reply.set_result(request(client))
            except Exception as error:
                reply.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([reply], _POLL_SECONDS).done:
            progress.repeat()
        return reply.result()

    @contextmanager
    def faults(self) -> Iterator[None]:
        """Wrap a request and the reading of its reply. The client's error is dropped, as it may quote the key."""
        import openai

        try:
            yield
        except openai.APITimeoutError:
            raise self.fault(f"did not answer within {self.timeout:g} s: try again, or raise the timeout") from None
        except openai.APIConnectionError:
            raise self.fault("cannot be reached: check that it is running and that the URL is right") from None
        except openai.APIStatusError as error:
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            if error.status_code in (401, 403) and not self.key:
                missing = f"answered HTTP {error.status_code}, and the API key is missing: {_WHERE_KEYS_GO}"
                # A 401 would only call our placeholder a wrong key.
                raise self.fault(missing, said if error.status_code == 403 else None) from None
            raise self.fault(_status_advice(error.status_code), said) from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise self.fault("sent a reply that is not in the OpenAI format: check that the URL ends in /v1") from None

    def fault(self, what: str, said: object = None) -> ModelError:
        quote = self.quote(str(said or ""))
        return ModelError(f"The server at {self.url} {what}" + (f" (it said: {quote})." if quote else "."))

    def quote(self, said: str) -> str:
        """Its own words on one short line, without the key."""
        quote = " ".join(said.split())
        if self.key:
            quote = quote.replace(self.key, "[key]")
        return quote[:_LONGEST_QUOTE] + "…" * (len(quote) > _LONGEST_QUOTE)


def _status_advice(status: int) -> str:
    if status in (401, 403):
        return f"refused the key with HTTP {status}: check the API key for this server"
    if status == 404:
        return "answered HTTP 404: check the model's name, and that the URL ends in /v1"
    if status == 413:
        return "refused the request as too large, with HTTP 413: raise its size limit, or choose another model"
    if status == 429:
        return "answered HTTP 429: wait a little, or check the account's quota"
    if status >= 500:
        return f"failed with HTTP {status}: try again, or read its log"
    return f"refused the request with HTTP {status}: check the model's name and K"
