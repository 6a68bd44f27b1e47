"""Where each variable of a constant, texture or structured buffer lies."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from dxilkit import limits
from dxilkit.container.enums import KINDS
from dxilkit.ir.types import Type
from dxilkit.native import NONE
from dxilkit.reflection.annotations import ROW_MAJOR, Field, hlsl_scalar
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Variable
from dxilkit.reflection.resources import BUFFER_KINDS, Identity, row_identity, split_arrays

_REGISTER = 16
_BUFFER_CODES = set(map(KINDS.index, BUFFER_KINDS))
_PREFIXES = re.compile(r"(dx\.alignment\.legacy\.|hostlayout\.)*(struct\.|class\.)?")
_RENAME_SUFFIX = re.compile(r"(\.\d+)+$")  # LLVM numbers a type whose name is taken
_OBJECTS = re.compile(
    r"dx\.types\.Handle|Sampler(Comparison)?State|RaytracingAccelerationStructure|(RW|RasterizerOrdered)?ByteAddressBuffer"
    r"|(RW|RasterizerOrdered|Feedback|Append|Consume)?(Texture(1D|2D|2DMS|3D|Cube)(Array)?|(Structured|Constant|Texture)?Buffer)<.*"
)
_HLSL_SPELLINGS = {"min16i": "min16int", "min16ui": "min16uint"}


def buffer_layouts(program: DxilModule) -> dict[Identity, tuple[Variable, ...]]:
    """The variables of each buffer whose annotations have not been stripped."""
    rows = [row for row in program.resource_rows if row.kind in _BUFFER_CODES and row.type != NONE]
    if not rows or not program.annotations:
        return {}
    layouts = _Layouts(program)
    found = {row_identity(row): layouts.variables(KINDS[row.kind], program.module.type(row.type)) for row in rows}
    return {key: variables for key, variables in found.items() if variables is not None}


class _Layouts:
    """Lays out buffers' variables. Nested types can multiply them, so one limit covers all of a program's."""

    def __init__(self, program: DxilModule) -> None:
        self._program, self._budget = program, limits.MAX_VARIABLES
        self._min_precision = program.min_precision

    def variables(self, kind: str, declared: Type) -> tuple[Variable, ...] | None:
        buffer, annotations = split_arrays(declared)[1], self._program.annotations
        if kind in ("CBuffer", "TBuffer") and buffer in annotations:
            return tuple(self._members(buffer, 0, in_registers=True))
        if kind == "StructuredBuffer" and buffer.kind == "struct" and buffer.members:
            element = buffer.members[0]
            fields = annotations[buffer].fields if buffer in annotations else ()
            if fields or element in annotations:
                field = (fields[0] if fields else Field())._replace(name="$Element")
                return (self._variable(element, field, 0, in_registers=False),)
        return None

    def _members(self, struct: Type, base: int, in_registers: bool) -> Iterator[Variable]:
        """A struct's fields. `in_registers` packs as a constant buffer does: arrays and matrices step by 16 bytes."""
        annotation = self._program.annotations.get(struct)
        fields = annotation.fields if annotation else ()
        self._spend(len(fields))
        for at, (member, field) in enumerate(zip(struct.members, fields, strict=False)):
            leaf = split_arrays(member)[1]
            if leaf.kind != "struct" or not _OBJECTS.fullmatch(_struct_name(leaf)):
                start = base + (field.offset if in_registers else struct.offsets[at])
                variable = self._variable(member, field, start, in_registers)
                yield from self._bit_fields(variable, field) if field.bit_fields else (variable,)

    def _variable(self, type_: Type, field: Field, offset: int, in_registers: bool) -> Variable:
        lengths, leaf = split_arrays(type_)
        if leaf.kind == "struct" and not field.matrix:
            members = tuple(self._members(leaf, offset, in_registers))
            size = max((member.offset + member.size - offset for member in members), default=0)
            one = Variable(field.name, _struct_name(leaf), offset, size, members=members)
        else:
            one = self._numeric(leaf, field, offset)
            lengths = lengths and _without_own_lengths(lengths, leaf, field)
        if not lengths:
            return one if in_registers else one._replace(size=type_.size)
        elements = math.prod(lengths)
        stride = one.size + -one.size % _REGISTER if in_registers else type_.size // max(elements, 1)
        return one._replace(
            type=one.type + "".join(f"[{length}]" for length in lengths),
            size=max(0, stride * (elements - 1) + one.size) if in_registers else type_.size,
            elements=elements,
            stride=stride,
        )

    def _numeric(self, leaf: Type, field: Field, offset: int) -> Variable:
        """A scalar, vector or matrix, with the size that it has in a constant buffer."""
        scalar, width = _scalar(field.component, self._min_precision)
        if field.matrix:
            rows, columns, orientation = field.matrix
            row_major = orientation == ROW_MAJOR
            lines, line = (rows, columns * width) if row_major else (columns, rows * width)
            size = (lines - 1) * (line + -line % _REGISTER) + line
            spelled = f"{scalar}{rows}x{columns}"
            return Variable(field.name, spelled, offset, size, rows=rows, columns=columns, row_major=row_major)
        length = field.vector_size or (leaf.length if leaf.kind == "vector" else 0)
        columns = length or 1
        return Variable(field.name, f"{scalar}{length or ''}", offset, columns * width, rows=1, columns=columns)

    def _bit_fields(self, storage: Variable, field: Field) -> Iterator[Variable]:
        self._spend(len(field.bit_fields))
        starts = accumulate((one.bit_width for one in field.bit_fields), initial=0)
        return (storage._replace(name=one.name, bits=(next(starts), one.bit_width)) for one in field.bit_fields)

    def _spend(self, variables: int) -> None:
        self._budget -= variables
        if self._budget < 0:
            raise self._program.module.limit_error(f"its buffers have more than {limits.MAX_VARIABLES:,} variables")


def _without_own_lengths(lengths: list[int], leaf: Type, field: Field) -> list[int]:
    """The array lengths that HLSL declared. Compilers lower a matrix, and at times a vector, to further arrays."""
    scalars = field.matrix.rows * field.matrix.columns if field.matrix else field.vector_size
    if not scalars or leaf.kind == "struct":
        return lengths
    outer = list(lengths)
    held = leaf.length if leaf.kind == "vector" else outer.pop() if outer else 1
    while outer and held < scalars:
        held *= outer.pop()
    return outer


@lru_cache(64)
def _scalar(component: int, min_precision: bool) -> tuple[str, int]:
    """A component type's name in HLSL, and its size in bytes."""
    scalar = hlsl_scalar(component, min_precision)
    scalar = _HLSL_SPELLINGS.get(scalar) or scalar.replace("_min16f", " min16float").replace("norm_", "norm ")
    return scalar, 8 if scalar.endswith(("double", "64_t")) else 2 if scalar.endswith(("half", "16_t")) else 4


def _struct_name(type_: Type) -> str:
    return _RENAME_SUFFIX.sub("", _PREFIXES.sub("", (type_.name or "")[: limits.MAX_NAME_LENGTH], count=1))
