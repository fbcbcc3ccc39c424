"""Things made at their first use."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class lazy(Generic[T]):
    """Python 3.11's cached_property holds one lock for all instances: an audit would stall every question."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def shared(make: Callable[P, T]) -> Callable[P, T]:
    """One object for the whole process. As functools.cache, but threads that call at once share it too.

    `make` must be quick.
    """
    cached: Callable[..., T] = cache(make)
    lock = threading.Lock()

    @wraps(make)
    def one(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return cached(*args, **kwargs)

    return one


def _adapter(kind: Any) -> Any:
    """Pydantic's reader and writer of a type."""
    from pydantic import TypeAdapter  # slow to import, and the file reader's process needs none of it

    return TypeAdapter(kind)


adapter: Callable[[Any], Any] = cache(_adapter)
