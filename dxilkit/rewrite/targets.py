"""The resource or signature element that each call of a draft is about: the analysis' rows, by instruction."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from dxilkit.ir.codes import ConstantCode, TypeCode
from dxilkit.native import NONE
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import annotated_resource
from dxilkit.reflection.scope import Scope
from dxilkit.rewrite.writer.draft import Constant, Draft, Global, Instruction, Value

Port: TypeAlias = Any  # a `SignatureAccess` whose element and column are known
_LONGEST_CHAIN = 8  # of annotations, or of steps in an address; a damaged file may have a cycle


class Handle(NamedTuple):
    resource: Resource | None = None  # None if it is from a heap, passed in, or one of several
    element: int | None = None  # of a resource array; None if it is chosen at run time
    is_from_heap: bool = False


class Targets:
    """The resources and signature elements of a draft's calls.

    The draft is as it was loaded from the analysis' module. `resources` are that module's, with their names.
    """

    def __init__(self, draft: Draft, analysis: Analysis, resources: Sequence[Resource]) -> None:
        self.ports, self._resources = ports_by_instruction(draft, analysis), resources
        self._handles = {draft.values[row.value]: row for row in analysis.batch.rows("handles")}
        rows = zip(analysis.program.resource_rows, resources, strict=True)
        self._symbols = {draft.values[row.symbol]: resource for row, resource in rows if row.symbol != NONE}

    def handle(self, value: Value) -> Handle:
        """What a handle stands for. The element is read from the draft, because folding makes indices constant."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(value, Instruction) or not (row := self._handles.get(value)):
                break  # the analysis sees through calls too, but a library's function may have other callers
            if (made := value.facts.handle) == "annotate":
                value = value.operands[1]
            elif made == "from_global":
                symbol, element = _loaded_from(value.operands[1])
                return Handle(self._symbols.get(symbol), element) if symbol else Handle()
            elif row.resource == NONE:
                return Handle(is_from_heap=row.is_from_heap)
            else:
                resource, index = self._resources[row.resource], value.argument("index")
                if resource.count == 1 or not index or index.bits is None or resource.register is None:
                    return Handle(resource, 0 if resource.count == 1 else None)
                return Handle(resource, index.bits - resource.register)
        return Handle()

    def described(self, value: Value) -> Resource | None:
        """A handle's resource, or else what its annotation says."""
        resource = self.handle(value).resource
        if not resource and isinstance(value, Instruction) and value.facts.handle == "annotate":
            match value.operands[2]:
                case Constant(fields=[Value(bits=int(basic)), Value(bits=int(extra))]):
                    return annotated_resource(basic, extra)
        return resource


def ports_by_instruction(draft: Draft, analysis: Analysis) -> dict[Instruction, Port]:
    """The signature access of each load and store. `analysis` is of the code that the draft holds now."""
    code = list(draft.instructions())
    functions = analysis.bodies.keys() & {row.function for row in analysis.program.entry_rows}
    scopes = [analysis.shader] if analysis.program.entry else map(analysis.function, functions)
    return {code[port.instruction]: port for scope in scopes for port in ports(scope)}


def ports(scope: Scope) -> Iterator[Port]:
    return (it for it in scope.signature_accesses if it.element and it.column in range(it.element.columns))


def is_use(port: Port, stage: str | None) -> bool:
    """Whether an access counts as a use of its element. A hull shader's reading back of its outputs does not."""
    return bool(port.is_store or port.signature == "inputs" or stage == "domain")


def _loaded_from(value: Value) -> tuple[Global | None, int | None]:
    """The global that a value is loaded from, and the element. Those of `t[2][3]` count as registers do."""
    offsets: list[int | None] = []
    for _ in range(_LONGEST_CHAIN):
        match value:
            case Global():
                return value, None if None in offsets else sum(filter(None, offsets))
            case Instruction(opcode="load" | "bitcast" | "getelementptr"):
                value, *indices = value.operands
            case Constant(code=ConstantCode.CAST | ConstantCode.GEP | ConstantCode.INBOUNDS_GEP):
                value, *indices = (field for field in value.fields if isinstance(field, Value))
            case _:
                break
        offsets += [_offset(value, indices)] if indices else []
    return None, None


def _offset(pointer: Value, indices: list[Value]) -> int | None:
    offset, type_ = 0, pointer.type
    for index in indices:
        if index.bits is None or not type_.element:
            return None
        offset, type_ = offset * type_.length + index.bits, type_.element
    while type_.code == TypeCode.ARRAY and type_.element:
        offset, type_ = offset * type_.length, type_.element
    return offset
