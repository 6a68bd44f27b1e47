"""Declared resources, joined with what the analysis found that the code does with them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dxilkit.analysis import results
from dxilkit.reflection.records import Resource, Variable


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


def used_resource(resource: Resource, uses: Mapping[results.Key, results.ResourceUse]) -> Resource:
    found = uses.get((resource.class_, resource.id), results.UNUSED)
    variables = resource.variables
    if variables:
        from dxilkit.reflection.layouts import with_use

        variables = with_use(variables, found.touched_ranges or ())
    unread = () if resource.kind in ("CBuffer", "TBuffer", "StructuredBuffer") else None
    return resource._replace(
        variables=variables,
        access=found.access,
        samplers=found.samplers,
        read_ranges=found.read_ranges or unread,
        exact=found.exact,
    )


def heap_resources(heap: Iterable[results.HeapResource], resources: Iterable[Resource]) -> tuple[HeapResource, ...]:
    by_key = {(resource.class_, resource.id): resource for resource in resources}
    return tuple(
        HeapResource(
            taken.resource_class,
            taken.kind,
            taken.format,
            taken.index,
            _index_origin(taken.index_from, by_key),
            taken.non_uniform,
            taken.use.access,
            taken.use.samplers,
            taken.use.read_ranges,
            taken.use.exact,
        )
        for taken in heap
    )


def _index_origin(source: results.IndexSource | None, by_key: dict[results.Key, Resource]) -> IndexOrigin | None:
    if source is None:
        return None
    if source.cbuffer not in by_key:
        return IndexOrigin(f"heap resource {source.cbuffer[1]}", source.offset, None, source.add)
    cbuffer = by_key[source.cbuffer]
    return IndexOrigin(cbuffer.binding, source.offset, _path(cbuffer.variables or (), source.offset), source.add)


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
