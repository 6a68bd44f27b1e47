from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Buffer: TypeAlias = bytes | bytearray | memoryview | NDArray[Any]
# The reason, the part, the offset in the input, and whether a limit was passed.
_Fault: TypeAlias = tuple[str, str | None, int, bool]
# Pairs of an opcode and the position of a counter that it feeds.
_Feeds: TypeAlias = list[tuple[int, int]]

class Setup:
    """What the decoder is told: limits by name, and what each table's opcodes feed."""

    def __init__(self, limits: Mapping[str, int], llvm: _Feeds, dxil: _Feeds, sm4: _Feeds) -> None: ...

def tally(setup: Setup, buffers: Sequence[Any], rows: _Buffer) -> dict[int, _Fault]: ...
def tally_spans(setup: Setup, arena: _Buffer, starts: _Buffer, sizes: _Buffer, rows: _Buffer) -> dict[int, _Fault]: ...
def profile(setup: Setup, data: _Buffer, row: _Buffer) -> tuple[_Fault | None, dict[str, dict[int, int]], bytes]: ...
def decode(
    setup: Setup, bitcode: _Buffer, bodies: bool
) -> tuple[_Fault | None, tuple[bytes, ...], tuple[int, int, int]]: ...
def unpack_metadata(
    tables: Any, rows: Sequence[int], other: Callable[[int], object], most_depth: int, most_items: int
) -> tuple[Any, ...]:
    """These rows of `tables.metadata` as nested tuples of int, str and None; `other(row)` gives anything else.

    `tables` must be what `decode` made. Raises LookupError(cause, record), where the cause is "depth", "items", or
    "operand" for a number past the module's metadata.
    """

def read_files(paths: Sequence[str], arena: _Buffer, largest: int, starts: _Buffer, sizes: _Buffer) -> int: ...
def find_magic(data: _Buffer, start: int, end: int) -> int:
    """The first offset in [start, end - 4] that holds `DXBC`, or -1. Runs at memory speed, without the GIL."""

def find_containers(setup: Setup, data: _Buffer, start: int) -> list[tuple[int, int]]:
    """The starts and ends of sound containers of version 1.0, up to the first `DXBC` that is none or holds another."""

def md5_blocks(blocks: _Buffer) -> bytes:
    """MD5's state after these 64-byte blocks, with no padding added."""

def fnv1_64(data: _Buffer, seed: int) -> int: ...
