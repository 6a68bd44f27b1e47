"""What an instruction does besides giving a result."""

from functools import cache

from dxilkit.data.operations import Operation, opcodes, operations
from dxilkit.rewrite.writer.draft import Instruction

_WRITING = ("store", "atomicrmw", "cmpxchg", "fence", "va_arg")
_NOT_VALUES = ("call", "load", "alloca", "phi", "ret", "br", "switch", "unreachable", *_WRITING)


@cache
def operation_named(name: str | None) -> Operation:
    """A DXIL operation's row in its table. Any other instruction has an empty row."""
    return operations("dxil")[opcodes("dxil")[name]] if name else Operation(-1, "")


def argument(call: Instruction, name: str) -> int:
    """The position among a DXIL call's operands of the argument with this name."""
    return 1 + operation_named(call.operation).operands.index(name)


def has_effect(instruction: Instruction) -> bool:
    """Whether it must run even if nothing uses its result. Branches are left to the caller."""
    if instruction.operation == "Discard":
        return instruction.operands[1].bits != 0
    if instruction.operation:
        return operation_named(instruction.operation).memory not in ("none", "read")
    if instruction.opcode == "load":
        return any(instruction.literals[1:])  # volatile or atomic
    return instruction.opcode in ("call", "ret", "unreachable", *_WRITING)


def is_repeatable(instruction: Instruction) -> bool:
    """Whether, later in the same block, the same operands give the same result."""
    if instruction.operation:
        operation = operation_named(instruction.operation)
        return "stable" in operation.traits or (operation.memory == "none" and bool(instruction.type.bits))
    return instruction.opcode not in _NOT_VALUES
