"""What shader models 4 and 5 can say in place of DXIL's metadata."""

import math
from collections.abc import Iterable

from construct import Float32l

from dxilkit.container.container import Container
from dxilkit.container.enums import name_in
from dxilkit.container.program import Program
from dxilkit.reflection.bindings_table import table_order
from dxilkit.reflection.elements import INTERPOLATIONS
from dxilkit.reflection.properties import (
    DOMAINS,
    INPUT_PRIMITIVES,
    OUTPUT_PRIMITIVES,
    PARTITIONINGS,
    TOPOLOGIES,
    Properties,
)
from dxilkit.reflection.rdef import parse_rdef
from dxilkit.reflection.records import Resource
from dxilkit.reflection.salvage import Salvage
from dxilkit.reflection.signature_rows import SignatureRow
from dxilkit.reflection.sm4_declarations import Declaration, declarations, declared_interpolations, declared_resources

# Declarations that hold a property in their opcode token, and those that hold it in the next.
_SETTINGS = {
    "dcl_gs_input_primitive": ("input_primitive", INPUT_PRIMITIVES),
    "dcl_gs_output_primitive_topology": ("output_topology", TOPOLOGIES),
    "dcl_input_control_point_count": ("input_control_points", ()),
    "dcl_output_control_point_count": ("output_control_points", ()),
    "dcl_tess_domain": ("domain", DOMAINS),
    "dcl_tess_partitioning": ("partitioning", PARTITIONINGS),
    "dcl_tess_output_primitive": ("output_primitive", OUTPUT_PRIMITIVES),
}
_COUNTS = {"dcl_max_output_vertex_count": "max_vertices", "dcl_gs_instance_count": "instances"}
_EARLY_DEPTH_STENCIL = 0x4
_MODEL_4_LEVELS = {"4.0": "10_0", "4.1": "10_1"}
# FXC leaves the system value of a pixel shader's outputs at zero, and the runtime goes by their names.
_OUTPUTS = {
    "sv_target": "Target", "sv_depth": "Depth", "sv_coverage": "Coverage", "sv_depthgreaterequal": "DepthGE",
    "sv_depthlessequal": "DepthLE", "sv_stencilref": "StencilRef",
}  # fmt: skip


def resources(container: Container, salvage: Salvage) -> tuple[Resource, ...]:
    """In the order of the bindings table. Where RDEF is stripped or damaged, they have no names."""
    found = declared_resources(container.program) if container.program else ()
    if (part := container.part("RDEF")) and (named := salvage.attempt(parse_rdef, part)) is not None:
        declared = {(resource.class_, resource.id): resource for resource in found}
        found = tuple(_with_ordering(one, declared.get((one.class_, one.id), one)) for one in named)
    return tuple(sorted(found, key=lambda resource: (table_order(resource), resource.id)))


def _with_ordering(named: Resource, declared: Resource) -> Resource:
    """RDEF does not say how a UAV is ordered."""
    return named._replace(globally_coherent=declared.globally_coherent, rasterizer_ordered=declared.rasterizer_ordered)


def properties(program: Program) -> Properties:
    """Under the names that DXIL's have. The two number their enumerations alike."""
    found: Properties = {"stream_mask": 1, "instances": 1} if program.stage == "geometry" else {}
    streams = 0
    for declaration in declarations(program):
        found |= _properties_of(declaration)
        if declaration.name == "dcl_stream":
            streams |= 1 << (declaration.register_and_values(0)[0][0] & 3)
    return found | {"stream_mask": streams} if streams else found


def min_feature_level(container: Container, model: str, features: Iterable[str]) -> str:
    if part := container.part("Aon9"):  # Direct3D 9 code, whose version token follows a size
        return "9_3" if part.data[4:5] == b"\1" else "9_1"
    return _MODEL_4_LEVELS.get(model) or ("11_1" if "uav_slots_64" in features else "11_0")


def with_system_values(outputs: Iterable[SignatureRow]) -> tuple[SignatureRow, ...]:
    return tuple(row._replace(system_value=row.system_value or _OUTPUTS.get(row.semantic.lower())) for row in outputs)


def with_interpolation(inputs: Iterable[SignatureRow], program: Program) -> tuple[SignatureRow, ...]:
    """Only the inputs that a pixel shader reads are declared with a mode."""
    modes = declared_interpolations(program)

    def interpolation(row: SignatureRow) -> str | None:
        places = [(row.register or 0, "xyzw".index(letter)) for letter in row.mask if row.register is not None]
        return next((name_in(INTERPOLATIONS, modes[place]) for place in places if place in modes), "") or None

    return tuple(row._replace(interpolation=interpolation(row)) for row in inputs)


def _properties_of(found: Declaration) -> Properties:
    setting = found.controls >> 11 & 63
    if found.name in _SETTINGS:
        key, names = _SETTINGS[found.name]
        return {key: name_in(names, setting) if names else setting}
    if found.name in _COUNTS:
        return {_COUNTS[found.name]: found.body.word("a declaration", 0)}
    if found.name == "dcl_thread_group":
        return {"threads": list(found.body.words("the thread group's size", 0, 3))}
    if found.name == "dcl_hs_max_tessfactor":
        factor = found.body.parse("tessellation_factor" / Float32l)
        return {"max_tess_factor": factor if math.isfinite(factor) else None}
    if found.name == "dcl_global_flags" and setting & _EARLY_DEPTH_STENCIL:
        return {"early_depth_stencil": True}
    return {}
