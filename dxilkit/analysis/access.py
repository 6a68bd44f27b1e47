"""What the code does with each resource."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from dxilkit.analysis.flow import Source
from dxilkit.analysis.footprints import EVERYTHING, RANGED_KINDS, Footprints
from dxilkit.analysis.handles import Handles
from dxilkit.analysis.heap import Field, Slot, heap_slot
from dxilkit.analysis.instructions import Scope
from dxilkit.analysis.ranges import Piece, byte_ranges
from dxilkit.analysis.results import HeapResource, IndexSource, Key, ResourceUse
from dxilkit.container.enums import UNSET
from dxilkit.data.operations import Operation, operations
from dxilkit.ir.tables import NONE
from dxilkit.reflection.records import Resource

ACCESSES = ("read", "write", "atomic", "query")
_RESOURCE_OPERANDS = {"srv", "uav", "handle", "buf", "accelerationstructure", "feedbacktex", "sampledtex"}
_QUERIES = ("GetDimensions", "Texture2DMSGetSamplePosition", "CalculateLOD")
# What code that cannot be seen might do.
_POSSIBLE = {"uav": ACCESSES, "srv": ("read", "query")}
_LARGEST_CBUFFER = 4096 * 16


class _Tally:
    """The accesses of one resource so far."""

    def __init__(self, resource: Resource | None, slot: Slot | None = None) -> None:
        self.resource, self.slot = resource, slot
        self.kind = resource.kind if resource else ""
        self.is_sampler = resource.class_ == "sampler" if resource else bool(slot and slot.sampler_heap)
        self.access: set[str] = set()
        self.samplers: set[_Tally] = set()
        self.calls: list[tuple[str, list[int]]] = []  # groups of one operation, each with its access
        self.escapes = self.non_uniform = False

    def ordered_access(self) -> tuple[str, ...]:
        return tuple(filter(self.access.__contains__, ACCESSES))

    def as_sampler(self) -> tuple[tuple[int, ...], str]:
        """The key that sorts it among a texture's samplers, and its name there."""
        if self.slot:
            index = self.slot.constant
            return ((1, UNSET), "heap") if index is None else ((1, index), f"heap[{index}]")
        if not self.resource:
            return (2,), "s?"
        space, register = self.resource.space, self.resource.register
        return (0, space or 0, UNSET if register is None else register), self.resource.binding


class Accesses:
    def __init__(self, scope: Scope, handles: Handles) -> None:
        self._scope, self._code, self._handles = scope, scope.code, handles
        self._footprints = Footprints(scope.code)
        self._by_value: dict[int, list[_Tally]] = {}
        self._by_source: dict[Source, _Tally] = {}
        self._by_slot: dict[Slot, _Tally] = {}
        self._list_heap()
        for operation, rows in scope.calls.items():
            resources, sampler = _roles(operation)
            for position, access in resources:
                by_handle = defaultdict(list)
                for handle, row in zip(scope.code.arguments(rows, position), rows, strict=True):
                    by_handle[handle].append(row)
                for handle, calls in sorted(by_handle.items()):  # in order, each trace ends at the one before
                    self._note(handle, calls, access, sampler)
        for row in self._unseen_calls():
            self._note_escapes(row)

    def bound(self) -> dict[Key, ResourceUse]:
        return {key: self._result(tally) for key, tally in self._touched()}

    def bound_access(self) -> dict[Key, tuple[str, ...]]:
        return {key: tally.ordered_access() for key, tally in self._touched()}

    def heap(self) -> tuple[HeapResource, ...]:
        positions = {tally: position for position, tally in enumerate(self._by_slot.values())}
        return tuple(
            HeapResource(
                slot.resource.class_ if slot.resource else "sampler" if slot.sampler_heap else None,
                slot.resource.kind if slot.resource else None,
                slot.resource.format if slot.resource else None,
                slot.constant,
                self._index_source(slot.field, positions) if slot.field else None,
                tally.non_uniform,
                self._result(tally),
            )
            for slot, tally in self._by_slot.items()
        )

    def _touched(self) -> Iterator[tuple[Key, _Tally]]:
        return ((key, tally) for (key, _, _), tally in self._by_source.items() if key and tally.access)

    def _list_heap(self) -> None:
        """Enter heap resources in the order of the code, those that it never touches too."""
        rows = self._scope.calls_of("CreateHandleFromHeap")
        if rows:
            annotated = (self._code.result[row] for row in self._scope.calls_of("AnnotateHandle"))
            sources = {source for value in annotated for source in self._handles.sources(value) if not source.resource}
            sources |= {Source(None, row) for row in set(rows) - {source.heap for source in sources}}
            for source in sorted(sources, key=lambda source: source[1:]):
                self._tally(source)

    def _tally(self, source: Source) -> _Tally:
        tally = self._by_source.get(source)
        if tally is not None:
            return tally
        if source.heap is None:
            tally = _Tally(self._handles.flow.declared.get(source.resource))
        else:
            slot = heap_slot(self._code, self._handles, source.heap, source.annotation)
            tally = self._by_slot.setdefault(slot, _Tally(slot.resource, slot))
            tally.non_uniform |= self._code.constant(source.heap, 3) != 0
        self._by_source[source] = tally
        return tally

    def _tallies(self, value: int) -> list[_Tally]:
        if value not in self._by_value:
            self._by_value[value] = [self._tally(source) for source in self._handles.sources(value)]
        tallies = self._by_value[value]
        if len(tallies) > 1:
            self._code.spend(len(tallies))
        return tallies

    def _note(self, handle: int, calls: list[int], access: str, sampler_position: int) -> None:
        """Enter some calls of one operation on one handle."""
        samplers = []
        if sampler_position != NONE:
            values = set(self._code.arguments(calls, sampler_position))
            samplers = [tally for value in values for tally in self._tallies(value) if tally.is_sampler]
            for sampler in samplers:
                sampler.access.add("read")
        tallies = self._tallies(handle)
        if len(tallies) > 1:
            self._code.spend(len(tallies) * (len(samplers) + len(calls)))
        for tally in tallies:
            if tally.is_sampler:  # it only shares a struct with the resource
                continue
            tally.access.add(access)
            tally.samplers.update(samplers)
            tally.calls.append((access, calls))

    def _unseen_calls(self) -> Iterator[int]:
        """Calls of functions in other libraries, and of operations that are newer than the table."""
        known = operations("dxil")
        yield from self._scope.external_calls()
        for operation, rows in self._scope.calls.items():
            if operation not in known or "reserved" in known[operation].traits:
                yield from rows

    def _note_escapes(self, row: int) -> None:
        values = [value for value in self._code.operands(row)[:-1] if self._handles.flow.may_hold_handle(value)]
        tallies = [tally for value in values for tally in self._tallies(value)]
        samplers = [tally for tally in tallies if tally.is_sampler]
        self._code.spend(len(tallies) * len(samplers))
        for tally in tallies:
            tally.escapes = True
            tally.access.update(_POSSIBLE.get(tally.resource.class_ if tally.resource else "uav", ["read"]))
            tally.samplers.update(samplers if tally.kind.startswith("Texture") else ())

    def _result(self, tally: _Tally) -> ResourceUse:
        samplers = tuple([name for _, name in sorted(set(map(_Tally.as_sampler, tally.samplers)))])
        if tally.resource is None or tally.kind not in RANGED_KINDS:
            return ResourceUse(tally.ordered_access(), samplers, exact=not tally.escapes)
        limit = min(tally.resource.size or tally.resource.stride or _LARGEST_CBUFFER, UNSET)
        read: set[Piece] = set(EVERYTHING if tally.escapes else ())
        written: set[Piece] = set()
        for access, calls in tally.calls:
            if access != "query":
                (written if access == "write" else read).update(self._footprints.of(calls, tally.kind))
        exact = not any(step for _, _, step, _ in read | written)
        read_ranges = byte_ranges(self._code, read, limit)
        touched = byte_ranges(self._code, read | written, limit) if written else read_ranges
        return ResourceUse(tally.ordered_access(), samplers, read_ranges, exact, touched)

    def _index_source(self, field: Field, positions: dict[_Tally, int]) -> IndexSource | None:
        if field.cbuffer.resource:
            return IndexSource(field.cbuffer.resource, field.offset, field.add)
        cbuffer = self._by_source.get(field.cbuffer)
        return IndexSource(("heap", positions[cbuffer]), field.offset, field.add) if cbuffer else None


@cache
def _roles(opcode: int) -> tuple[list[tuple[int, str]], int]:
    """Each argument of an operation that is a resource, with its access; and the argument that is a sampler."""
    operation = operations("dxil").get(opcode)
    if operation is None:
        return [], NONE
    names = ["opcode", *(name.lower() for name in operation.operands)]
    resources = [(at, _access(operation, name)) for at, name in enumerate(names) if name in _RESOURCE_OPERANDS]
    return resources, names.index("sampler") if "sampler" in names else NONE


def _access(operation: Operation, operand: str) -> str:
    name = operation.name
    if name in _QUERIES or operand == "sampledtex":  # sampler feedback needs only that texture's size
        return "query"
    if name.startswith("Atomic") or name == "BufferUpdateCounter" or "Accumulate" in name:
        return "atomic"
    return "write" if "Store" in name or operand == "feedbacktex" else "read"
