"""The struct annotations of dx.typeAnnotations: the HLSL names, types and offsets that LLVM's types lack."""

from typing import NamedTuple

from dxilkit.ir.types import Type
from dxilkit.ir.values import Value
from dxilkit.reflection.schema import Malformed, Node, checked_name, expect, fields, integers, items, tagged

ROW_MAJOR, COLUMN_MAJOR = 1, 2
_STRUCTS = 0
_MATRIX, _USED, _BIT_FIELDS = 2, 9, 11
# A field's name, offset, component type, vector size and bit width.
_TAGS, _DEFAULTS, _SHAPE = (6, 3, 7, 13, 12), ("", 0, 0, 0, 0), (str, int, int, int, int)

_SCALARS = (
    "unknown", "bool", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "half", "float", "double",
    "snorm_half", "unorm_half", "snorm_float", "unorm_float", "snorm_double", "unorm_double", "int8_t_packed",
    "uint8_t_packed",
)  # fmt: skip
_MIN_PRECISION = {
    "int16_t": "min16i", "uint16_t": "min16ui", "half": "min16float", "snorm_half": "snorm_min16f",
    "unorm_half": "unorm_min16f",
}  # fmt: skip


class Matrix(NamedTuple):
    rows: int
    columns: int
    orientation: int


class Field(NamedTuple):
    name: str = ""
    offset: int = 0  # in a constant buffer, from the start of its struct
    component: int = 0
    matrix: Matrix | None = None
    used: bool = False
    vector_size: int = 0
    bit_width: int = 0
    bit_fields: tuple["Field", ...] = ()


class StructAnnotation(NamedTuple):
    size: int  # in a constant buffer
    fields: tuple[Field, ...]  # one for each member; none for an empty struct


def hlsl_scalar(component: int, min_precision: bool) -> str:
    """A component type as DXC's disassembly spells it."""
    name = _SCALARS[component] if component < len(_SCALARS) else "unknown"
    return _MIN_PRECISION.get(name, name) if min_precision else name


def read_annotations(nodes: Node) -> dict[Type, StructAnnotation]:
    annotations = {}
    for node in nodes:
        match node:
            case (tag, *pairs) if tag == _STRUCTS:
                for placeholder, annotation in zip(pairs[::2], pairs[1::2], strict=False):
                    struct = _annotated_type(placeholder)
                    annotations[struct] = _struct(struct, items(annotation, "a struct annotation"))
    return annotations


def _annotated_type(placeholder: object) -> Type:
    type_ = expect(Value, placeholder, "an annotated type").type
    # Before DXIL 1.0 was final, a helper global stood for the type, not an undef.
    return type_.element if type_.kind == "pointer" and type_.element else type_


def _struct(struct: Type, node: Node) -> StructAnnotation:
    (size,) = integers(node, 1, "a struct annotation")
    members = node[1 : 1 + len(struct.members)]  # template arguments may follow
    if size and len(members) < len(struct.members):
        raise Malformed(f"{struct.name} has {len(struct.members)} members, and annotations for {len(members)}")
    return StructAnnotation(size, tuple(map(_field, members)))


def _field(node: object, is_bit_field: bool = False) -> Field:
    what = "a field annotation"
    tags = tagged(node, what)
    name, offset, component, vector_size, bit_width = fields(tuple(map(tags.get, _TAGS, _DEFAULTS)), _SHAPE, what)
    matrix = _matrix(tags[_MATRIX]) if _MATRIX in tags else None
    nodes = () if is_bit_field else items(tags.get(_BIT_FIELDS), what)
    bit_fields = tuple(_field(bit_field, True) for bit_field in nodes)
    return Field(
        checked_name(name), offset, component, matrix, bool(tags.get(_USED)), vector_size, bit_width, bit_fields
    )


def _matrix(node: object) -> Matrix:
    matrix = Matrix(*integers(node, 3, "a matrix annotation"))
    if not matrix.rows or not matrix.columns:
        raise Malformed(f"a matrix has {matrix.rows} rows and {matrix.columns} columns")
    return matrix
