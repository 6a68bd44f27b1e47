"""What reading a file gives: containers, damage, and reasons why there is nothing to read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias, TypeVar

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
_Entry = TypeVar("_Entry", bound=tuple[object, object])


def runs(entries: Iterable[_Entry], most_items: int, most_bytes: int) -> Iterator[list[_Entry]]:
    """Pairs of a file and an item, in lists that are worth a task and small enough to hold."""
    run, size = [], 0
    for entry in entries:
        run.append(entry)
        size += len(entry[1].data) if type(entry[1]) is Found else 0
        if len(run) >= most_items or size >= most_bytes:
            yield run
            run, size = [], 0
    if run:
        yield run
