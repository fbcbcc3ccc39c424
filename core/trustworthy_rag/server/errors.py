"""What went wrong, as a status and a sentence. Neither the reply nor the log quotes a request's text."""

import logging
import re
import sqlite3
import traceback
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from trustworthy_rag.errors import InputError, TrustworthyRagError
from trustworthy_rag.server.replies import JsonReply
from trustworthy_rag.services.serving import UnknownBase

logger = logging.getLogger(__name__)

_FIELD_NAME = re.compile(r"[\w-]{1,30}", re.ASCII)
_MOST_FAULTS = 3


async def error_reply(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JsonReply({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return JsonReply({"detail": " ".join(map(_fault, error.errors()[:_MOST_FAULTS]))}, 422)
    if isinstance(error, UnknownBase):
        return JsonReply({"detail": str(error)}, 404)
    if isinstance(error, TrustworthyRagError):
        # A workspace that cannot be used is an InputError too, but not the caller's.
        is_callers = isinstance(error, InputError) and not isinstance(error.__cause__, sqlite3.Error | OSError)
        return JsonReply({"detail": str(error)}, 422 if is_callers else 503)
    what = f"An unexpected {type(error).__name__}"
    logger.error("%s:\n%s", what, "".join(traceback.format_tb(error.__traceback__)))  # its message may hold text
    return JsonReply({"detail": f"{what} stopped the check: the service's log shows where."}, 500)


def _fault(error: Mapping[str, Any]) -> str:
    _, *path = error["loc"]
    if not path:
        return "The body is not a JSON object with this route's fields: /openapi.json lists them."
    if error["type"] == "extra_forbidden":
        field = f"The field {path[0]}" if _FIELD_NAME.fullmatch(path[0]) else "A field"
        return f"{field} is not one of this route's: /openapi.json lists them."
    where = path[0] + "".join(f"[{one}]" for one in path[1:] if isinstance(one, int))
    if error["type"] == "missing":
        return f"The field {where} is missing."
    return f"The field {where} cannot be used: {error['msg'].removeprefix('Value error, ')}."
