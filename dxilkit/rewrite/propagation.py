"""Constant propagation, and the replacements that follow from it."""

from collections import defaultdict

from dxilkit.rewrite import control_flow
from dxilkit.rewrite.algebra import Algebra
from dxilkit.rewrite.liveness import EFFECTS
from dxilkit.rewrite.writer.draft import NO_TYPE, Block, Function, Instruction, Value, is_undef


def propagate(function: Function, algebra: Algebra, *, fold_branches: bool) -> None:
    """Replace what is constant, redundant or never reached."""
    solution = _Solver(function, algebra, fold_branches)
    for block in solution.running:
        taken = solution.taken(block.instructions[-1])
        if len(set(taken)) == 1 and block.instructions[-1].operands:
            control_flow.jump(block, taken[0])
    control_flow.prune(function)

    replacements: dict[Value, Value] = {}
    for block in control_flow.reachable_blocks(function):
        seen: dict[tuple[object, ...], Instruction] = {}
        for instruction in block.instructions:
            operands = instruction.operands = [replacements.get(operand, operand) for operand in instruction.operands]
            found: Value | None = solution.values.get(instruction, instruction)
            if found is instruction:
                is_phi = instruction.opcode == "phi"
                found = _only_value(instruction, algebra) if is_phi else algebra.simplify(instruction, operands)
            if found is None and _is_repeatable(instruction):
                key = (instruction.opcode, instruction.type, instruction.literals, *instruction.attachments, *operands)
                found = seen.setdefault(key, instruction)
            if found and found is not instruction:
                replacements[instruction] = replacements.get(found, found)
    control_flow.replace_values(function, replacements)


def _is_repeatable(instruction: Instruction) -> bool:
    """Whether, later in the same block, the same operands give the same result."""
    if instruction.operation:
        facts = instruction.facts
        return "stable" in facts.traits or (facts.memory == "none" and bool(instruction.type.bits))
    return instruction.opcode not in EFFECTS and instruction.opcode not in ("load", "alloca", "phi", "br", "switch")


def _only_value(phi: Instruction, algebra: Algebra) -> Value | None:
    values = set(phi.operands) - {phi}
    defined = [value for value in values if not is_undef(value)]
    if not defined:  # the validator refuses undef in most places, and any number will do for it
        return algebra.draft.scalar(phi.type, 0) if phi.type.bits else None
    is_available = len(values) == 1 or defined[0].bits is not None
    return defined[0] if len(defined) == 1 and is_available else None


class _Solver:
    """Wegman and Zadeck's sparse conditional constant propagation, which sees through loops.

    `values` has a constant for each result that is one on every path that can run, and the instruction itself for
    each that varies. A result changes at most twice, so the work is linear.
    """

    def __init__(self, function: Function, algebra: Algebra, fold_branches: bool) -> None:
        self.algebra, self.fold_branches = algebra, fold_branches
        self.values: dict[Value, Value] = {}
        self.running: dict[Block, None] = {}
        self._edges: set[tuple[Block | None, Block]] = set()
        self._changed: list[Instruction] = []
        self._new_edges: list[tuple[Block | None, Block]] = [(None, function.blocks[0])]
        self._incoming: dict[tuple[Block | None, Block], list[tuple[Instruction, Value]]] = defaultdict(list)
        self._users: dict[Value, list[tuple[Instruction, Block, Block | None]]] = defaultdict(list)
        self._index(function)
        while self._new_edges or self._changed:
            if self._new_edges:
                self._follow(self._new_edges.pop())
            else:
                self._tell_users(self._changed.pop())

    def taken(self, terminator: Instruction) -> list[Block]:
        """The successors that can follow."""
        targets = terminator.targets
        condition = self._known(terminator.operands[0]).bits if targets and terminator.operands else None
        if condition is None or not self.fold_branches:
            return targets
        if terminator.opcode == "br":
            return [targets[0 if condition else 1]]
        cases = zip(terminator.operands[1:], targets[1:], strict=True)
        return [next((target for case, target in cases if case.bits == condition), targets[0])]

    def _index(self, function: Function) -> None:
        for block in function.blocks:
            for instruction in block.instructions:
                if instruction.opcode == "phi":
                    for value, source in zip(instruction.operands, instruction.targets, strict=True):
                        self._incoming[source, block].append((instruction, value))
                        self._users[value].append((instruction, block, source))
                elif instruction.type is not NO_TYPE or instruction.targets:
                    for value in {operand for operand in instruction.operands if isinstance(operand, Instruction)}:
                        self._users[value].append((instruction, block, None))

    def _follow(self, edge: tuple[Block | None, Block]) -> None:
        if edge in self._edges:
            return
        self._edges.add(edge)
        for phi, value in self._incoming[edge]:
            self._meet(phi, self._known(value))
        if (block := edge[1]) not in self.running:
            self.running[block] = None
            for instruction in block.instructions:
                if instruction.opcode != "phi":
                    self._visit(instruction, block)

    def _tell_users(self, value: Instruction) -> None:
        for user, block, source in self._users[value]:
            if source is None and block in self.running:
                self._visit(user, block)
            elif source and (source, block) in self._edges:
                self._meet(user, self._known(value))

    def _visit(self, instruction: Instruction, block: Block) -> None:
        if instruction.targets:
            self._new_edges += [(block, target) for target in self.taken(instruction)]
        elif instruction.type is not NO_TYPE and self.values.get(instruction) is not instruction:
            operands = [self._known(operand) for operand in instruction.operands]
            self._meet(instruction, self.algebra.simplify(instruction, operands) or instruction)

    def _known(self, value: Value) -> Value:
        return self.values.get(value, value)

    def _meet(self, instruction: Instruction, value: Value) -> None:
        old = self.values.get(instruction)
        new = value if value.bits is not None and old in (None, value) else instruction
        if new is not old:
            self.values[instruction] = new
            self._changed.append(instruction)
