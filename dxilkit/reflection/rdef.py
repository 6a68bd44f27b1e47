"""The RDEF part: FXC's names for what a shader binds, and the layouts of its buffers."""

from typing import Any

from construct import Computed, IfThenElse, Int8ul, Int32ul, Padding, Pointer, StopIf, Struct, this

from dxilkit.container.enums import UNSET, UNTYPED_FORMATS, name_in
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Table, words
from dxilkit.reflection.rdef_variables import VariableReader
from dxilkit.reflection.records import Resource
from dxilkit.reflection.sm4_declarations import RETURN_FORMATS

_HEADER = Record(
    "the header",
    *words("buffer_count", "buffers_offset", "binding_count", "bindings_offset"),
    "minor" / Int8ul,
    "major" / Int8ul,
    Padding(6),  # the stage and the compiler's flags
    "creator" / Int32ul,
)
# Model 5 goes on with a mark, the header's size, and the size of each kind of record.
_SIZES = Record("the header", Padding(8), *words("buffer", "binding", "variable"))
_MODEL_4_SIZES = {"buffer": 24, "binding": 32, "variable": 24}
_BUFFER = Record(
    "a buffer", *words("name", "count", "variables_offset", "size", "flags", "type"), stored_size=this.sizes.buffer
)
_BINDING = Record(  # D3D11_SHADER_INPUT_BIND_DESC, in which `samples` can be a structure's stride
    "a binding",
    *words("name", "type", "return_type", "dimension", "samples", "register", "count", "flags"),
    StopIf(this._.sizes.binding < 40),
    *words("space", "id"),
    stored_size=this.sizes.binding,
)
_RDEF = Struct(
    "header" / _HEADER,
    "sizes" / IfThenElse(this.header.major >= 5, _SIZES, Computed(_MODEL_4_SIZES)),
    "buffers" / Pointer(this.header.buffers_offset, Table("the buffer list", this.header.buffer_count, _BUFFER)),
    "bindings" / Pointer(this.header.bindings_offset, Table("the binding list", this.header.binding_count, _BINDING)),
)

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
    raw = part.parse(_RDEF)
    reader = VariableReader(part, raw.sizes["variable"], names_types=raw.header.major >= 5)
    buffers = {(row.type, reader.name(row.name)): row for row in reversed(raw.buffers)}
    return tuple(_with_layout(_resource(part, row, reader.name(row.name)), buffers, reader) for row in raw.bindings)


def parse_creator(part: Part) -> str:
    """The compiler's name and version."""
    return part.string(part.parse(_HEADER).creator, "the compiler's name")


def _resource(part: Part, row: Any, name: str) -> Resource:
    if row.type >= len(_INPUT_TYPES):
        raise part.error(f"the binding {name!r} has the unknown type {row.type}")
    class_, kind = _INPUT_TYPES[row.type]
    count = None if row.count in (0, UNSET) else row.count
    resource = Resource(name, class_, row.get("id", row.register), row.get("space", 0), row.register, count, kind)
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
