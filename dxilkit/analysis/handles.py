"""Follows a handle back to the resources that it may stand for."""

from collections.abc import Collection, Sequence

from dxilkit.analysis.flow import BY_BINDING, BY_ID, Flow, Source
from dxilkit.analysis.instructions import DXIL, LLVM
from dxilkit.ir.tables import NONE

_ANNOTATE, _FOR_LIBRARY = DXIL["AnnotateHandle"], DXIL["CreateHandleForLib"]


class Handles:
    """Traces values inside some bodies. A parameter is whatever those bodies pass for it."""

    def __init__(self, flow: Flow, bodies: frozenset[int]) -> None:
        self.flow, self._code, self._bodies = flow, flow.code, bodies
        self._known: dict[int, frozenset[Source]] = {}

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
        return self.flow.created(row) if row != NONE and code.operation[row] in (BY_ID, BY_BINDING) else []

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
        code, flow = self._code, self.flow
        if known := self._known.get(value) or flow.symbols.get(value):
            return known, ()
        if row == NONE or code.opcode[row] == LLVM["alloca"]:
            return (), [*flow.inputs(value, self._bodies), *flow.stored.get(value, ())]
        if code.operation[row] in (_ANNOTATE, _FOR_LIBRARY):
            return (), [code.argument(row, 1)]
        return ((), flow.inputs(value)) if code.operation[row] == NONE else (flow.created(row), ())


def _annotated(source: Source, annotation: int) -> Source:
    return source if source.heap is None or annotation == NONE else source._replace(annotation=annotation)
