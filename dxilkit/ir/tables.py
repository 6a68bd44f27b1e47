"""A module as the native decoder hands it over: flat numpy tables that refer to each other by row.

Every index in a column of these tables has been checked. The contents of `words` have not: they are the file's.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit import _core
from dxilkit.errors import Origin
from dxilkit.native import Buffer, decoder_setup, native_error

NONE = -1


class ValueKind(IntEnum):
    VARIABLE = 0
    FUNCTION = 1
    ALIAS = 2
    CONSTANT = 3
    ARGUMENT = 4
    INSTRUCTION = 5


def _rows(columns: str, *wide: tuple[str, str]) -> np.dtype[np.void]:
    return np.dtype([*wide, *((name, "<i4") for name in columns.split())], align=True)


# Every record that is not an instruction: the module's own first, then each body's, in file order.
#   body: row of `bodies`, or NONE    start, count: its operands in `words`    offset: its byte in the bitcode
RECORD = _rows("block code body start count offset")

# Types that instructions give but that the file does not list (an i1, a pointer) follow those that it lists.
#   kind: the TYPE_CODE of its record (an old-style function type has the new code)
#   length: an integer's bits, an array's or vector's elements, a pointer's address space
#   element: the element, pointee or return type, or NONE    flag: packed, or variadic
#   first_member, member_count: fields or parameters, in `members`    name: its STRUCT_NAME record, or NONE
#   size, align: allocation size and ABI alignment in bytes under the data layout; align is 0 if it has no size
TYPE = _rows("kind element flag first_member member_count name align", ("length", "<u8"), ("size", "<u8"))

# The module's values under the file's own numbers, then each body's arguments, constants and results.
#   source: the record of a global or constant; an argument's position; an instruction's row
#   name: its symbol table record, or NONE    is_integer: an integer constant (null too) of at most 64 bits
#   bits: an integer constant, zero-extended; a half, float or double constant's bit pattern; else 0
VALUE = _rows("kind type source name is_integer", ("bits", "<u8"))

# A function definition. Inside its records, value number n means row n of `values` below `module_values`, and
# row n - module_values + first_value from there on. Metadata numbers continue in the same way.
BODY = _rows(
    "value block_count first_value value_count first_instruction instruction_count "
    "first_record record_count first_metadata metadata_count"
)

# One instruction. `opcode` is LLVM's (data/llvm_ops.tsv).
#   type, value: of its result, or NONE    block: counted from 0 in its body    location: DEBUG_LOC record, or NONE
#   first_operand, operand_count: in `operands`, as rows of `values`, or as ~row of `metadata` for a metadata argument
#   first_literal, literal_count: in `words`; the record's other fields, in the file's encoding
#   operation: for a call to dx.op.* with a constant first argument, that argument; else NONE
#
#   opcode                      operands                    literals
#   binary                      left, right                 [flags]
#   cast                        value
#   icmp, fcmp                  left, right                 predicate, [flags]
#   select                      condition, true, false
#   getelementptr               pointer, indices...         inbounds
#   extractvalue, insertvalue   aggregate, [value]          indices...
#   extractelement              vector, index
#   insertelement               vector, element, index
#   shufflevector               left, right, mask
#   phi                         values...                   blocks...
#   call                        arguments..., callee        attributes, convention and flags
#   alloca                      count                       alignment and flags
#   load, store                 [value], pointer            alignment, volatile, [ordering, scope]
#   atomicrmw                   pointer, value              operation, volatile, ordering, scope
#   cmpxchg                     pointer, expected, new      volatile, ordering, scope, [failure ordering, weak]
#   fence                                                   ordering, scope
#   va_arg                      list
#   ret                         [value]
#   br                          [condition]                 block, [block if false]
#   switch                      condition, cases...         default block, case blocks...
INSTRUCTION = _rows(
    "opcode type value body block location first_operand operand_count first_literal literal_count",
    ("operation", "<i8"),
)


class Tables(NamedTuple):
    words: NDArray[np.uint64]
    records: NDArray[Any]
    types: NDArray[Any]
    members: NDArray[np.int32]
    values: NDArray[Any]
    metadata: NDArray[np.int32]  # the record of each metadata number
    bodies: NDArray[Any]
    instructions: NDArray[Any]
    operands: NDArray[np.int32]
    module_types: int  # how many types the file lists
    module_values: int
    module_metadata: int


_DTYPES: tuple[Any, ...] = (np.uint64, RECORD, TYPE, np.int32, VALUE, np.int32, BODY, INSTRUCTION, np.int32)


def decode(bitcode: Buffer, origin: Origin, part: str | None = None, *, bodies: bool = True) -> Tables:
    """Decode bitcode that starts at `origin`. Without `bodies`, function bodies are skipped and have no rows."""
    fault, buffers, totals = _core.decode(decoder_setup(), bitcode, bodies)
    if fault is not None:
        raise native_error(fault, origin, part)
    return Tables._make([*map(np.frombuffer, buffers, _DTYPES), *totals])
