"""Follows a handle back to the resources that it may stand for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dxilkit.analysis.instructions import CHOICES, DXIL, LLVM, Code
from dxilkit.analysis.results import Key
from dxilkit.bindings import CLASSES, name_in
from dxilkit.dxil.program import Program
from dxilkit.ir.constants import Constant
from dxilkit.ir.tables import NONE, ValueKind

UNDECLARED = -1  # the id of a binding that the code names and the module does not declare

_ANNOTATE, _FOR_LIBRARY = DXIL["AnnotateHandle"], DXIL["CreateHandleForLib"]
_BY_ID, _BY_BINDING, _FROM_HEAP = DXIL["CreateHandle"], DXIL["CreateHandleFromBinding"], DXIL["CreateHandleFromHeap"]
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


class Handles:
    """Traces values inside some bodies. A parameter is whatever those bodies pass for it."""

    def __init__(self, code: Code, program: Program, bodies: frozenset[int]) -> None:
        self._code, self._program, self._bodies = code, program, bodies
        self._known: dict[int, frozenset[Source]] = {}
        self._bindings: dict[int, list[Source]] = {}

    def sources(self, value: int) -> frozenset[Source]:
        if value not in self._known:
            self._known[value] = frozenset(self._bound_directly(value) or self._trace(value))
        return self._known[value]

    def _bound_directly(self, value: int) -> list[Source]:
        """The short cut for most handles, which are made from a binding and at most annotated."""
        code = self._code
        row = code.definition(value)
        if row != NONE and code.operation[row] == _ANNOTATE:
            row = code.definition(code.argument(row, 1))
        return self._created(row) if row != NONE and code.operation[row] in (_BY_ID, _BY_BINDING) else []

    def _trace(self, start: int) -> set[Source]:
        code = self._code
        found: set[Source] = set()
        pending, seen = [(start, NONE)], set()
        while pending:
            value, annotation = step = pending.pop()
            if value < 0 or step in seen:
                continue
            seen.add(step)
            row = code.definition(value)
            if annotation == NONE and row != NONE and code.operation[row] == _ANNOTATE:
                annotation = code.argument(row, 2)
            sources, inputs = self._step(value, row)
            code.spend(1 + len(inputs) + len(sources))
            pending += [(earlier, annotation) for earlier in inputs]
            found.update(_annotated(source, annotation) for source in sources)
        return found

    def _step(self, value: int, row: int) -> tuple[Collection[Source], Sequence[int]]:
        """What a value is known to be, or else the values to follow from it."""
        code = self._code
        if known := self._known.get(value) or self._symbols.get(value):
            return known, ()
        if row == NONE or code.opcode[row] == LLVM["alloca"]:
            return (), [*self._inputs(value), *self._stored.get(value, ())]
        if code.operation[row] in (_ANNOTATE, _FOR_LIBRARY):
            return (), [code.argument(row, 1)]
        return ((), self._inputs(value)) if code.operation[row] == NONE else (self._created(row), ())

    def _created(self, row: int) -> list[Source]:
        code = self._code
        operation = code.operation[row]
        if operation == _FROM_HEAP:
            return [Source(None, row)]
        if operation == _BY_BINDING:
            binding = code.argument(row, 1)
            if binding not in self._bindings:
                self._bindings[binding] = self._bound_at(code.fields(binding, 4))
            return self._bindings[binding]
        if operation != _BY_ID:
            return []
        class_, id_ = code.constant(row, 1), code.constant(row, 2)
        if class_ is None or id_ is None:
            return [source for source in self._bound_at(None) if class_ is None or _is_of(source, class_)]
        return [Source((name_in(CLASSES, class_), id_))]

    def _bound_at(self, binding: list[int] | None) -> list[Source]:
        if binding is None:  # it is not a constant, so it may be any
            self._code.spend(len(self._program.resources))
            return [Source((resource.class_, resource.id)) for resource in self._program.resources]
        first, _, space, number = binding
        class_ = name_in(CLASSES, number)
        return self._registers.get((class_, space, first), [Source((class_, UNDECLARED))])

    @cached_property
    def _registers(self) -> dict[tuple[str, int | None, int | None], list[Source]]:
        found = defaultdict(list)
        for resource in self._program.resources:
            found[resource.class_, resource.space, resource.register].append(Source((resource.class_, resource.id)))
        return dict(found)

    @cached_property
    def _symbols(self) -> dict[int, list[Source]]:
        """The resources that each global variable of a library stands for."""
        found = defaultdict(list)
        for declaration in self._program.declarations:
            if declaration.symbol is not None and not declaration.symbol.is_undef:
                found[declaration.symbol.row].append(Source((declaration.resource.class_, declaration.resource.id)))
        return dict(found)

    def _inputs(self, value: int) -> Sequence[int]:
        """The values that `value` is a copy of, a part of, or loaded through."""
        code = self._code
        kind, source = code.kind[value], code.source[value]
        if kind == ValueKind.ARGUMENT:
            sites = code.graph.sites.get(self._body_of(value), [])
            inside = [row for row in sites if code.body[row] in self._bodies]
            code.spend(len(sites))
            return [code.argument(row, source) for row in inside or sites]
        if kind != ValueKind.INSTRUCTION:
            constant = code.module.value(value)
            return [operand.row for operand in constant.operands] if isinstance(constant, Constant) else ()
        if code.opcode[source] == LLVM["call"]:
            return self._returned.get(code.bodies.get(code.callee(source), NONE), ())
        return code.operands(source)[_PASSED_ON.get(code.opcode[source], slice(0))]

    def _body_of(self, argument: int) -> int:
        return int(np.searchsorted(self._code.tables.bodies["first_value"], argument, "right")) - 1

    @cached_property
    def _returned(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for row in self._carrying("ret"):
            found[self._code.body[row]] += self._code.operands(row)
        return found

    @cached_property
    def _stored(self) -> dict[int, list[int]]:
        """What is stored anywhere into each variable, alloca or parameter."""
        found = defaultdict(list)
        for row in self._carrying("store"):
            stored, pointer = self._code.operands(row)
            pending, seen = [pointer], {pointer, NONE}
            while pending:
                value = pending.pop()
                found[value].append(stored)
                inputs = self._inputs(value)
                self._code.spend(1 + len(inputs))
                pending += set(inputs) - seen
                seen.update(inputs)
        return found

    def _carrying(self, opcode: str) -> Iterable[int]:
        """The module's instructions of one kind whose first operand is more than a number."""
        code, instructions = self._code, self._code.tables.instructions
        rows = np.flatnonzero((instructions["opcode"] == LLVM[opcode]) & (instructions["operand_count"] > 0))
        code.spend(len(instructions) // 256 + len(rows))
        return [row for row in rows.tolist() if may_hold_handle(code, code.operands(row)[0])]


def may_hold_handle(code: Code, value: int) -> bool:
    type_ = code.type_of(value)
    return type_ is not None and type_.kind in ("struct", "array", "pointer")


def _annotated(source: Source, annotation: int) -> Source:
    return source if source.heap is None or annotation == NONE else source._replace(annotation=annotation)


def _is_of(source: Source, class_: int) -> bool:
    return source.resource is not None and source.resource[0] == name_in(CLASSES, class_)
