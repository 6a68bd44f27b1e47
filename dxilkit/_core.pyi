from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Buffer: TypeAlias = bytes | bytearray | memoryview | NDArray[Any]

class Setup:
    """What native code is told. Names come with their bits, and operations as the rows of `data.operations`."""

    def __init__(
        self,
        limits: Mapping[str, int],
        tables: Mapping[str, Collection[Any]],
        counters: Sequence[str],
        usage: dict[str, int],
        flags: dict[str, int],
        stages: Sequence[str],
        profiles: Mapping[str, str],
        system_values: list[str],
    ) -> None: ...
    def __bytes__(self) -> bytes: ...

def analyse(
    setup: Setup, buffers: Iterable[Any], wanted: Mapping[str, bool]
) -> tuple[dict[str, NDArray[Any]], list[tuple[Any, ...]]]: ...
def read_files(paths: Sequence[str], arena: _Buffer, largest: int, starts: _Buffer, sizes: _Buffer) -> int: ...
def find_magic(data: _Buffer, start: int, end: int) -> int:
    """The first offset in [start, end - 4] that holds `DXBC`, or -1. Runs at memory speed, without the GIL."""

def find_containers(setup: Setup, data: _Buffer, start: int) -> list[tuple[int, int]]:
    """The starts and ends of sound containers of version 1.0, up to the first `DXBC` that is none or holds another."""

def control_flow(successors: list[list[int]], root: int, backwards: bool) -> tuple[list[list[int]], list[int]]:
    """Each node's predecessors, one for each edge, and its immediate dominator in the graph or in its reverse.

    The root's dominator is the root, and that of a node which it does not reach is -1.
    """

def pack_bits(values: array[int], widths: _Buffer) -> bytes:
    """Each uint64 in its width of up to 8 bits, or as a VBR6 for 0, lowest bit first and padded to 32 bits."""

def compute_digest(container: _Buffer, for_debug: bool = False) -> bytes:
    """The checksum that signs a container."""
