"""Attributes that are worked out once, when first read, by one thread at a time."""

from typing import Any, TypeVar

from dxilkit.ir.cached import cached

_T = TypeVar("_T")


class lazy(cached[_T]):
    """Works under the instance's `_lock`: a module's views are compared by identity, so each must be made only once."""

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        if instance is None:
            return super().__get__(instance, owner)
        with instance._lock:
            known: dict[str, _T] = vars(instance)  # another thread may have got here first
            return known[self._name] if self._name in known else super().__get__(instance, owner)
