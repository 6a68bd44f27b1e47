"""The struct annotations of dx.typeAnnotations: the HLSL names, types and offsets that LLVM's types lack."""

from typing import NamedTuple

from dxilkit.ir.types import Type
from dxilkit.ir.values import Value
from dxilkit.reflection.schema import Malformed, Node, checked_name, expect, integers, items, tagged

ROW_MAJOR, COLUMN_MAJOR = 1, 2
_STRUCTS = 0
_MATRIX, _OFFSET, _NAME, _COMPONENT, _USED, _BIT_FIELDS, _BIT_WIDTH, _VECTOR_SIZE = 2, 3, 6, 7, 9, 11, 12, 13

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
    tag = tagged(node, "a field annotation").get
    name, offset, component = tag(_NAME, ""), tag(_OFFSET, 0), tag(_COMPONENT, 0)
    vector_size, bit_width, bit_fields = tag(_VECTOR_SIZE, 0), tag(_BIT_WIDTH, 0), tag(_BIT_FIELDS)
    if type(name) is not str or not type(offset) is type(component) is type(vector_size) is type(bit_width) is int:
        raise Malformed("a field annotation is malformed")
    matrix = _matrix(shape) if (shape := tag(_MATRIX)) else None
    bits = [_field(one, True) for one in items(bit_fields, "a bit field")] if bit_fields and not is_bit_field else ()
    return Field(checked_name(name), offset, component, matrix, bool(tag(_USED)), vector_size, bit_width, tuple(bits))


def _matrix(node: object) -> Matrix:
    matrix = Matrix(*integers(node, 3, "a matrix annotation"))
    if not matrix.rows or not matrix.columns:
        raise Malformed(f"a matrix has {matrix.rows} rows and {matrix.columns} columns")
    return matrix
