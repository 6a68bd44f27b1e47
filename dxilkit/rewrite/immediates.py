"""Hides the constants that DXC's validator refuses.

A shader may divide by, or index with, any value at run time. Once folding makes that value a constant the validator
checks it, although the code may never run. Passing it through a `select` keeps the meaning and the shader valid.
"""

import math
from collections.abc import Iterator

from dxilkit.reflection.entries import Entry
from dxilkit.rewrite.arithmetic import real, rounded
from dxilkit.rewrite.effects import argument
from dxilkit.rewrite.handles import Handles
from dxilkit.rewrite.ports import port_of
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Value

_NO_INFINITY = ("Asin", "Acos", "Log", "DerivCoarseX", "DerivCoarseY", "DerivFineX", "DerivFineY")
_LEAST_BIAS, _GREATEST_BIAS = -16, rounded(15.99, 32)
_VERTICES = {"point": 1, "line": 2, "triangle": 3, "lineadj": 4, "triangleadj": 6} | {f"patch{n}": n for n in range(33)}


def hide_refused_constants(draft: Draft, function: Function, handles: Handles, entry: Entry | None) -> None:
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        for instruction in instructions:
            for position in list(_refused(instruction, handles, entry)):
                constant = instruction.operands[position]
                hidden = Instruction("select", constant.type, [draft.integer(1, 1), constant, constant])
                block.instructions.append(hidden)
                instruction.operands[position] = hidden
            block.instructions.append(instruction)


def _refused(instruction: Instruction, handles: Handles, entry: Entry | None) -> Iterator[int]:
    name, operands = instruction.operation or instruction.opcode, instruction.operands
    if name in ("udiv", "sdiv") and operands[1].bits == 0:
        yield 1
    elif name == "getelementptr":
        yield from _indices_past_the_end(operands)
    elif name in _NO_INFINITY and math.isinf(real(operands[1])):
        yield 1
    elif name in ("SampleBias", "SampleCmpBias"):
        bias = real(operands[position := argument(instruction, "bias")])
        if bias < _LEAST_BIAS or bias > _GREATEST_BIAS:
            yield position
    elif name in ("CBufferLoad", "CBufferLoadLegacy"):
        handle = handles.follow(operands[1])
        size = buffer.size if (buffer := handle.resource or handle.annotation) else None
        if size and (operands[2].bits or 0) * (16 if name == "CBufferLoadLegacy" else 1) >= size:
            yield 2
    elif name in ("CreateHandle", "CreateHandleFromBinding"):
        resource, element, *_ = handles.follow(instruction)
        if resource and element is not None and not 0 <= element < (resource.count or math.inf):
            yield argument(instruction, "index")
    elif entry and (port := port_of(instruction, entry)):
        if (port.row or 0) >= port.element.rows:
            yield 2
        if name == "LoadInput" and (operands[4].bits or 0) >= _vertex_count(entry):
            yield 4


def _indices_past_the_end(operands: list[Value]) -> Iterator[int]:
    type_ = operands[0].type.element
    for position, index in enumerate(operands[2:], 2):
        if type_ is None:
            return
        if type_.members:
            type_ = type_.members[index.bits or 0]
            continue
        if index.bits is not None and index.bits >= type_.length > 0:
            yield position
        type_ = type_.element


def _vertex_count(entry: Entry) -> float:
    properties = entry.properties
    return properties.get("input_control_points") or _VERTICES.get(properties.get("input_primitive", "")) or math.inf
