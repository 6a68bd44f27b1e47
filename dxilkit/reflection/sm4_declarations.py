"""What a program's own declarations say, which is all that is left when RDEF has been stripped."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.container.enums import UNTYPED_FORMATS, name_in, range_size
from dxilkit.container.part import Part
from dxilkit.container.program import Program
from dxilkit.data.operations import operation_name
from dxilkit.native import analyse
from dxilkit.reflection.records import Resource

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


class Declaration(NamedTuple):
    name: str  # of its opcode, in data/sm4_ops.tsv
    controls: int  # the opcode token, whose bits from 11 up depend on the opcode
    body: Part  # the tokens after that one

    def register_and_values(self, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The indices of the register that it declares, and the `count` tokens that follow them."""
        operand = self.body.word("a declaration", 0)
        dimensions = operand >> 20 & 3
        if not dimensions:
            raise self.body.error(f"the register of a {self.name} has no number")
        words = self.body.words("a declaration", 8 if operand >> 31 else 4, dimensions + count)
        return words[:dimensions], words[dimensions:]


def declarations(program: Program) -> Iterator[Declaration]:
    batch = analyse([program.code], "as_tokens", "declarations")
    batch.require(program.origin, program.part, "counting")
    code = Part(program.part or "", 0, program.code, program.origin)
    for start, length in batch.rows("declarations"):
        token, body = code.word("a declaration", 4 * start), code.slice(4 * start + 4, 4 * length - 4, "a declaration")
        yield Declaration(operation_name("sm4", token & 0x7FF), token, body)


def declared_resources(program: Program) -> tuple[Resource, ...]:
    """They have no names, and a constant buffer's size is only as much as the code reads."""
    return tuple(_resource(found) for found in declarations(program) if found.name in _BINDINGS)


def declared_interpolations(program: Program) -> dict[tuple[int, int], int]:
    """The DXIL::InterpolationMode of each (register, column) that a pixel shader declares as an input."""
    modes: dict[tuple[int, int], int] = {}
    for found in declarations(program):
        operand = found.body.word("a declaration", 0) if found.name.startswith("dcl_input_ps") else 0
        if operand >> 12 & 0xFF == _INPUT_REGISTER:
            register, mask = found.register_and_values(0)[0][0], operand >> 4
            modes |= {(register, column): found.controls >> 11 & 15 for column in range(4) if mask >> column & 1}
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
