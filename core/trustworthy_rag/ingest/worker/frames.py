"""Messages over a pipe: a kind, a length, and that many bytes."""

import dataclasses
import json
import struct
from enum import IntEnum
from typing import IO, Any

from trustworthy_rag.text.decoding import well_formed

_HEAD = struct.Struct("!BQ")


class Kind(IntEnum):
    DATA = 0  # all that the worker is sent; its own first message says that it has started
    WANTS_STYLESHEET = 1
    PROGRESS = 2
    REFUSAL = 3
    RESULT = 4


def write(pipe: IO[bytes], kind: Kind, *bodies: bytes) -> None:
    for body in bodies:
        pipe.write(_HEAD.pack(kind, len(body)))
        pipe.write(body)
    pipe.flush()


def read(pipe: IO[bytes], longest: int) -> tuple[Kind, bytes]:
    """Raises EOFError once the other side has gone, and ValueError for what is no message."""
    if len(head := pipe.read(_HEAD.size)) < _HEAD.size:
        raise EOFError
    kind, size = _HEAD.unpack(head)
    if size > longest:
        raise ValueError("The message is too long.")
    if len(body := pipe.read(size)) < size:
        raise EOFError
    return Kind(kind), body


def as_json(value: object) -> bytes:
    """Without pydantic, whose import would double the time that a worker takes to start."""
    return well_formed(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_fields)).encode()


def _fields(value: Any) -> dict[str, object]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
