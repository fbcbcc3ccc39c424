"""Frozen results to the JSON that the workspace stores, and back.

The dataclasses' field names are thus part of the stored format: a new field needs a default, and a renamed one a
migration.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def dump(value: object) -> str:
    return dump_bytes(value).decode()


def dump_bytes(value: object, without: Mapping[str, Any] | None = None) -> bytes:
    return _adapter(type(value)).dump_json(value, exclude=without)


def fields(value: object) -> dict[str, Any]:
    """As plain data, which `build` takes."""
    plain: dict[str, Any] = _adapter(type(value)).dump_python(value, mode="json")
    return plain


def load(kind: type[T], body: str | bytes) -> T:
    value: T = _adapter(kind).validate_json(body)
    return value


def build(kind: type[T], fields: Mapping[str, object]) -> T:
    value: T = _adapter(kind).validate_python(fields)
    return value
