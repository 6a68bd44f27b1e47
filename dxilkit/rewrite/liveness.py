"""What each instruction depends on, and the removal of all that no effect depends on."""

from collections import defaultdict
from typing import Any, TypeAlias

from dxilkit.rewrite import control_flow
from dxilkit.rewrite.writer.draft import Block, Draft, Function, Instruction, Value

Item: TypeAlias = Value | Block  # a block stands for the fact that it runs
EFFECTS = frozenset({"call", "ret", "unreachable", "store", "atomicrmw", "cmpxchg", "fence", "va_arg"})


class Dependence:
    def __init__(self, draft: Draft, function: Function) -> None:
        self.joins = control_flow.joins(function)
        self.deciders = control_flow.deciders(draft, self.joins)
        self.homes = {instruction: block for block in function.blocks for instruction in block.instructions}
        self.arrays = _local_arrays(function)
        self.effects: list[Item] = []
        # A write to a local array matters only once something else uses the array.
        self._writes: dict[Value, list[Instruction]] = defaultdict(list)
        for instruction in filter(_has_effect, self.homes):
            if array := self.arrays.get(_written_pointer(instruction)):
                self._writes[array].append(instruction)
            else:
                self.effects.append(instruction)

    def needs(self, item: Any) -> list[Item]:
        if home := self.homes.get(item):
            if item.opcode == "phi":
                return [home, *item.operands, *(source.instructions[-1] for source in item.targets)]
            return [home, *item.operands, *self._writes.get(item, ())]
        return [decider.instructions[-1] for decider in self.deciders.get(item, ())]


def remove_dead_code(draft: Draft, function: Function) -> None:
    """Remove all that no effect depends on. Branches and whole loops go too, if nothing that they decide matters."""
    dependence = Dependence(draft, function)
    roots, joins = dependence.effects, dependence.joins
    if len(joins) < len(function.blocks):  # a loop that never ends has no join to skip to
        roots += [block.instructions[-1] for block in function.blocks]
    live = set(control_flow.reachable(roots, dependence.needs))
    for block in function.blocks:
        *body, terminator = block.instructions
        block.instructions = [*(instruction for instruction in body if instruction in live), terminator]
        if terminator not in live and terminator.operands and (join := joins[block]):
            control_flow.jump(block, join)
    control_flow.prune(function)


def _has_effect(instruction: Instruction) -> bool:
    """Whether an instruction must run even if nothing uses its result. Branches are left to the caller."""
    if instruction.opcode not in EFFECTS:
        return instruction.opcode == "load" and any(instruction.literals[1:])  # it is volatile or atomic
    if instruction.operation == "Discard":
        return instruction.operands[1].bits != 0
    return instruction.facts.memory not in ("none", "read")


def _local_arrays(function: Function) -> dict[Value | None, Instruction]:
    """The alloca that each pointer points into, where that is plain."""
    arrays: dict[Value | None, Instruction] = {}
    for instruction in function.instructions():
        if instruction.opcode == "alloca":
            arrays[instruction] = instruction
        elif instruction.opcode in ("getelementptr", "bitcast") and instruction.operands[0] in arrays:
            arrays[instruction] = arrays[instruction.operands[0]]
    return arrays


def _written_pointer(instruction: Instruction) -> Value | None:
    match instruction.opcode, instruction.operands:
        case "store", [_, pointer] if not any(instruction.literals[1:]):
            return pointer
        case "call", [_, pointer, callee] if (callee.name or "").startswith("llvm.lifetime."):
            return pointer
    return None
