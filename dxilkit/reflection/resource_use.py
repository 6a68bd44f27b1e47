"""Declared resources, joined with what the analysis found that the code does with them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dxilkit.native import NONE
from dxilkit.reflection.handle_properties import annotated_resource
from dxilkit.reflection.records import Resource, Variable
from dxilkit.reflection.resources import BUFFER_KINDS
from dxilkit.reflection.scope import HeapUse, Key, ResourceUse, Scope
from dxilkit.reflection.variable_use import reach, with_use

_UNUSED = ResourceUse()
_DECLARED_FIELDS = Resource._fields.index("variables")


class IndexOrigin(NamedTuple):
    """A heap index that is a constant buffer's field, plus a constant."""

    cbuffer: str  # its binding, such as b0,space1, or its place among the heap resources
    offset: int
    variable: str | None  # None where names were stripped
    add: int


class HeapResource(NamedTuple):
    class_: str | None
    kind: str | None
    format: str | None
    index: int | None  # type: ignore[assignment]  # if it is a constant
    index_from: IndexOrigin | None
    non_uniform: bool
    access: tuple[str, ...]
    samplers: tuple[str, ...]
    read_ranges: tuple[tuple[int, int], ...] | None
    exact: bool


def used_resource(binding: Resource, variables: tuple[Variable, ...] | None, scope: Scope | None) -> Resource:
    if scope is None:
        return binding._replace(variables=variables)
    use, ranges = scope.resources.get((binding.class_, binding.id), _UNUSED), None
    if binding.kind in BUFFER_KINDS:
        read, touched, certain = reach(use.spans, variables or ())
        variables, ranges = variables and with_use(variables, touched, certain), tuple(read)
    return Resource._make((*binding[:_DECLARED_FIELDS], variables, use.access, use.samplers, ranges, use.exact))


def heap_resources(scope: Scope, resources: Iterable[Resource]) -> tuple[HeapResource, ...]:
    by_key = {(resource.class_, resource.id): resource for resource in resources} if scope.heap else {}
    return tuple(_heap_resource(taken, by_key) for taken in scope.heap)


def _heap_resource(taken: HeapUse, by_key: Mapping[Key, Resource]) -> HeapResource:
    row, use, _ = taken
    annotated = None if row.basic == NONE else annotated_resource(row.basic, row.extra)
    return HeapResource(
        annotated.class_ if annotated else "sampler" if row.is_sampler_heap else None,
        annotated.kind if annotated else None,
        annotated.format if annotated else None,
        None if row.index == NONE else row.index,
        _index_origin(taken, by_key),
        bool(row.is_non_uniform),
        use.access,
        use.samplers,
        tuple(reach(use.spans, ()).read) if annotated and annotated.kind in BUFFER_KINDS else None,
        use.exact,
    )


def _index_origin(taken: HeapUse, by_key: Mapping[Key, Resource]) -> IndexOrigin | None:
    offset, add = taken.row.field_offset, taken.row.field_add
    if taken.cbuffer is None:
        return None
    if taken.cbuffer not in by_key:
        return IndexOrigin(f"heap resource {taken.cbuffer[1]}", offset, None, add)
    cbuffer = by_key[taken.cbuffer]
    return IndexOrigin(cbuffer.binding, offset, _path(cbuffer.variables or (), offset), add)


def _path(variables: Iterable[Variable], offset: int) -> str | None:
    """The HLSL expression for the 32-bit field at `offset`, such as `draws[2].material.y`."""
    variable = next((one for one in variables if 0 <= offset - one.offset < one.size), None)
    if variable is None:
        return None
    name, inside = variable.name, offset - variable.offset
    if variable.stride:
        element, inside = divmod(inside, variable.stride)
        name += f"[{element}]"
    field = _path(variable.members, variable.offset + inside)
    if variable.row_major is None and inside < 16 and (variable.columns or 0) > 1:
        field = "xyzw"[inside // 4]
    return f"{name}.{field}" if field else name
