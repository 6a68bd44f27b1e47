"""What a program's own declarations say, which is all that is left when RDEF has been stripped."""

from dxilkit.container.enums import UNTYPED_FORMATS, name_in, range_size
from dxilkit.container.program import Program
from dxilkit.reflection.records import Resource
from dxilkit.reflection.sm4_tokens import Declaration, declarations

# By D3D_RESOURCE_RETURN_TYPE. The sixth is "mixed", which a tbuffer has and DXC gives as u32.
RETURN_FORMATS = ("invalid", "unorm_f32", "snorm_f32", "i32", "u32", "f32", "u32", "f64")
_MIXED = 6
_DIMENSIONS = (
    "Invalid", "TypedBuffer", "Texture1D", "Texture2D", "Texture2DMS", "Texture3D", "TextureCube", "Texture1DArray",
    "Texture2DArray", "Texture2DMSArray", "TextureCubeArray",
)  # fmt: skip
# The class and kind that each opcode declares. A typed resource has its kind in its controls.
_BINDINGS = {
    "dcl_constant_buffer": ("cbuffer", "CBuffer"),
    "dcl_sampler": ("sampler", "Sampler"),
    "dcl_resource": ("srv", "typed"),
    "dcl_resource_raw": ("srv", "RawBuffer"),
    "dcl_resource_structured": ("srv", "StructuredBuffer"),
    "dcl_uav_typed": ("uav", "typed"),
    "dcl_uav_raw": ("uav", "RawBuffer"),
    "dcl_uav_structured": ("uav", "StructuredBuffer"),
}
_COMPARISON_MODE = 1
_INPUT_REGISTER = 1
_GLOBALLY_COHERENT, _RASTERIZER_ORDERED, _HAS_COUNTER = 1 << 16, 1 << 17, 1 << 23


def declared_resources(program: Program) -> tuple[Resource, ...]:
    """They have no names, and a constant buffer's size is only as much as the code reads."""
    return tuple(_resource(found) for found in declarations(program) if found.name in _BINDINGS)


def declared_interpolations(program: Program) -> dict[tuple[int, int], int]:
    """The DXIL::InterpolationMode of each (register, column) that a pixel shader declares as an input."""
    modes: dict[tuple[int, int], int] = {}
    for found in declarations(program):
        if found.name.startswith("dcl_input_ps") and found.register_kind == _INPUT_REGISTER:
            register = found.register_and_values(0)[0][0]
            modes |= {(register, column): found.controls >> 11 & 15 for column in found.columns}
    return modes


def _resource(found: Declaration) -> Resource:
    """Model 5.1 declares [id, first, last] and ends with a space. Before it, a register is its own ID."""
    class_, kind = _BINDINGS[found.name]
    has_value = kind in ("typed", "StructuredBuffer")
    indices, _ = found.register_and_values(0)
    if len(indices) == 3:
        values = list(found.register_and_values(1 + (has_value or kind == "CBuffer"))[1][:-1])
        space = found.body.word("a declaration", len(found.body.data) - 4)  # vkd3d can put a spare token before it
        resource = Resource(None, class_, indices[0], space, indices[1], range_size(*indices[1:]), kind)
    else:
        values = [*indices[1:], *found.register_and_values(has_value)[1]]
        resource = Resource(None, class_, indices[0], 0, indices[0], 1, kind)
    resource = _with_details(resource, found.controls, values[-1] if values else 0)
    if class_ != "uav":
        return resource
    return resource._replace(
        globally_coherent=bool(found.controls & _GLOBALLY_COHERENT),
        rasterizer_ordered=bool(found.controls & _RASTERIZER_ORDERED),
        counter=bool(found.controls & _HAS_COUNTER),
    )


def _with_details(resource: Resource, controls: int, value: int) -> Resource:
    """`value` is a constant buffer's length in registers, a structure's stride, or the types of four components."""
    if resource.kind == "CBuffer":
        return resource._replace(size=16 * value or None)
    if resource.kind == "Sampler":
        return resource._replace(comparison=controls >> 11 & 15 == _COMPARISON_MODE)
    if resource.kind in UNTYPED_FORMATS:
        return resource._replace(format=UNTYPED_FORMATS[resource.kind], stride=value or None)
    kind = name_in(_DIMENSIONS, controls >> 11 & 31)
    return resource._replace(
        kind="TBuffer" if (kind, resource.class_, value & 15) == ("TypedBuffer", "srv", _MIXED) else kind,
        format=name_in(RETURN_FORMATS, value & 15),
        samples=(controls >> 16 & 0x7F or None) if "MS" in kind else None,
    )
