"""A module's instructions by row number, with no object made for each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dxilkit import limits
from dxilkit.data.operations import opcodes
from dxilkit.ir.constants import Constant
from dxilkit.ir.module import Module
from dxilkit.ir.tables import NONE, ValueKind
from dxilkit.ir.types import Type

Selection: TypeAlias = NDArray[np.bool_] | slice  # of a scope's instructions

LLVM = opcodes("llvm")
DXIL = opcodes("dxil")
CHOICES = {LLVM["phi"]: slice(None), LLVM["select"]: slice(1, 3)}  # the operands that the result is one of
_MEMBER_BITS = np.array([1 << member for member in range(8)], np.uint8)
_INSTRUCTION = int(ValueKind.INSTRUCTION)
_STEPS_PER_INSTRUCTION = 2  # allowed on top of the limit, so that size alone never reaches it


class CallGraph(NamedTuple):
    """Calls between functions, as instruction rows and rows of `bodies`."""

    callees: dict[int, set[int]]  # by the caller's body
    sites: dict[int, list[int]]  # by the callee's body
    external: dict[int, list[int]]  # calls of functions that the module only declares, by the caller's body


class Code:
    """Rows in, rows out. An operand that an instruction lacks is NONE, which every method takes as a value."""

    def __init__(self, module: Module) -> None:
        self.module, self.tables = module, module.tables
        instructions, values = module.instruction_columns, module.value_columns
        self.opcode, self.operation, self.body = instructions.opcode, instructions.operation, instructions.body
        self.result, self.result_type = instructions.value, instructions.type
        self._first, self._count = instructions.first_operand, instructions.operand_count
        self.kind, self.source, self._type = values.kind, values.source, values.type
        self._is_integer, self._bits, self._operands = values.is_integer, values.bits, module.operand_rows
        self._steps, self._most_steps = 0, limits.MAX_ANALYSIS_STEPS + _STEPS_PER_INSTRUCTION * len(self.opcode)

    def spend(self, steps: int) -> None:
        """Count work that a crafted module could make quadratic."""
        self._steps += steps
        if self._steps > self._most_steps:
            raise self.module.limit_error(f"following its code takes more than {self._most_steps:,} steps")

    def operands(self, row: int) -> list[int]:
        first = self._first[row]
        return self._operands[first : first + self._count[row]].tolist()

    def literals(self, row: int) -> list[int]:
        columns = self.module.instruction_columns
        first = columns.first_literal[row]
        return self.module.words[first : first + columns.literal_count[row]].tolist()

    def argument(self, row: int, position: int) -> int:
        """A call's argument. A DXIL operation's first is its opcode."""
        return max(self._operands[self._first[row] + position], NONE) if position < self._count[row] - 1 else NONE

    def arguments(self, rows: Iterable[int], position: int) -> list[int]:
        """`argument` for many calls. One that is metadata stays negative."""
        operands, first, count, needed = self._operands, self._first, self._count, position + 1
        return [operands[first[row] + position] if count[row] > needed else NONE for row in rows]

    def constants(self, rows: Iterable[int], position: int) -> list[int | None]:
        """`constant` for many calls."""
        bits, is_integer = self._bits, self._is_integer
        return [bits[value] if value >= 0 and is_integer[value] else None for value in self.arguments(rows, position)]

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

    def extracted(self, rows: Iterable[int]) -> list[int]:
        """For each instruction, a bit for each member of its result that the code takes out."""
        masks, result = self._extracted, self.result
        return [masks[result[row]] for row in rows]

    @cached_property
    def _extracted(self) -> memoryview:
        instructions, operands = self.tables.instructions, self.tables.operands
        rows = ((instructions["opcode"] == LLVM["extractvalue"]) & (instructions["literal_count"] > 0)).nonzero()[0]
        aggregates = operands.take(instructions["first_operand"][rows])
        members = self.tables.words.take(instructions["first_literal"][rows])
        masks = np.zeros(len(self.tables.values) + 1, np.uint8)  # the last place takes NONE
        np.bitwise_or.at(masks, aggregates, _MEMBER_BITS.take(members.view(np.int64), mode="clip"))
        # An aggregate that is passed on whole may be read anywhere. Metadata operands are negative.
        uses = np.bincount(np.maximum(operands, 0), minlength=len(masks))
        masks[uses > np.bincount(aggregates, minlength=len(masks))] = 0xFF
        return masks.data

    @cached_property
    def bodies(self) -> dict[int, int]:
        """Each definition's row of `bodies`, by its value."""
        return {value: body for body, value in enumerate(self.tables.bodies["value"].tolist())}

    @cached_property
    def graph(self) -> CallGraph:
        instructions = self.tables.instructions
        graph = CallGraph(defaultdict(set), defaultdict(list), defaultdict(list))
        rows = np.flatnonzero((instructions["opcode"] == LLVM["call"]) & (instructions["operation"] == NONE))
        for row in rows.tolist():
            callee = self.callee(row)
            if callee in self.bodies:
                graph.callees[self.body[row]].add(self.bodies[callee])
                graph.sites[self.bodies[callee]].append(row)
            elif not (self.module.value(callee).name or "").startswith("llvm."):
                graph.external[self.body[row]].append(row)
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
        self._is_whole = len(bodies) == len(code.tables.bodies)
        if self._is_whole:
            self.rows, self.instructions = np.arange(len(instructions)), instructions
        else:
            chosen = code.tables.bodies[sorted(bodies)]
            self.rows = runs(chosen["first_instruction"], chosen["instruction_count"])
            self.instructions = instructions[self.rows]
        self._opcodes = self.instructions["opcode"].astype(np.uint8).tobytes()
        code.spend(len(self.rows) // 32 + len(code.tables.types) // 512 + self._opcodes.count(LLVM["call"]))
        self.calls = self._group_calls()

    def _group_calls(self) -> dict[int, list[int]]:
        """The rows that call each DXIL operation."""
        operation = self.instructions["operation"]
        chosen = (operation != NONE).nonzero()[0]
        chosen = chosen[operation[chosen].argsort(kind="stable")]
        numbers, rows = operation[chosen].data, self.rows[chosen].tolist()
        calls, start = {}, 0
        while start < len(rows):
            end = bisect_right(numbers, numbers[start], start)
            calls[numbers[start]], start = rows[start:end], end
        return calls

    def external_calls(self) -> list[int]:
        """The calls of functions that the module only declares, other than DXIL's operations and LLVM's own."""
        if self._opcodes.count(LLVM["call"]) == sum(map(len, self.calls.values())):
            return []
        return [row for body in sorted(self.bodies) for row in self.code.graph.external.get(body, ())]

    def calls_of(self, *names: str) -> list[int]:
        return [row for name in names for row in self.calls.get(DXIL[name], ())]

    def having(self, opcode: str) -> list[int]:
        number = LLVM[opcode]
        if number not in self._opcodes:
            return []
        rows: list[int] = self.rows[self.instructions["opcode"] == number].tolist()
        return rows

    def operands_of(self, types: NDArray[np.bool_], chosen: Selection) -> NDArray[np.int32]:
        """The values that some of `instructions` use, of the types that are marked."""
        operands, type_of = self.code.tables.operands, self.code.tables.values["type"]
        if self._is_whole and not types.take(type_of).take(operands, mode="clip").any():  # the usual answer
            return operands[:0]
        first, count = self.instructions["first_operand"][chosen], self.instructions["operand_count"][chosen]
        values = operands.take(runs(first, count))
        values = values[values >= 0]
        return values[types.take(type_of[values])]


def runs(starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.intp]:
    """The numbers of several ranges, end to end."""
    counts = counts.astype(np.intp)
    offsets = (starts + counts - counts.cumsum()).repeat(counts)
    numbers: NDArray[np.intp] = offsets + np.arange(len(offsets))
    return numbers
