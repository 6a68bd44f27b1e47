"""Hides the constants that DXC's validator refuses.

A shader may divide by, or index with, any value at run time. Once folding makes that value a constant the validator
checks it, although the code may never run. Passing it through a `select` keeps the meaning and the shader valid.
"""

import math
from collections.abc import Iterator

from dxilkit.reflection.entries import Entry
from dxilkit.rewrite.arithmetic import real, rounded
from dxilkit.rewrite.targets import Targets
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Value

_CHECKED = ("call", "udiv", "sdiv", "getelementptr")
_LEAST_BIAS, _GREATEST_BIAS = -16, rounded(15.99, 32)
_VERTICES = {"point": 1, "line": 2, "triangle": 3, "lineadj": 4, "triangleadj": 6} | {f"patch{n}": n for n in range(33)}


def hide_refused_constants(draft: Draft, function: Function, targets: Targets, entry: Entry | None) -> None:
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        for instruction in instructions:
            for position in list(_refused(instruction, targets, entry)) if instruction.opcode in _CHECKED else ():
                constant = instruction.operands[position]
                hidden = Instruction("select", constant.type, [draft.integer(1, 1), constant, constant])
                block.instructions.append(hidden)
                instruction.operands[position] = hidden
            block.instructions.append(instruction)


def _refused(instruction: Instruction, targets: Targets, entry: Entry | None) -> Iterator[int]:
    operation, operands = instruction.facts, instruction.operands
    if instruction.opcode in ("udiv", "sdiv") and operands[1].bits == 0:
        yield 1
    elif instruction.opcode == "getelementptr":
        yield from _indices_past_the_end(operands)
    elif "finite" in operation.traits and math.isinf(real(operands[1])):
        yield 1
    elif "bias" in operation.operands and "feedback" not in operation.traits:
        bias = real(operands[position := 1 + operation.operands.index("bias")])
        if bias < _LEAST_BIAS or bias > _GREATEST_BIAS:
            yield position
    elif operation.footprint in ("value", "row"):  # of a constant buffer
        size = buffer.size if (buffer := targets.described(operands[1])) else None
        if size and (operands[2].bits or 0) * (16 if operation.footprint == "row" else 1) >= size:
            yield 2
    elif operation.handle in ("by_id", "by_binding"):
        resource, element, _ = targets.handle(instruction)
        if resource and element is not None and not 0 <= element < (resource.count or math.inf):
            yield 1 + operation.operands.index("index")
    elif entry and (port := targets.ports.get(instruction)):
        if (operands[2].bits or 0) >= port.element.rows:
            yield 2
        properties = entry.properties
        vertices = properties.get("input_control_points") or _VERTICES.get(properties.get("input_primitive", ""))
        if operation.signature == "input" and vertices and (operands[4].bits or 0) >= vertices:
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
