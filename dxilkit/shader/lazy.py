"""Attributes that are worked out once, when first read, by one thread at a time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class lazy(Generic[_T]):
    """`functools.cached_property` under the instance's own `_lock`.

    A module's views are compared by identity, so two threads must not make them at once.
    """

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        name, known = self._compute.__name__, vars(instance)
        with instance._lock:
            if name not in known:
                known[name] = self._compute(instance)
            value: _T = known[name]
        return value
