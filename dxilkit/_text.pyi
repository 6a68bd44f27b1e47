"""A module's `tables` must be what the decoder made. Rows and bodies that are passed in must be its own."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from dxilkit.ir.metadata import Node
from dxilkit.ir.module import Module
from dxilkit.ir.printer.bodies import BodyTexts
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import TextLimit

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
