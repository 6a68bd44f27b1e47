"""The record of each instruction."""

from itertools import chain
from typing import Any

from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY, TypeCode
from dxilkit.rewrite.writer.draft import Instruction, Type, Value, sign_rotated

_BINARY = {name: number for number, name in (*enumerate(BINARY), *FLOAT_BINARY.items())}
_EXPLICIT_CALL_TYPE, _EXPLICIT_ALLOCA_TYPE = 1 << 15, 1 << 6
# The records that hold the operands in order and then the literals: the code, and whether each operand is typed.
_REGULAR = {
    "extractelement": (6, "TT"), "insertelement": (7, "T-T"), "shufflevector": (8, "T--"), "ret": (10, "T"),
    "unreachable": (15, ""), "extractvalue": (26, "T"), "insertvalue": (27, "TT"), "icmp": (28, "T-"),
    "fcmp": (28, "T-"), "fence": (36, ""), "atomicrmw": (38, "T-"), "cmpxchg": (46, "TT-"),
}  # fmt: skip
_PLAIN_MEMORY_LITERALS = 2  # an atomic load or store has an ordering and a scope too


class InstructionEncoder:
    """`next_value` is the number of the next result. Most operands are stored as their distance back from it."""

    def __init__(self, numbers: dict[Any, int], next_value: int) -> None:
        self.numbers, self.next_value = numbers, next_value

    def record(self, instruction: Instruction) -> tuple[int, list[int]]:
        """The code (a FUNC_CODE of LLVM) and the fields."""
        numbers, typed, relative = self.numbers, self._typed, self._relative
        opcode, type_, literals = instruction.opcode, instruction.type, instruction.literals
        is_atomic = len(literals) > _PLAIN_MEMORY_LITERALS
        blocks = [numbers[target] for target in instruction.targets]
        match opcode, instruction.operands:
            case "call", [*arguments, callee]:
                signature = _pointee(callee.type)
                fixed = len(signature.members)
                head = [literals[0], literals[1] | _EXPLICIT_CALL_TYPE, numbers[signature], *typed(callee)]
                return 34, [*head, *map(relative, arguments[:fixed]), *typed(*arguments[fixed:])]
            case _, [left, right] if opcode in _BINARY:
                return 2, [*typed(left), relative(right), _BINARY[opcode], *literals]
            case _, [value] if opcode in CASTS:
                return 3, [*typed(value), numbers[type_], CASTS.index(opcode)]
            case _, operands if opcode in _REGULAR:
                code, marks = _REGULAR[opcode]
                marked = zip(operands, marks, strict=False)
                parts = (typed(operand) if mark == "T" else [relative(operand)] for operand, mark in marked)
                return code, [*chain.from_iterable(parts), *literals]
            case "select", [condition, true, false]:
                return 29, [*typed(true), relative(false), *typed(condition)]
            case "phi", values:
                distances = (sign_rotated(self.next_value - numbers[value]) for value in values)
                return 16, [numbers[type_], *chain.from_iterable(zip(distances, blocks, strict=True))]
            case "br", conditions:
                return 11, [*blocks, *map(relative, conditions)]
            case "switch", [condition, *cases]:
                pairs = chain.from_iterable(zip((numbers[case] for case in cases), blocks[1:], strict=True))
                return 12, [numbers[condition.type], relative(condition), blocks[0], *pairs]
            case "getelementptr", [pointer, *indices]:
                return 43, [*literals, numbers[_pointee(pointer.type)], *typed(pointer, *indices)]
            case "load", [pointer]:
                return 41 if is_atomic else 20, [*typed(pointer), numbers[type_], *literals]
            case "store", [value, pointer]:
                return 45 if is_atomic else 44, [*typed(pointer, value), *literals]
            case "alloca", [count]:
                flags = literals[0] | _EXPLICIT_ALLOCA_TYPE
                return 19, [numbers[type_.element], numbers[count.type], numbers[count], flags]
            case "va_arg", [cursor]:
                return 23, [numbers[cursor.type], relative(cursor), numbers[type_]]
        raise ValueError(f"{opcode} cannot have {len(instruction.operands)} operands")

    def _relative(self, value: Value) -> int:
        return (self.next_value - self.numbers[value]) & 0xFFFFFFFF

    def _typed(self, *values: Value) -> list[int]:
        """A value that comes later is followed by its type."""
        fields = []
        for value in values:
            fields.append(self._relative(value))
            if self.numbers[value] >= self.next_value:
                fields.append(self.numbers[value.type])
        return fields


def _pointee(pointer: Type) -> Type:
    pointer = pointer.element or pointer if pointer.code == TypeCode.VECTOR else pointer
    return pointer.element or pointer
