"""Resources from a descriptor heap: what they are annotated as, and where their index comes from."""

from typing import NamedTuple

from dxilkit.analysis.flow import Source
from dxilkit.analysis.footprints import ROW_BYTES, lanes
from dxilkit.analysis.handles import Handles
from dxilkit.analysis.instructions import DXIL, LLVM, Code
from dxilkit.ir.tables import NONE
from dxilkit.reflection.handle_properties import annotated_resource
from dxilkit.reflection.records import Resource


class Field(NamedTuple):
    """A constant buffer's field, plus a constant."""

    cbuffer: Source
    offset: int
    add: int


class Slot(NamedTuple):
    """One heap resource. Handles that agree in all this are the same one."""

    resource: Resource | None  # None if it is never annotated
    sampler_heap: bool
    constant: int | None
    field: Field | None
    computed: int  # the index's value if it is neither of those, else NONE


def heap_slot(code: Code, handles: Handles, row: int, annotation: int) -> Slot:
    """The slot that the CreateHandleFromHeap at `row` names."""
    properties = code.fields(annotation, 2)
    index = code.argument(row, 1)
    constant, field = code.integer(index), _field(code, handles, index)
    return Slot(
        annotated_resource(*properties) if properties else None,
        bool(code.constant(row, 2)),
        constant,
        field,
        index if constant is None and field is None else NONE,
    )


def _field(code: Code, handles: Handles, index: int) -> Field | None:
    row, add = _without_constant(code, code.definition(index))
    if row != NONE and code.opcode[row] == LLVM["bitcast"]:  # asuint
        row = code.definition(code.operands(row)[0])
    load = code.definition(code.operands(row)[0]) if row != NONE and code.opcode[row] == LLVM["extractvalue"] else row
    if load == NONE or (offset := code.constant(load, 2)) is None:
        return None
    if load != row and code.operation[load] == DXIL["CBufferLoadLegacy"]:
        lane = sum(code.literals(row)[:1])
        offset = offset * ROW_BYTES + lane * (ROW_BYTES // lanes(code.type_of(code.result[load])))
    elif code.operation[load] != DXIL["CBufferLoad"]:
        return None
    sources = handles.sources(code.argument(load, 1))
    return Field(next(iter(sources)), offset, add) if len(sources) == 1 else None


def _without_constant(code: Code, row: int) -> tuple[int, int]:
    """Split `x + constant` into the instruction that gives x, and the constant."""
    if row != NONE and code.opcode[row] == LLVM["add"]:
        left, right = code.operands(row)
        for term, other in ((left, right), (right, left)):
            if (constant := code.module.value(other).signed) is not None:
                return code.definition(term), constant
    return row, 0
