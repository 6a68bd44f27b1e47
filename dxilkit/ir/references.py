"""Which fields of a record refer to something, for all that reads or writes records.

A layout has a letter for each field: `t` a type, `v` a value, `m` metadata, and `.` a plain number. A capital is
the number plus one, where 0 means none.
"""

from functools import lru_cache

from dxilkit.data.debug_info import node_layouts
from dxilkit.ir.codes import BlockId, ConstantCode, MetadataCode, ModuleCode

LOCATION = 35  # the record in a function that gives an instruction's place in the source

# By block and code: the first fields, and a pattern that repeats for all the rest.
_LAYOUTS = {
    (BlockId.MODULE, ModuleCode.GLOBALVAR): ("t.V", "."),
    (BlockId.MODULE, ModuleCode.FUNCTION): ("t.........V..VV", "."),
    (BlockId.MODULE, ModuleCode.ALIAS): ("tv", "."),
    (BlockId.FUNCTION, LOCATION): ("..MM", "."),
    (BlockId.CONSTANTS, ConstantCode.AGGREGATE): ("", "v"),
    (BlockId.CONSTANTS, ConstantCode.BINOP): (".vv", "."),
    (BlockId.CONSTANTS, ConstantCode.CAST): (".tv", "."),
    (BlockId.CONSTANTS, ConstantCode.SELECT): ("vvv", "."),
    (BlockId.CONSTANTS, ConstantCode.SHUFFLEVEC): ("vvv", "."),
    (BlockId.CONSTANTS, ConstantCode.SHUFVEC_EX): ("tvvv", "."),
    (BlockId.CONSTANTS, ConstantCode.CMP): ("tvv", "."),
    (BlockId.METADATA, MetadataCode.VALUE): ("tv", "."),
    (BlockId.METADATA, MetadataCode.NODE): ("", "M"),
    (BlockId.METADATA, MetadataCode.DISTINCT_NODE): ("", "M"),
    (BlockId.METADATA, MetadataCode.LOCATION): ("...mM", "."),
}


@lru_cache(maxsize=256)
def references(block: int, code: int, count: int) -> str:
    """The layout of a record that has `count` fields."""
    first, rest = _LAYOUTS.get((block, code)) or _derived(block, code, count)
    return (first + rest * count)[:count]


def _derived(block: int, code: int, count: int) -> tuple[str, str]:
    match block, code:
        case BlockId.CONSTANTS, ConstantCode.GEP | ConstantCode.INBOUNDS_GEP:
            return "t" * (count % 2), "tv"
        case BlockId.CONSTANTS, ConstantCode.EXTRACTELT:
            return "tvtv" if count == 4 else "tvv", "."
        case BlockId.CONSTANTS, ConstantCode.INSERTELT:
            return "vvtv" if count == 4 else "vvv", "."
        case BlockId.METADATA, _ if debug := node_layouts().get(code):
            letters = ("M" if mark in ("^", "$") else "." for mark in debug.marks.values())
            return "." + "".join(letters), "M" if debug.rest == "operands" else "."
    return "", "."
