"""The RDEF part: FXC's names for what a shader binds, and the layouts of its buffers."""

from typing import Any

from construct import Bytes, Computed, IfThenElse, Int8ul, Int16ul, Int32ul, Padding, Pointer, StopIf, Struct, this

from dxilkit import limits
from dxilkit.container.enums import UNSET, UNTYPED_FORMATS, name_in
from dxilkit.container.part import ExpansionLimit, Part
from dxilkit.container.schema import Record, Table, words
from dxilkit.reflection.records import Resource, Variable

_HEADER = Record(
    "the header",
    *words("buffer_count", "buffers_offset", "binding_count", "bindings_offset"),
    "minor" / Int8ul,
    "major" / Int8ul,
    "stage" / Bytes(2),
    Padding(4),  # the compiler's flags
    "creator" / Int32ul,
    "is_long" / Computed((this.major >= 5) | (this.stage == b"FL")),
)
# Model 5, and a library's function of any model, go on with a mark, the header's size, and each record's size.
_SIZES = Record("the header", Padding(8), *words("buffer", "binding", "variable"))
_MODEL_4_SIZES = {"buffer": 24, "binding": 32, "variable": 24}
_BUFFER = Record("a buffer", *words("name", "count", "offset", "size", "flags", "type"), stored_size=this.sizes.buffer)
_BINDING = Record(  # D3D11_SHADER_INPUT_BIND_DESC, in which `samples` can be a structure's stride
    "a binding",
    *words("name", "type", "return_type", "dimension", "samples", "register", "count", "flags"),
    StopIf(this._.sizes.binding < 40),
    *words("space", "id"),
    stored_size=this.sizes.binding,
)
_RDEF = Struct(
    "header" / _HEADER,
    "sizes" / IfThenElse(this.header.is_long, _SIZES, Computed(_MODEL_4_SIZES)),
    "buffers" / Pointer(this.header.buffers_offset, Table("the buffer list", this.header.buffer_count, _BUFFER)),
    "bindings" / Pointer(this.header.bindings_offset, Table("the binding list", this.header.binding_count, _BINDING)),
)
_VARIABLE = Record(
    "a variable",
    *words("name", "offset", "size", "flags", "type", "default"),
    StopIf(this._.stride < 40),
    *words("first_texture", "textures", "first_sampler", "samplers"),
    stored_size=this.stride,
)
_VARIABLES = Table("a buffer's variables", this.count, _VARIABLE)
_MEMBERS = Table("a struct's members", this.count, Record("a member", *words("name", "type", "offset")))
_TYPE_FIELDS = (
    *(name / Int16ul for name in ("shape", "scalar", "rows", "columns", "elements", "member_count")),
    "members_offset" / Int32ul,
)
_TYPE_4, _TYPE_5 = Record("a type", *_TYPE_FIELDS), Record("a type", *_TYPE_FIELDS, Padding(16), "name" / Int32ul)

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
# By D3D_RESOURCE_RETURN_TYPE. The sixth is "mixed", which a tbuffer has and DXC gives as u32.
_RETURN_FORMATS = ("invalid", "unorm_f32", "snorm_f32", "i32", "u32", "f32", "u32", "f64")
_COMPARISON, USED = 0x2, 0x2  # flags of a binding and of a variable
_SCALAR, _VECTOR, ROW_MAJOR, _COLUMN_MAJOR, OBJECT, STRUCT = range(6)  # D3D_SHADER_VARIABLE_CLASS; interfaces follow
_SCALARS = {  # D3D_SHADER_VARIABLE_TYPE
    1: "bool", 2: "int", 3: "float", 19: "uint", 20: "uint8", 39: "double", 52: "min8float", 53: "min10float",
    54: "min16float", 55: "min12int", 56: "min16int", 57: "min16uint",
}  # fmt: skip
_REGISTER = 16


def parse_rdef(part: Part) -> tuple[Resource, ...]:
    return Definitions(part).resources()


def parse_creator(part: Part) -> str:
    """The compiler's name and version."""
    return part.string(part.parse(_HEADER).creator, "the compiler's name")


class Definitions:
    """One part's records. Model 5 has longer ones, whose size it states, and names its types."""

    def __init__(self, part: Part) -> None:
        self._part, self._budget, self._raw = part, ExpansionLimit(part), part.parse(_RDEF)
        self.buffers, self.bindings = self._raw.buffers, self._raw.bindings
        self.has_ranges: bool = self._raw.sizes["binding"] >= 40
        self._buffers = {(row.type, self.name(row.name)): row for row in reversed(self.buffers)}

    def resources(self) -> tuple[Resource, ...]:
        return tuple(self._with_layout(self.resource(row)) for row in self.bindings)

    def resource(self, binding: Any) -> Resource:
        return _resource(self._part, binding, self.name(binding.name))

    def name(self, offset: int) -> str:
        name = self._part.string(offset)
        self._budget.spend(8, len(name))
        return name

    def variables(self, buffer: Any) -> Any:
        return self._part.parse(_VARIABLES, buffer.offset, count=buffer.count, stride=self._raw.sizes["variable"])

    def default_value(self, variable: Any) -> tuple[int, ...]:
        words = self._part.words("a default value", variable.default, variable.size // 4) if variable.default else ()
        self._budget.spend(size=4 * len(words))
        return words

    def type(self, row: Any, depth: int) -> Any:
        """The type record of a variable, or of a member that is nested `depth` deep."""
        self._part.check_limit(depth, limits.MAX_RDEF_TYPE_DEPTH, "levels of nested types", row.type)
        self._budget.spend(1)
        return self._part.parse(_TYPE_5 if self._raw.header.is_long else _TYPE_4, row.type)

    def type_name(self, type_: Any) -> str:
        return self.name(type_.name) if type_.get("name") else ""

    def members(self, type_: Any) -> Any:
        return self._part.parse(_MEMBERS, type_.members_offset, count=type_.member_count)

    def _with_layout(self, resource: Resource) -> Resource:
        wanted = _BUFFER_TYPES.get(resource.kind)
        # The buffer of an array of resources is named after its first one.
        buffer = self._buffers.get((wanted, resource.name or "")) or self._buffers.get((wanted, f"{resource.name}[0]"))
        if buffer is None:
            return resource
        rows = self.variables(buffer)
        size, step = (None, 1) if resource.kind == "StructuredBuffer" else (buffer.size, _REGISTER)
        found = (self._variable(row, 0, step)._replace(size=row.size, used=bool(row.flags & USED)) for row in rows)
        return resource._replace(size=size, variables=tuple(found))

    def _variable(self, row: Any, base: int, step: int, depth: int = 0) -> Variable:
        """A variable's layout. Array elements and matrix rows or columns are a multiple of `step` bytes apart."""
        type_ = self.type(row, depth)
        one = Variable(self.name(row.name), "", base + row.offset, 0)
        one = self._struct(one, type_, step, depth) if type_.shape >= OBJECT else _numeric(one, type_, step)
        if not type_.elements:
            return one
        stride = one.size + -one.size % step
        size = stride * (type_.elements - 1) + one.size
        return one._replace(type=f"{one.type}[{type_.elements}]", size=size, elements=type_.elements, stride=stride)

    def _struct(self, named: Variable, type_: Any, step: int, depth: int) -> Variable:
        members = tuple(self._variable(row, named.offset, step, depth + 1) for row in self.members(type_))
        size = max((member.offset + member.size - named.offset for member in members if member.size), default=0)
        name = self.type_name(type_) or ("object" if type_.shape == OBJECT else "struct")
        return named._replace(type=name, size=size, members=members)


def numeric_name(type_: Any) -> str:
    shape = {_SCALAR: "", _VECTOR: str(type_.columns)}.get(type_.shape, f"{type_.rows}x{type_.columns}")
    return name_in(_SCALARS, type_.scalar) + shape


def _numeric(named: Variable, type_: Any, step: int) -> Variable:
    spelled, rows, columns = numeric_name(type_), type_.rows, type_.columns
    width = 8 if spelled.startswith("double") else 4
    if type_.shape in (_SCALAR, _VECTOR):
        return named._replace(type=spelled, size=columns * width, rows=rows, columns=columns)
    row_major = type_.shape == ROW_MAJOR
    lines, line = (rows, columns * width) if row_major else (columns, rows * width)
    size = max(lines - 1, 0) * (line + -line % step) + line
    return named._replace(type=spelled, size=size, rows=rows, columns=columns, row_major=row_major)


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
            format=name_in(_RETURN_FORMATS, row.return_type),
            components=(row.flags >> 2 & 3) + 1,
            samples=row.samples if "MS" in kind and row.samples not in (0, UNSET) else None,
        )
    return resource._replace(
        format="u32" if kind == "TBuffer" else UNTYPED_FORMATS.get(kind),
        stride=row.samples if kind == "StructuredBuffer" else None,
        comparison=kind == "Sampler" and bool(row.flags & _COMPARISON),
        counter=row.type >= _FIRST_WITH_COUNTER,
    )
