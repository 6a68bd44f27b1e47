"""The RDEF part: FXC's names for what a shader binds, and the layouts of its buffers."""

from typing import Any

from construct import Int8ul, Int32ul, Padding

from dxilkit.container.enums import UNSET, UNTYPED_FORMATS, name_in
from dxilkit.container.layout import Layout, newest_within
from dxilkit.container.part import Part
from dxilkit.reflection.rdef_variables import VariableReader
from dxilkit.reflection.records import Resource
from dxilkit.reflection.sm4_declarations import RETURN_FORMATS

_HEADER = Layout(
    "buffer_count" / Int32ul,
    "buffers_offset" / Int32ul,
    "binding_count" / Int32ul,
    "bindings_offset" / Int32ul,
    "minor" / Int8ul,
    "major" / Int8ul,
    Padding(6),  # the stage and the compiler's flags
    "creator" / Int32ul,
)
# Model 5 goes on with a mark, the header's size, and the size of each kind of record.
_SIZES = Layout(Padding(8), "buffer" / Int32ul, "binding" / Int32ul, "variable" / Int32ul)
_BUFFER = Layout(
    "name" / Int32ul, "count" / Int32ul, "variables_offset" / Int32ul, "size" / Int32ul, Padding(4), "type" / Int32ul
)
_BINDING = Layout(  # D3D11_SHADER_INPUT_BIND_DESC
    "name" / Int32ul,
    "type" / Int32ul,
    "return_type" / Int32ul,
    "dimension" / Int32ul,
    "samples" / Int32ul,  # or a structure's stride
    "register" / Int32ul,
    "count" / Int32ul,
    "flags" / Int32ul,
)
_BINDINGS = (_BINDING, _BINDING.extended("space" / Int32ul, "id" / Int32ul))

# The class and kind of each D3D_SHADER_INPUT_TYPE. A typed resource's kind is its dimension.
_INPUT_TYPES = (
    ("cbuffer", "CBuffer"), ("srv", "TBuffer"), ("srv", "typed"), ("sampler", "Sampler"), ("uav", "typed"),
    ("srv", "StructuredBuffer"), ("uav", "StructuredBuffer"), ("srv", "RawBuffer"), ("uav", "RawBuffer"),
    *[("uav", "StructuredBuffer")] * 3,
)  # fmt: skip
_FIRST_WITH_COUNTER = 9  # append, consume and counted buffers
_DIMENSIONS = (
    "Invalid", "TypedBuffer", "Texture1D", "Texture1DArray", "Texture2D", "Texture2DArray", "Texture2DMS",
    "Texture2DMSArray", "Texture3D", "TextureCube", "TextureCubeArray", "TypedBuffer",
)  # fmt: skip
_BUFFER_TYPES = {"CBuffer": 0, "TBuffer": 1, "StructuredBuffer": 3}  # D3D_CBUFFER_TYPE
_COMPARISON = 0x2


def parse_rdef(part: Part) -> tuple[Resource, ...]:
    header = part.record(_HEADER, "the header")
    sizes = part.record(_SIZES, "the header", _HEADER.size) if header.major >= 5 else None
    buffer_size, binding_size = (sizes.buffer, sizes.binding) if sizes else (_BUFFER.size, _BINDING.size)
    reader = VariableReader(part, sizes.variable if sizes else None)
    rows = part.records(_BUFFER, "the buffer list", header.buffers_offset, header.buffer_count, buffer_size)
    buffers = {(row.type, reader.name(row.name)): row for row in reversed(rows)}
    layout = newest_within(binding_size, _BINDINGS)
    bindings = part.records(layout, "the binding list", header.bindings_offset, header.binding_count, binding_size)
    return tuple(_with_layout(_resource(part, row, reader.name(row.name)), buffers, reader) for row in bindings)


def parse_creator(part: Part) -> str:
    """The compiler's name and version."""
    return part.string(part.record(_HEADER, "the header").creator, "the compiler's name")


def _resource(part: Part, row: Any, name: str) -> Resource:
    if row.type >= len(_INPUT_TYPES):
        raise part.error(f"the binding {name!r} has the unknown type {row.type}")
    class_, kind = _INPUT_TYPES[row.type]
    count = None if row.count in (0, UNSET) else row.count
    resource = Resource(
        name, class_, getattr(row, "id", row.register), getattr(row, "space", 0), row.register, count, kind
    )
    if kind == "typed":
        kind = name_in(_DIMENSIONS, row.dimension)
        return resource._replace(
            kind=kind,
            format=name_in(RETURN_FORMATS, row.return_type),
            components=(row.flags >> 2 & 3) + 1,
            samples=row.samples if "MS" in kind and row.samples not in (0, UNSET) else None,
        )
    return resource._replace(
        format="u32" if kind == "TBuffer" else UNTYPED_FORMATS.get(kind),
        stride=row.samples if kind == "StructuredBuffer" else None,
        comparison=kind == "Sampler" and bool(row.flags & _COMPARISON),
        counter=row.type >= _FIRST_WITH_COUNTER,
    )


def _with_layout(resource: Resource, buffers: dict[tuple[int, str], Any], reader: VariableReader) -> Resource:
    wanted = _BUFFER_TYPES.get(resource.kind, -1)
    # The buffer of an array of resources is named after its first one.
    buffer = buffers.get((wanted, resource.name or "")) or buffers.get((wanted, f"{resource.name}[0]"))
    if buffer is None:
        return resource
    in_registers = resource.kind != "StructuredBuffer"
    variables = reader.variables(buffer.variables_offset, buffer.count, in_registers)
    return resource._replace(size=buffer.size if in_registers else None, variables=variables)
