"""The resource behind a handle, in a module that is being edited.

Only a handle made directly from one binding is followed: a choice between handles cannot be folded anyway.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dxilkit.container.enums import CLASSES, name_in
from dxilkit.ir.codes import ConstantCode
from dxilkit.reflection.handle_properties import annotated_resource
from dxilkit.reflection.records import Resource
from dxilkit.rewrite.writer.draft import Constant, Draft, Global, Instruction, Metadata, Value

CREATIONS = ("CreateHandle", "CreateHandleFromBinding")
_LONGEST_CHAIN = 8  # annotations, a library's handle, a load and a cast or two; a damaged file may have a cycle


class Handle(NamedTuple):
    resource: Resource | None = None  # None if it is from a heap or cannot be followed
    element: int | None = None  # of a resource array; None if it is chosen at run time
    annotation: Resource | None = None
    is_from_heap: bool = False


class Handles:
    """`resources` are the module's declarations, in order."""

    def __init__(self, draft: Draft, resources: Sequence[Resource]) -> None:
        self.resources = resources
        self._by_id = {(resource.class_, resource.id): resource for resource in resources}
        self._by_register = {(resource.class_, resource.space, resource.register): resource for resource in resources}
        records = (record for records in resource_records(draft) for record in records)
        symbols = zip(map(symbol_of, records), resources, strict=True)
        self.by_symbol = {symbol: resource for symbol, resource in symbols if symbol}

    def follow(self, value: Value) -> Handle:
        annotation = None
        element: int | None = 0
        for _ in range(_LONGEST_CHAIN):
            if isinstance(value, Global):
                return Handle(self.by_symbol.get(value), element, annotation)
            name, operands = _parts(value)
            if name == "AnnotateHandle":
                words = _struct_fields(operands[2], 2)
                value, annotation = operands[1], annotation or (annotated_resource(*words) if words else None)
            elif name == "CreateHandleForLib":
                value = operands[1]
            elif name in ("load", "bitcast"):
                value = operands[0]
            elif name == "getelementptr" and len(operands) == 3 and operands[1].bits == 0 and element == 0:
                value, element = operands[0], operands[2].bits
            elif name in CREATIONS:
                return Handle(*self._created(name, operands), annotation)
            else:
                return Handle(annotation=annotation, is_from_heap=name == "CreateHandleFromHeap")
        return Handle()

    def _created(self, name: str, operands: Sequence[Value]) -> tuple[Resource | None, int | None]:
        if name == "CreateHandle":
            class_, id_, register = (operand.bits for operand in operands[1:4])
            resource = None if class_ is None or id_ is None else self._by_id.get((name_in(CLASSES, class_), id_))
        else:
            binding, register = _struct_fields(operands[1], 4), operands[2].bits
            resource = (
                self._by_register.get((name_in(CLASSES, binding[3]), binding[2], binding[0])) if binding else None
            )
        if resource is None or resource.register is None:
            return resource, None
        return resource, 0 if resource.count == 1 else None if register is None else register - resource.register


def resource_records(draft: Draft) -> list[list[Metadata]]:
    """The records of dx.resources, by class. `Program.declarations` has checked their shape."""
    nodes = draft.named_metadata.get("dx.resources")
    lists = nodes[0].items[: len(CLASSES)] if nodes else []
    return [[record for record in records.items if record] if records else [] for records in lists]


def symbol_of(record: Metadata) -> Global | None:
    """The global variable that stands for a resource, if one does."""
    value = item.value if (item := record.items[1]) else None
    if isinstance(value, Constant) and value.code == ConstantCode.CAST:
        value = value.fields[2]
    return value if isinstance(value, Global) else None


def _parts(value: Value) -> tuple[str, Sequence[Value]]:
    """The operation and operands of an instruction, or of a constant address."""
    if isinstance(value, Instruction):
        return value.operation or value.opcode, value.operands
    if isinstance(value, Constant):
        names = {ConstantCode.CAST: "bitcast", ConstantCode.GEP: "getelementptr"}
        code = ConstantCode.GEP if value.code == ConstantCode.INBOUNDS_GEP else value.code
        return names.get(code, ""), [field for field in value.fields if isinstance(field, Value)]
    return "", ()


def _struct_fields(value: Value, count: int) -> list[int] | None:
    if isinstance(value, Constant) and value.code == ConstantCode.NULL:
        return [0] * count
    if isinstance(value, Constant) and value.code == ConstantCode.AGGREGATE:
        numbers = [field.bits for field in value.fields]
        return numbers if len(numbers) == count and None not in numbers else None
    return None
