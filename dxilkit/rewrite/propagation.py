"""Constant propagation, and the replacements that follow from it."""

from collections import defaultdict
from collections.abc import Sequence

from dxilkit.rewrite import control_flow
from dxilkit.rewrite.algebra import Algebra
from dxilkit.rewrite.liveness import EFFECTS
from dxilkit.rewrite.writer.draft import Block, Function, Instruction, Value, is_undef

# Any other instruction gives the same result for the same operands, later in the same block.
_UNREPEATABLE = EFFECTS | {"load", "alloca", "phi", "br", "switch"}


def propagate(function: Function, algebra: Algebra, *, fold_branches: bool) -> bool:
    """Replace what is constant, redundant or never reached, and say whether there was any."""
    solution, has_jumped = _Solver(function, algebra, fold_branches), False
    for block in solution.running:
        if (branch := block.instructions[-1]).operands and len(set(taken := solution.taken(branch))) == 1:
            control_flow.jump(block, taken[0])
            has_jumped = True
    control_flow.prune(function)

    replacements: dict[Value, Value] = {}
    replaced = replacements.keys()
    for block in control_flow.reachable_blocks(function):
        seen: dict[tuple[object, ...], Instruction] = {}
        for instruction in block.instructions:
            if not replaced.isdisjoint(operands := instruction.operands):
                operands = instruction.operands = [replacements.get(operand, operand) for operand in operands]
            if not (found := solution.constants.get(instruction)):
                is_phi = instruction.opcode == "phi"
                found = _only_value(instruction, algebra) if is_phi else algebra.simplify(instruction, operands)
            if not found and (instruction.opcode not in _UNREPEATABLE or _is_repeatable_call(instruction)):
                key = (instruction.opcode, instruction.type, instruction.literals, *instruction.attachments, *operands)
                found = seen.setdefault(key, instruction)
            if found and found is not instruction:
                replacements[instruction] = replacements.get(found, found)
    control_flow.replace_values(function, replacements)
    return has_jumped or bool(replacements)


def _is_repeatable_call(instruction: Instruction) -> bool:
    facts = instruction.facts
    return "stable" in facts.traits or (facts.memory == "none" and bool(instruction.type.bits))


def _only_value(phi: Instruction, algebra: Algebra) -> Value | None:
    values = set(phi.operands) - {phi}
    defined = [value for value in values if not is_undef(value)]
    if not defined:  # the validator refuses undef in most places, and any number will do for it
        return algebra.draft.scalar(phi.type, 0) if phi.type.bits else None
    is_available = len(values) == 1 or defined[0].bits is not None
    return defined[0] if len(defined) == 1 and is_available else None


class _Solver:
    """Wegman and Zadeck's sparse conditional constant propagation, which sees through loops.

    `constants` has each result that is the same constant on every path that can run. A result is visited before its
    users are, so they need another visit only if it stops being a constant. That happens once, so the work is linear.
    """

    def __init__(self, function: Function, algebra: Algebra, fold_branches: bool) -> None:
        self.algebra, self.fold_branches = algebra, fold_branches
        self.constants: dict[Value, Value] = {}
        self.running: dict[Block, None] = {}
        self._folded, self._varying = self.constants.keys(), set[Instruction]()
        self._users: dict[Value, dict[Instruction, Block]] = defaultdict(dict)  # of each constant, with their blocks
        self._lapsed: list[Instruction] = []  # former constants whose users have not been told
        self._new_edges: list[tuple[Block | None, Block]] = [(None, function.blocks[0])]
        self._incoming: dict[tuple[Block | None, Block], list[tuple[Instruction, Value]]] = defaultdict(list)
        for block in function.blocks:
            for phi in control_flow.phis(block):
                for value, source in zip(phi.operands, phi.targets, strict=True):
                    self._incoming[source, block].append((phi, value))
        while self._new_edges or self._lapsed:
            if self._new_edges:
                self._follow(*self._new_edges.pop())
            else:
                self._tell_users(self._lapsed.pop())

    def taken(self, terminator: Instruction) -> Sequence[Block]:
        """The successors that a terminator can lead to, with the constants known so far."""
        targets, operands = terminator.targets, terminator.operands
        condition = self.constants.get(operands[0], operands[0]).bits if targets and operands else None
        if condition is None or not self.fold_branches:
            return targets
        if terminator.opcode == "br":
            return [targets[0 if condition else 1]]
        cases = zip(operands[1:], targets[1:], strict=True)
        return [next((target for case, target in cases if case.bits == condition), targets[0])]

    def _follow(self, source: Block | None, block: Block) -> None:
        for phi, value in self._incoming.pop((source, block), ()):
            self._meet(phi, self._known(value, phi, block))
        if block not in self.running:
            self.running[block] = None
            for instruction in block.instructions:
                if instruction.opcode != "phi" and (found := self._visit(instruction, block)):
                    self._meet(instruction, found)

    def _tell_users(self, value: Instruction) -> None:
        for user, block in self._users.pop(value, {}).items():
            if user in self.constants or user.targets:
                self._meet(user, None if user.opcode == "phi" else self._visit(user, block))

    def _visit(self, instruction: Instruction, block: Block) -> Value | None:
        """What the instruction equals, with the constants known so far. A branch adds its edges."""
        if not self._folded.isdisjoint(operands := instruction.operands):
            operands = [self._known(operand, instruction, block) for operand in operands]
        if instruction.targets:
            self._new_edges += [(block, target) for target in self.taken(instruction)]
        return self.algebra.simplify(instruction, operands)

    def _known(self, value: Value, user: Instruction, block: Block) -> Value:
        if value in self.constants:
            self._users[value][user] = block
        return self.constants.get(value, value)

    def _meet(self, instruction: Instruction, value: Value | None) -> None:
        agrees = instruction not in self._varying and self.constants.get(instruction, value) is value
        if agrees and value and value.bits is not None:
            self.constants[instruction] = value
        else:
            self._varying.add(instruction)
            if self.constants.pop(instruction, None):
                self._lapsed.append(instruction)
