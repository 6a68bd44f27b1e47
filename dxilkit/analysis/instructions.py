"""A module's instructions by row number, with no object made for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dxilkit.analysis import limits
from dxilkit.errors import LimitError
from dxilkit.ir.constants import Constant
from dxilkit.ir.module import Module
from dxilkit.ir.tables import NONE, ValueKind
from dxilkit.ir.types import Type
from dxilkit.operations import opcodes

Selection: TypeAlias = NDArray[np.bool_] | slice  # of a scope's instructions

LLVM = opcodes("llvm")
DXIL = opcodes("dxil")
EVERY_MEMBER = 0xFF
_INSTRUCTION = int(ValueKind.INSTRUCTION)


class CallGraph(NamedTuple):
    """Calls between functions, as instruction rows and rows of `bodies`."""

    callees: dict[int, set[int]]  # by the caller's body
    sites: dict[int, list[int]]  # by the callee's body
    external: list[int]  # calls of functions that the module only declares


class Code:
    """Rows in, rows out. An operand that an instruction lacks is NONE, which every method takes as a value."""

    def __init__(self, module: Module) -> None:
        self.module, self.tables = module, module.tables
        instructions, values = self.tables.instructions, self.tables.values
        # Indexing a memoryview gives a plain int, several times faster than numpy gives its scalar.
        self.opcode, self.operation, self.result, self.body, self._first, self._count = (
            instructions[name].data
            for name in ("opcode", "operation", "value", "body", "first_operand", "operand_count")
        )
        self.kind, self.source, self._type, self._is_integer, self._bits = (
            values[name].data for name in ("kind", "source", "type", "is_integer", "bits")
        )
        self._operands = self.tables.operands.data
        self._steps = 0

    def spend(self, steps: int) -> None:
        """Count work that a crafted module could make quadratic."""
        self._steps += steps
        if self._steps > limits.MAX_ANALYSIS_STEPS:
            reason = f"following its code takes more than {limits.MAX_ANALYSIS_STEPS:,} steps"
            raise LimitError(reason, str(self.module.origin), self.module.part, self.module.origin.offset)

    def operands(self, row: int) -> list[int]:
        first = self._first[row]
        return self._operands[first : first + self._count[row]].tolist()

    def argument(self, row: int, position: int) -> int:
        """A call's argument. A DXIL operation's first is its opcode."""
        return max(self._operands[self._first[row] + position], NONE) if position < self._count[row] - 1 else NONE

    def constant(self, row: int, position: int) -> int | None:
        """A call's argument, if it is an integer constant."""
        return self.integer(self.argument(row, position))

    def integer(self, value: int) -> int | None:
        return self._bits[value] if value >= 0 and self._is_integer[value] else None

    def fields(self, value: int, count: int) -> list[int] | None:
        """The members of a constant struct of `count` integers."""
        constant = self.module.value(value) if value >= 0 else None
        if not isinstance(constant, Constant):
            return None
        if constant.kind == "null":
            return [0] * count
        numbers = [number for member in constant.operands if (number := member.integer) is not None]
        return numbers if len(numbers) == count else None

    def definition(self, value: int) -> int:
        """The instruction that gives a value, or NONE."""
        return self.source[value] if value >= 0 and self.kind[value] == _INSTRUCTION else NONE

    def type_of(self, value: int) -> Type | None:
        return self.module.type(self._type[value]) if value >= 0 else None

    def extracted(self, row: int) -> int:
        """A bit for each member of an instruction's result that the code takes out."""
        return self._extracted[self.result[row]] if self.result[row] >= 0 else 0

    @cached_property
    def _extracted(self) -> memoryview:
        instructions, operands = self.tables.instructions, self.tables.operands
        rows = np.flatnonzero((instructions["opcode"] == LLVM["extractvalue"]) & (instructions["literal_count"] > 0))
        aggregates = operands[instructions["first_operand"][rows]]
        members = self.tables.words[instructions["first_literal"][rows]]
        masks = np.zeros(len(self.tables.values), np.int64)
        np.bitwise_or.at(masks, aggregates, 1 << np.minimum(members, 7).astype(np.int64))
        uses = np.bincount(operands[operands >= 0], minlength=len(masks))
        masks[uses > np.bincount(aggregates, minlength=len(masks))] = EVERY_MEMBER  # it is passed on whole
        return masks.data

    @cached_property
    def bodies(self) -> dict[int, int]:
        """Each definition's row of `bodies`, by its value."""
        return {value: body for body, value in enumerate(self.tables.bodies["value"].tolist())}

    @cached_property
    def graph(self) -> CallGraph:
        instructions = self.tables.instructions
        graph = CallGraph(defaultdict(set), defaultdict(list), [])
        rows = np.flatnonzero((instructions["opcode"] == LLVM["call"]) & (instructions["operation"] == NONE))
        for row in rows.tolist():
            callee = self.callee(row)
            if callee in self.bodies:
                graph.callees[self.body[row]].add(self.bodies[callee])
                graph.sites[self.bodies[callee]].append(row)
            elif not (self.module.value(callee).name or "").startswith("llvm."):
                graph.external.append(row)
        return graph

    def callee(self, row: int) -> int:
        value = self.module.value(self._operands[self._first[row] + self._count[row] - 1])
        while isinstance(value, Constant) and value.opcode == "bitcast":
            value = value.operands[0]
        return value.row

    def reachable(self, roots: Iterable[int]) -> frozenset[int]:
        """These bodies and all that they call."""
        found, callees = set(roots), self.graph.callees
        pending = list(found)
        while pending:
            called = callees.get(pending.pop(), set())
            self.spend(1 + len(called))
            pending += called - found
            found |= called
        return frozenset(found)


class Scope:
    """The instructions of some function bodies."""

    def __init__(self, code: Code, bodies: frozenset[int]) -> None:
        self.code, self.bodies = code, bodies
        instructions = code.tables.instructions
        if len(bodies) == len(code.tables.bodies):
            self.rows, self.instructions = np.arange(len(instructions)), instructions
        else:
            chosen = code.tables.bodies[sorted(bodies)]
            self.rows = runs(chosen["first_instruction"], chosen["instruction_count"])
            code.spend(len(self.rows) // 8)
            self.instructions = instructions[self.rows]
        operation = self.instructions["operation"]
        is_call = operation != NONE
        calls = defaultdict(list)
        for number, row in zip(operation[is_call].tolist(), self.rows[is_call].tolist(), strict=True):
            calls[number].append(row)
        self.calls: dict[int, list[int]] = dict(calls)  # the rows that call each DXIL operation

    def calls_of(self, *names: str) -> Iterator[int]:
        for name in names:
            yield from self.calls.get(DXIL[name], ())

    def having(self, opcode: str) -> list[int]:
        rows: list[int] = self.rows[self.instructions["opcode"] == LLVM[opcode]].tolist()
        return rows

    def operands_of(self, chosen: Selection) -> NDArray[np.int32]:
        """The values that some of `instructions` use."""
        first, count = self.instructions["first_operand"][chosen], self.instructions["operand_count"][chosen]
        values = self.code.tables.operands[runs(first, count)]
        return values[values >= 0]


def runs(starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.intp]:
    """The numbers of several ranges, end to end."""
    offsets = np.repeat(starts - (counts.cumsum() - counts), counts)
    numbers: NDArray[np.intp] = offsets + np.arange(len(offsets))
    return numbers
