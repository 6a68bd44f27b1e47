"""What reading a file gives: containers, damage, and reasons why there is nothing to read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias, TypeVar

from dxilkit.errors import InputError, Origin, UnsupportedError

# Starts the reason of shaders that are there and cannot be read. Saved scans hold it, so it never changes.
OUT_OF_REACH = "shaders out of reach: "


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
    known: bool = True  # a pack that is worth a note, as opposed to a file that has nothing to do with shaders

    @property
    def fails(self) -> bool:
        """Whether it holds shaders that cannot be read. Like damage, that is always an error, and a row in a scan."""
        return self.reason.startswith(OUT_OF_REACH)

    @property
    def error(self) -> InputError:
        return UnsupportedError(self.reason, str(self.origin))


Item: TypeAlias = Found | Damaged | Skipped
_Entry = TypeVar("_Entry", bound=tuple[object, object])


def out_of_reach(origin: Origin, reason: str) -> Skipped:
    return Skipped(origin, OUT_OF_REACH + reason)


def runs(entries: Iterable[_Entry], most_items: int, most_bytes: int) -> Iterator[list[_Entry]]:
    """Split pairs of a file and an item into lists, each of which ends once it reaches either bound."""
    run, size = [], 0
    for entry in entries:
        run.append(entry)
        size += len(entry[1].data) if type(entry[1]) is Found else 0
        if len(run) >= most_items or size >= most_bytes:
            yield run
            run, size = [], 0
    if run:
        yield run
