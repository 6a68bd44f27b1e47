"""Which fields of a record refer to something, so that loading and writing agree.

A layout has a letter for each field: `t` a type, `v` a value, `m` metadata, and `.` a plain number. A capital is
the number plus one, where 0 means none. Fields past a layout's end are plain numbers.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, cycle, repeat

from dxilkit.ir import debug_layouts
from dxilkit.ir.codes import ConstantCode, MetadataCode, ModuleCode

LOCATION = "..MM"
_GLOBALS = {ModuleCode.GLOBALVAR: "t.V", ModuleCode.FUNCTION: "t.........V..VV", ModuleCode.ALIAS: "tv"}
_CONSTANTS = {
    ConstantCode.BINOP: ".vv",
    ConstantCode.CAST: ".tv",
    ConstantCode.SELECT: "vvv",
    ConstantCode.SHUFFLEVEC: "vvv",
    ConstantCode.SHUFVEC_EX: "tvvv",
    ConstantCode.CMP: "tvv",
}


def global_layout(code: int) -> Iterator[str]:
    return padded(_GLOBALS[code])


def constant_layout(code: int, count: int) -> Iterator[str]:
    match code:
        case ConstantCode.AGGREGATE:
            return repeat("v")
        case ConstantCode.GEP | ConstantCode.INBOUNDS_GEP:
            return chain("t" * (count % 2), cycle("tv"))
        case ConstantCode.EXTRACTELT:
            return padded("tvtv" if count == 4 else "tvv")
        case ConstantCode.INSERTELT:
            return padded("vvtv" if count == 4 else "vvv")
    return padded(_CONSTANTS.get(code, ""))


def metadata_layout(code: int) -> Iterator[str]:
    first, rest = _metadata_layout(code)
    return chain(first, repeat(rest))


def padded(layout: str) -> Iterator[str]:
    return chain(layout, repeat("."))


@cache
def _metadata_layout(code: int) -> tuple[str, str]:
    """The letters of the first fields, and the letter of all the rest."""
    match code:
        case MetadataCode.NODE | MetadataCode.DISTINCT_NODE:
            return "", "M"
        case MetadataCode.VALUE:
            return "tv", "."
        case MetadataCode.LOCATION:
            return "...mM", "."
    debug = debug_layouts.layout(code)
    fields = debug.fields if debug else ()
    letters = "".join("M" if mark in ("^", "$") else "." for mark, _ in fields if mark != "*")
    return "." + letters, "M" if ("*", "operands") in fields else "."
