"""Where handles are made, and each step by which one can travel through a module."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dxilkit.analysis.instructions import CHOICES, DXIL, LLVM, Code
from dxilkit.analysis.results import Key
from dxilkit.container.enums import CLASSES, name_in
from dxilkit.ir.constants import Constant
from dxilkit.ir.tables import NONE, ValueKind
from dxilkit.ir.types import Type
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import split_arrays

UNDECLARED = -1  # the id of a binding that the code names and the module does not declare
BY_ID, BY_BINDING, FROM_HEAP = DXIL["CreateHandle"], DXIL["CreateHandleFromBinding"], DXIL["CreateHandleFromHeap"]
# The operands whose handle, or pointer to one, an instruction may pass on. Fields of one object are not told apart.
_PASSED_ON = {
    **CHOICES,
    **{LLVM[name]: slice(1) for name in ("load", "getelementptr", "bitcast", "addrspacecast", "extractvalue")},
    LLVM["insertvalue"]: slice(None),
}


class Source(NamedTuple):
    """A bound resource, or one from a descriptor heap."""

    resource: Key | None
    heap: int | None = None  # the row of the CreateHandleFromHeap
    annotation: int = NONE  # the value that gives a heap resource's properties


class Flow:
    def __init__(self, code: Code, program: DxilModule) -> None:
        self.code, self.program = code, program
        self._bindings: dict[int, list[Source]] = {}

    @cached_property
    def declared(self) -> dict[Key | None, Resource]:
        """The bound resources. A tbuffer, whose record has no size, is given one that its type cannot exceed."""
        found: dict[Key | None, Resource] = {}
        sizes: dict[Type, int] = {}
        for resource, _, type_, _ in self.program.declarations:
            if resource.kind == "TBuffer" and type_:
                resource = resource._replace(size=_size_in_rows(split_arrays(type_)[1], sizes))
            found[resource.class_, resource.id] = resource
        return found

    @cached_property
    def symbols(self) -> dict[int, list[Source]]:
        """The resources that each global variable of a library stands for."""
        found = defaultdict(list)
        for resource, symbol, *_ in self.program.declarations:
            if symbol is not None and not symbol.is_undef:
                found[symbol.row].append(Source((resource.class_, resource.id)))
        return dict(found)

    def created(self, row: int) -> list[Source]:
        """What the DXIL operation at `row` makes a handle of, if anything."""
        code = self.code
        operation = code.operation[row]
        if operation == BY_ID:
            class_, id_ = code.constant(row, 1), code.constant(row, 2)
            return self._any() if class_ is None or id_ is None else [Source((name_in(CLASSES, class_), id_))]
        if operation == BY_BINDING:
            binding = code.argument(row, 1)
            if binding not in self._bindings:
                self._bindings[binding] = self._bound_at(code.fields(binding, 4))
            return self._bindings[binding]
        return [Source(None, row)] if operation == FROM_HEAP else []

    def inputs(self, value: int, callers: frozenset[int] = frozenset()) -> Sequence[int]:
        """The values that `value` is a copy of, a part of, or loaded through.

        A parameter is what the bodies in `callers` pass for it, or if none of them does, what any body passes.
        """
        code = self.code
        kind, source = code.kind[value], code.source[value]
        if kind == ValueKind.ARGUMENT:
            body = bisect_right(code.module.body_columns.first_value, value) - 1
            sites = code.graph.sites.get(body, [])
            code.spend(len(sites) // 8)
            return code.arguments([row for row in sites if code.body[row] in callers] or sites, source)
        if kind != ValueKind.INSTRUCTION:
            constant = code.module.value(value)
            return [operand.row for operand in constant.operands] if isinstance(constant, Constant) else ()
        if code.opcode[source] == LLVM["call"]:
            return self._returned.get(code.bodies.get(code.callee(source), NONE), ())
        return code.operands(source)[_PASSED_ON.get(code.opcode[source], slice(0))]

    @cached_property
    def stored(self) -> dict[int, list[int]]:
        """What is stored, anywhere in the module, into each variable, alloca or parameter."""
        found = defaultdict(list)
        for row in self._carrying("store"):
            stored, pointer = self.code.operands(row)
            pending, seen = [pointer], {pointer}
            while pending:
                value = pending.pop()
                found[value].append(stored)
                inputs = {earlier for earlier in self.inputs(value) if earlier >= 0}
                self.code.spend(1 + len(inputs))
                pending += inputs - seen
                seen |= inputs
        return dict(found)

    def may_hold_handle(self, value: int) -> bool:
        type_ = self.code.type_of(value)
        return type_ is not None and type_.kind in ("struct", "array", "pointer")

    def _any(self) -> list[Source]:
        """What a binding that is not a constant may be."""
        self.code.spend(len(self.declared))
        return [Source(key) for key in self.declared]

    def _bound_at(self, binding: list[int] | None) -> list[Source]:
        if binding is None:
            return self._any()
        first, _, space, number = binding
        class_ = name_in(CLASSES, number)
        return self._registers.get((class_, space, first)) or [Source((class_, UNDECLARED))]

    @cached_property
    def _registers(self) -> dict[tuple[str, int | None, int | None], list[Source]]:
        found = defaultdict(list)
        for key, resource in self.declared.items():
            found[resource.class_, resource.space, resource.register].append(Source(key))
        return found

    @cached_property
    def _returned(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for row in self._carrying("ret"):
            found[self.code.body[row]] += self.code.operands(row)
        return found

    def _carrying(self, opcode: str) -> list[int]:
        """The module's instructions of one kind whose first operand is more than a number."""
        instructions = self.code.tables.instructions
        rows = np.flatnonzero((instructions["opcode"] == LLVM[opcode]) & (instructions["operand_count"] > 0))
        return [row for row in rows.tolist() if self.may_hold_handle(self.code.operands(row)[0])]


def _size_in_rows(type_: Type, known: dict[Type, int]) -> int:
    """The bytes that a type would take if each scalar and vector in it started a 16-byte row."""
    if type_ not in known:
        if type_.kind == "array" and type_.element:
            known[type_] = type_.length * _size_in_rows(type_.element, known)
        elif type_.kind == "struct":
            known[type_] = sum(_size_in_rows(member, known) for member in type_.members)
        else:
            known[type_] = -(-type_.size // 16) * 16
    return known[type_]
