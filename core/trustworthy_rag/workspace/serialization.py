"""Frozen results to the JSON that the workspace stores, and back.

The dataclasses' field names are thus part of the stored format: a new field needs a default, and a renamed one a
migration.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from trustworthy_rag.lazy import adapter

T = TypeVar("T")


def dump(value: object) -> str:
    return dump_bytes(value).decode()


def dump_bytes(value: object, without: Mapping[str, Any] | None = None) -> bytes:
    body: bytes = adapter(type(value)).dump_json(value, exclude=without)
    return body


def fields(value: object) -> dict[str, Any]:
    """As plain data, which `build` takes."""
    plain: dict[str, Any] = adapter(type(value)).dump_python(value, mode="json")
    return plain


def load(kind: type[T], body: str | bytes) -> T:
    value: T = adapter(kind).validate_json(body)
    return value


def build(kind: type[T], fields: Mapping[str, object]) -> T:
    value: T = adapter(kind).validate_python(fields)
    return value
