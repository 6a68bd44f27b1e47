"""The tables of debug information: what each kind of node holds, and DWARF's names as far as LLVM 3.7 knows them."""

from functools import cache
from typing import NamedTuple

from dxilkit.data.operations import read_table


class NodeLayout(NamedTuple):
    """One kind of debug node. Its fields are unsigned unless marked: ^ metadata, $ string, - signed, ~ rotated sign."""

    kind: str
    marks: dict[str, str]  # of each field of the record after `distinct`, in order
    rest: str  # the field that takes all the rest of the record, which the table marks with *
    operands: list[str]  # in LLVM's order
    printed: list[str]  # in order; a field that is zero, null or empty is left out unless it ends with !


@cache
def node_layouts() -> dict[int, NodeLayout]:
    """The layout of each kind of debug node, by the code of its record."""
    layouts = {}
    for code, kind, record, operands, printed in read_table("debug_nodes")[1:]:
        fixed, _, rest = record.partition("*")
        marks = {field.lstrip("^$-~"): "" if field[0].isalpha() else field[0] for field in fixed.split()}
        layouts[int(code)] = NodeLayout(kind, marks, rest, operands.split(), printed.split())
    return layouts


@cache
def dwarf_names() -> dict[tuple[str, int], str]:
    """DWARF's name for each number, by a debug node's field and that number."""
    return {(field, int(number, 16)): name for field, number, name in read_table("dwarf")[1:]}
