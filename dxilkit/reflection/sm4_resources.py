"""What a shader of model 4 or 5 binds, from RDEF and its declarations together."""

from dxilkit.container.container import Container
from dxilkit.reflection.bindings_table import table_order
from dxilkit.reflection.rdef import parse_rdef
from dxilkit.reflection.records import Resource
from dxilkit.reflection.sm4_declarations import declared_resources


def read_resources(container: Container, *, use_rdef: bool = True) -> tuple[Resource, ...]:
    """In the order of the bindings table. Without `use_rdef`, which is for a damaged part, they have no names."""
    resources = declared_resources(container.program) if container.program else ()
    if use_rdef and (part := container.part("RDEF")):
        declared = {(resource.class_, resource.id): resource for resource in resources}
        resources = tuple(_merged(named, declared.get((named.class_, named.id))) for named in parse_rdef(part))
    return tuple(sorted(resources, key=lambda resource: (table_order(resource), resource.id)))


def _merged(named: Resource, declared: Resource | None) -> Resource:
    """RDEF does not say how a UAV is ordered."""
    if declared is None:
        return named
    return named._replace(globally_coherent=declared.globally_coherent, rasterizer_ordered=declared.rasterizer_ordered)
