"""Every failure that bad input can cause, the place that it names, and the warnings of damaged optional parts."""

from collections.abc import Callable
from typing import NamedTuple, ParamSpec, TypeVar

from dxilkit.text import printable

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Origin(NamedTuple):
    """Where some bytes came from: a file, a member if it is a pack, and their offset in that (unpacked) stream."""

    path: str = "<bytes>"
    member: str | None = None
    offset: int = 0

    def __str__(self) -> str:
        return self.path if self.member is None else f"{self.path}[{self.member}]"

    def error(self, reason: str, part: str | None = None, at: int = 0) -> "FormatError":
        """The error for a fault `at` bytes into these bytes."""
        return FormatError(reason, str(self), part, self.offset + at)


class Error(Exception):
    """The base of every error that dxilkit raises. Its text is one line."""


class UsageError(Error):
    """The request is wrong or cannot be met: a bad option, an unknown name, a missing extra."""


class InputError(Error):
    """An input cannot be used. `offset` counts bytes from the start of the file, or of the unpacked member."""

    def __init__(self, reason: str, path: str, part: str | None = None, offset: int | None = None) -> None:
        # Pickle rebuilds an exception from its args, and cluster scans cross processes.
        super().__init__(reason, path, part, offset)
        self.reason, self.path, self.part, self.offset = reason, path, part, offset

    @property
    def detail(self) -> str:
        """The message without the file's name."""
        place = [f"{self.part} part"] if self.part else []
        place += [] if self.offset is None else [f"offset {self.offset:#x}"]
        return f"{', '.join(place)}: {self.reason}" if place else self.reason

    def __str__(self) -> str:
        return printable(f"{self.path}: {self.detail}")


class FormatError(InputError):
    """The input breaks its format."""


class LimitError(FormatError):
    """The input is past one of the limits in `dxilkit.limits`."""


class UnsupportedError(InputError):
    """The input may be sound, but is not what this request can read: SPIR-V, Oodle, or DXBC where DXIL is needed."""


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
