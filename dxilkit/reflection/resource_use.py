"""Declared resources, joined with what the analysis found that the code does with them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dxilkit.container.enums import CLASSES
from dxilkit.native import NONE
from dxilkit.reflection.records import Resource, Variable
from dxilkit.reflection.resources import BUFFER_KINDS, annotated_resource
from dxilkit.reflection.scope import HeapUse, Key, ResourceUse, Scope
from dxilkit.reflection.variable_use import Reach, reach, with_use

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
    use = scope.resources.get((binding.class_, binding.id), _UNUSED)
    found = reach(use.spans, variables or ()) if binding.kind in BUFFER_KINDS else None
    return _joined(binding, variables and found and with_use(variables, found.touched, found.certain), use, found)


def touched_resources(scope: Scope, resources: Mapping[Key, Resource], scopes: int) -> tuple[Resource, ...]:
    """The resources that a scope touches, as declared but without variables. `scopes` is as in `reach`."""
    pairs = [(resources[key], use) for key, use in scope.resources.items() if key in resources]
    return tuple(
        _joined(one, None, use, reach(use.spans, one.variables or (), scopes) if one.kind in BUFFER_KINDS else None)
        for one, use in sorted(pairs, key=lambda pair: (CLASSES.index(pair[0].class_), pair[0].id))
    )


def _joined(binding: Resource, variables: object, use: ResourceUse, found: Reach | None) -> Resource:
    ranges = tuple(found.read) if found else None
    return Resource._make((*binding[:_DECLARED_FIELDS], variables, use.access, use.samplers, ranges, use.exact))


def by_key(resources: Iterable[Resource]) -> dict[Key, Resource]:
    return {(resource.class_, resource.id): resource for resource in resources}


def heap_resources(scope: Scope, resources: Mapping[Key, Resource]) -> tuple[HeapResource, ...]:
    return tuple(_heap_resource(taken, resources) for taken in scope.heap)


def _heap_resource(taken: HeapUse, resources: Mapping[Key, Resource]) -> HeapResource:
    row, use, _ = taken
    annotated = None if row.basic == NONE else annotated_resource(row.basic, row.extra)
    return HeapResource(
        annotated.class_ if annotated else "sampler" if row.is_sampler_heap else None,
        annotated.kind if annotated else None,
        annotated.format if annotated else None,
        None if row.index == NONE else row.index,
        _index_origin(taken, resources),
        bool(row.is_non_uniform),
        use.access,
        use.samplers,
        tuple(reach(use.spans, ()).read) if annotated and annotated.kind in BUFFER_KINDS else None,
        use.exact,
    )


def _index_origin(taken: HeapUse, resources: Mapping[Key, Resource]) -> IndexOrigin | None:
    offset, add = taken.row.field_offset, taken.row.field_add
    if taken.cbuffer is None:
        return None
    if taken.cbuffer not in resources:
        return IndexOrigin(f"heap resource {taken.cbuffer[1]}", offset, None, add)
    cbuffer = resources[taken.cbuffer]
    return IndexOrigin(cbuffer.binding, offset, field_path(cbuffer.variables or (), offset), add)


def field_path(variables: Iterable[Variable], offset: int, *, is_indexed: bool = False) -> str | None:
    """The HLSL expression for the field at `offset`, such as `draws[2].material.y` or `draws[?].id`."""
    variable = next((one for one in variables if 0 <= offset - one.offset < one.size), None)
    if variable is None:
        return None
    name, inside = variable.name, offset - variable.offset
    if variable.stride:
        element, inside = divmod(inside, variable.stride)
        name += "[?]" if is_indexed else f"[{element}]"
    field = field_path(variable.members, variable.offset + inside, is_indexed=is_indexed)
    size = variable.size - (variable.stride or 0) * ((variable.elements or 1) - 1)
    if variable.row_major is None and 0 <= inside < size and 1 < (columns := variable.columns or 0) <= 4:
        field = "xyzw"[inside * columns // size]
    return f"{name}.{field}" if field else name
