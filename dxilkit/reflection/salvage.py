"""Reading optional parts, so that a damaged one costs only what it would have told."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from dxilkit.errors import InputError, Origin

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Salvage:
    """Collects one shader's warnings, each once."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self.warnings: dict[str, None] = {}  # in the order that they were met

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    def attempt(self, read: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T | None:
        """What `read` gives, or None and a warning."""
        try:
            return read(*args, **kwargs)
        except InputError as error:
            self.warn(error.detail if error.path == str(self._origin) else str(error))
            return None
