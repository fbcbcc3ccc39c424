"""Reading a body as JSON, within limits, so that whatever is accepted can be sent back with the same meaning."""

import json
import math
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from trustworthy_rag.ingest.limits import MAX_NESTING, MEGABYTE

LARGEST_BODY = 4 * MEGABYTE  # the longest texts that are checked fit, even with every character escaped
_TOO_LARGE = f"The body is over the limit of {LARGEST_BODY // MEGABYTE} MB: send less at a time."
_TOO_DEEP = f"Values are nested more than {MAX_NESTING} deep: flatten them."


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise HTTPException(415, "The body is not marked as JSON: send Content-Type: application/json.")
            if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return await handle(_JsonRequest(request.scope, request.receive))

        return strictly


class _JsonRequest(Request):
    async def stream(self) -> AsyncGenerator[bytes, None]:
        """A chunked body does not announce its size."""
        size = 0
        async for part in super().stream():
            if (size := size + len(part)) > LARGEST_BODY:
                raise HTTPException(413, _TOO_LARGE)
            yield part

    async def json(self) -> Any:
        return await run_in_threadpool(_parsed, await self.body())


def _parsed(body: bytes) -> Any:
    try:
        text = body.decode("utf-8-sig")
        value = json.loads(text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"The body is not UTF-8, at byte {error.start}: send uncompressed UTF-8.") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise HTTPException(400, f"The body is not valid JSON ({cause}): mend it there.") from None
    except ValueError:
        raise HTTPException(400, "A number has too many digits: put it in quotes.") from None
    except RecursionError:
        raise HTTPException(400, _TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if not (nested := [one for one in level if isinstance(one, list | dict)]):
            return value
        level = [inner for one in nested for inner in (one.values() if isinstance(one, dict) else one)]
    raise HTTPException(400, _TOO_DEEP)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a repeated key, one value would be checked while the caller might use the other."""
    if len(fields := dict(pairs)) < len(pairs):
        raise HTTPException(400, "An object repeats a key: give each once.")
    return fields


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise HTTPException(400, "A number is NaN, infinite or too large for a double: send null or a string.")
    return value
