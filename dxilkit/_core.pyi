from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeAlias

from numpy.typing import NDArray

from dxilkit.ir.metadata import Node
from dxilkit.ir.module import Module
from dxilkit.ir.printer.bodies import BodyTexts
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import TextLimit

_Buffer: TypeAlias = bytes | bytearray | memoryview | NDArray[Any]

class Setup:
    """What native code is told. Names come with their bits, and operations as the rows of `data.operations`."""

    priced: Mapping[int, Any]  # operations, by the `price` of a charge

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

class Words:
    """A few short strings of bytes, all sought in one pass."""

    def __init__(self, words: Iterable[bytes]) -> None: ...
    def occur_in(self, data: _Buffer) -> bool: ...

def find_magic(data: _Buffer, start: int, end: int) -> int:
    """The first offset in [start, end - 4] that holds `DXBC`, or -1. Runs at memory speed, without the GIL."""

def find_containers(setup: Setup, data: _Buffer, start: int) -> list[tuple[int, int]]:
    """The starts and ends of sound containers of version 1.0, up to the first `DXBC` that is none or holds another."""

def control_flow(successors: list[list[int]], root: int, backwards: bool) -> tuple[list[list[int]], list[int]]:
    """Each node's predecessors, one for each edge, and its immediate dominator in the graph or in its reverse.

    The root's dominator is the root, and that of a node which it does not reach is -1.
    """

def instruction_records(
    instructions: list[Any], numbers: dict[Any, int], first_value: int, no_type: Any, forms: dict[str, Any], locate: Any
) -> tuple[list[int], list[int]]:
    """A draft's instructions and their locations as unabbreviated records, end to end, and where each record starts."""

def pack_bits(values: array[int], widths: _Buffer) -> bytes:
    """Each uint64 in its width of up to 8 bits, or as a VBR6 for 0, lowest bit first and padded to 32 bits."""

def compute_digest(container: _Buffer, for_debug: bool = False) -> bytes:
    """The checksum that signs a container."""

# For the printer. A module's `tables` must be what the decoder made, and rows and bodies must be its own.
def select_records(records: NDArray[Any], first: int, count: int, block: int, code: int) -> list[int]: ...
def unpack_metadata(module: Module, rows: Sequence[int], limits: ModuleType) -> tuple[Any, ...]: ...
def metadata_items(module: Module) -> list[str | int | list[int] | Node]:
    """By row: a string, the row of a wrapped value, or the rows of a node's operands with NONE for null.

    Distinct nodes and debug nodes are given as views instead.
    """

def spell_types(
    module: Module, texts: list[str], kinds: dict[int, str], name_struct: Callable[[int, str], str], budget: TextLimit
) -> bool:
    """Fill `texts` by row. `name_struct(row, fields)` spells an identified struct. False if a part had no text yet."""

def used_structs(loaded: Loaded, roots: list[tuple[int, list[int], int]]) -> list[int]:
    """A root is a global's row or NONE, the values or ~metadata that it leads to, and its body or NONE."""

def name_locals(module: Module, body: int, block_symbols: dict[int, int], texts: ValueTexts) -> list[str]:
    """Give a body's arguments and results their `names` or `slots`, and return its blocks' labels."""

def name_plain_constants(
    module: Module, names: list[str], types: list[str], spell_number: Callable[[int, str], str]
) -> list[int]:
    """Fill `names` for numbers and undefs, and return the rows of the other constants."""

def list_functions(module: Module) -> list[tuple[Any, ...]]:
    """The fields of a `Listed` for each function."""

def body_text(printer: BodyTexts, body: int, shuffles: dict[int, list[int]]) -> str:
    """The lines between a body's braces. `shuffles` has, by block, where each of its uses goes."""

def token_lines(code: bytes, printer: object) -> list[str]: ...
