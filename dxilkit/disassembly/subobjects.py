"""A ray tracing library's subobjects, as DXC's header shows them."""

from collections.abc import Iterator

from dxilkit.container.part import Part
from dxilkit.container.rdat import SUBOBJECT_KINDS, Subobject, read_subobjects
from dxilkit.container.rdat_tables import Tables
from dxilkit.reflection import subobjects as declared
from dxilkit.reflection.dxil_module import DxilModule

_STATE_FLAGS = {
    0: "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS",
    1: "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS",
    2: "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS",
}
_PIPELINE_FLAGS = {
    8: "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES",
    9: "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES",
    10: "RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS",
}
_HIT_GROUPS: dict[int | None, str] = {0: "Triangle", 1: "ProceduralPrimitive"}


def subobjects(program: DxilModule, runtime_data: Part | None) -> Iterator[str]:
    """The subobjects in RDAT, or else those in the metadata, where a root signature keeps its source text."""
    found = read_subobjects(Tables(runtime_data)) if runtime_data else ()
    sources: dict[str, str] = {}
    if not found and program.stage == "library":
        found = declared.read_subobjects(program)
        sources = {node[0]: node[-1] for node in program.module.data("dx.subobjects") if isinstance(node[-1], str)}
    if known := [subobject for subobject in found if subobject.kind in SUBOBJECT_KINDS.values()]:
        yield from (";", "; Subobjects:", ";")
        yield from (f";  {each.kind} {each.name} = {{ {_contents(each, sources.get(each.name))} }};" for each in known)
        yield ";"


def _contents(subobject: Subobject, source: str | None) -> str:
    depth = f"MaxTraceRecursionDepth = {subobject.max_recursion_depth}"
    match subobject.kind:
        case "StateObjectConfig":
            return _flags(subobject.flags or 0, _STATE_FLAGS, "<invalid StateObjectFlag>")
        case "SubobjectToExportsAssociation":
            exports = ", ".join(f'"{export}"' for export in subobject.exports or ())
            return f'"{subobject.subobject}", {{ {exports} }} '
        case "RaytracingShaderConfig":
            payload, attributes = subobject.max_payload_bytes, subobject.max_attribute_bytes
            return f"MaxPayloadSizeInBytes = {payload}, MaxAttributeSizeInBytes = {attributes}"
        case "RaytracingPipelineConfig":
            return depth
        case "RaytracingPipelineConfig1":
            flags = _flags(subobject.flags or 0, _PIPELINE_FLAGS, "<invalid RaytracingPipelineFlags>")
            return f"{depth}, Flags = {flags}"
        case "HitGroup":
            return (
                f"HitGroupType = {_HIT_GROUPS.get(subobject.hit_group_type, '<invalid HitGroupType>')}, "
                f'Anyhit = "{subobject.any_hit}", Closesthit = "{subobject.closest_hit}", '
                f'Intersection = "{subobject.intersection}"'
            )
    return f"<{len(subobject.root_signature or b'')} bytes>" + (f', "{source}"' if source else "")


def _flags(flags: int, names: dict[int, str], unknown: str) -> str:
    return " | ".join(names.get(bit, unknown) for bit in range(flags.bit_length()) if flags >> bit & 1) or "0"
