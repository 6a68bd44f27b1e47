"""The ray tracing subobjects of dx.subobjects. Putting a module in a container moves them to RDAT."""

from typing import Any

from dxilkit.container.rdat import Subobject
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.schema import Malformed, blob, expect


def read_subobjects(program: DxilModule) -> tuple[Subobject, ...]:
    return program.read("dx.subobjects", lambda nodes: tuple(map(_subobject, nodes)))


def _subobject(node: Any) -> Subobject:
    match node:
        case (str(name), 0, int(flags), *_):
            return Subobject("StateObjectConfig", name, flags=flags)
        case (str(name), 1 | 2 as kind, data, *_):
            scope = "Global" if kind == 1 else "Local"
            return Subobject(f"{scope}RootSignature", name, root_signature=blob(data, "a root signature"))
        case (str(name), 8, str(subobject), tuple(exports), *_):
            names = tuple(expect(str, export, "an export") for export in exports)
            return Subobject("SubobjectToExportsAssociation", name, subobject=subobject, exports=names)
        case (str(name), 9, int(payload), int(attributes), *_):
            return Subobject("RaytracingShaderConfig", name, max_payload_bytes=payload, max_attribute_bytes=attributes)
        case (str(name), 10, int(depth), *_):
            return Subobject("RaytracingPipelineConfig", name, max_recursion_depth=depth)
        case (str(name), 11, int(type_), str(intersection), str(any_hit), str(closest_hit), *_):
            group = Subobject("HitGroup", name, hit_group_type=type_)
            return group._replace(intersection=intersection, any_hit=any_hit, closest_hit=closest_hit)
        case (str(name), 12, int(depth), int(flags), *_):
            return Subobject("RaytracingPipelineConfig1", name, max_recursion_depth=depth, flags=flags)
        case (str(name), int(kind), *_) if kind > 12:
            return Subobject(str(kind), name)
    raise Malformed("a subobject is malformed")
