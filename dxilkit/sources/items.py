"""What reading a file gives: containers, damage, and reasons why there is nothing to read."""

from typing import NamedTuple, TypeAlias

from dxilkit.errors import InputError, Origin, UnsupportedError


class Found(NamedTuple):
    """A container whose header and part table are whole, bare bitcode, or a `-Fre` reflection blob."""

    origin: Origin
    data: bytes


class Damaged(NamedTuple):
    """A file or member that is broken, unreadable or past a limit."""

    origin: Origin
    error: InputError


class Skipped(NamedTuple):
    """A sound file or member that gave no container. `reason` holds no name or count, so notes can be grouped by it."""

    origin: Origin
    reason: str
    known: bool = True  # a pack whose shaders are out of reach, as opposed to a file that has nothing to do with them

    @property
    def error(self) -> InputError:
        return UnsupportedError(self.reason, str(self.origin))


Item: TypeAlias = Found | Damaged | Skipped
