"""The buffer definitions and the table of resource bindings in DXC's header."""

import math
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from dxilkit import limits
from dxilkit.container.enums import UNSET
from dxilkit.ir.spelling import TextLimit, left
from dxilkit.ir.types import Type
from dxilkit.reflection.annotations import COLUMN_MAJOR, ROW_MAJOR, Field, StructAnnotation, hlsl_scalar
from dxilkit.reflection.bindings_table import table_order, table_row
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import split_arrays

_INDENT, _STEP, _OFFSET_COLUMN = 3, 4, 53
_ORIENTATIONS = {ROW_MAJOR: "row_major ", COLUMN_MAJOR: "column_major "}
_UNANNOTATED = "(type annotation not present)"
_NO_FIELD = Field(offset=UNSET)  # what DXC sees in the one byte that old compilers gave an empty struct


def bindings(program: DxilModule) -> Iterator[str]:
    yield from (";", "; Resource Bindings:", ";")
    yield "; Name                                 Type  Format         Dim      ID      HLSL Bind  Count"
    yield "; ------------------------------ ---------- ------- ----------- ------- -------------- ------"
    for name, *cells in map(table_row, sorted(program.resources, key=table_order)):
        yield f"; {left(name, 31)}" + "{:>10}{:>8}{:>12}{:>8}{:>15}{:>6}".format(*cells)
    yield ";"


class BufferDefinitions:
    """The header's section on constant and structured buffers. `names` has the name of each struct, by row."""

    def __init__(self, program: DxilModule, annotations: Mapping[Type, StructAnnotation], names: Mapping[int, str]):
        self._program, self._annotations, self._names = program, annotations, names
        self._budget, self._fields = TextLimit(program.module), 0
        self._lines = [";", "; Buffer Definitions:", ";"]

    def lines(self) -> list[str]:
        for resource, type_ in sorted(self._program.declarations, key=lambda pair: table_order(pair[0])):
            if resource.kind == "StructuredBuffer":
                self._write(1, f"Resource bind info for {resource.name or ''}", "{", None)
                self._structured(self._wrapper(resource, type_))
            elif resource.class_ == "cbuffer" or (resource.class_, resource.kind) == ("srv", "TBuffer"):
                self._write(1, f"{resource.kind.lower()} {resource.name or ''}", "{", None)
                self._constants(self._wrapper(resource, type_), resource.name or "", resource.size)
            else:
                continue
            self._write(1, "}", None)
        return self._lines

    def _wrapper(self, resource: Resource, type_: Type | None) -> Type:
        if type_ is None:
            raise self._program.module.error(f"resource {resource.binding} has no type")
        return split_arrays(type_)[1]

    def _constants(self, struct: Type, name: str, size: int | None) -> None:
        """Write a cbuffer or tbuffer. Only a cbuffer's record has a size: a tbuffer's is in its annotation."""
        if annotation := self._annotations.get(struct):
            self._struct(struct, name, 0, _INDENT, in_registers=True, size=annotation.size if size is None else size)
        else:
            self._write(_INDENT, _UNANNOTATED if size is None else f"[{size} x i8] {_UNANNOTATED}", None)

    def _structured(self, wrapper: Type) -> None:
        element = wrapper.members[0] if wrapper.members else wrapper
        is_struct = element.kind == "struct" and not _is_matrix(element)
        shown = element if is_struct else wrapper
        annotation = self._annotations.get(shown)
        if annotation is None:
            self._write(_INDENT, f"[{shown.size} x i8] {_UNANNOTATED}")
        elif is_struct:
            self._struct(element, "$Element", 0, _INDENT, in_registers=False, size=shown.size)
        else:
            field = (*annotation.fields, _NO_FIELD)[0]._replace(name="$Element")
            self._field(element, field, 0, _INDENT, in_registers=True, size=shown.size)
        if not is_struct:
            self._write(0, None)

    def _struct(self, struct: Type, name: str, offset: int, indent: int, in_registers: bool, size: int = 0) -> None:
        self._write(indent, f"struct {self._names.get(struct.row, '')}", "{", None)
        if annotation := self._annotations.get(struct):
            fields = (field or _NO_FIELD for field, _ in zip_longest(annotation.fields, struct.members))
            for member, start, field in zip(struct.members, struct.offsets, fields, strict=False):
                place = offset + (field.offset if in_registers else start) & UNSET
                self._field(member, field, place, indent + _STEP, in_registers)
        else:
            self._write(indent + _STEP, "/* empty struct */")
        self._write(indent, "", _placed(f"}} {name};", offset, indent, size), None)

    def _field(self, type_: Type, field: Field, offset: int, indent: int, in_registers: bool, size: int = 0) -> None:
        self._fields += 1
        if self._fields > limits.MAX_VARIABLES:
            raise type_.module.limit_error(f"its buffers have more than {limits.MAX_VARIABLES:,} variables")
        lengths, leaf = split_arrays(type_)
        count = math.prod(lengths) & UNSET if lengths else 0
        if field.matrix:
            rows, columns, orientation = field.matrix
            count = 0 if len(lengths) == 1 else count // {ROW_MAJOR: rows, COLUMN_MAJOR: columns}.get(orientation, 1)
        name = f"{field.name}[{count}]" if count else field.name
        if leaf.kind == "struct" and not field.matrix and not (lengths and _is_matrix(leaf)):
            self._struct(leaf, f"{name};" if lengths else name, offset, indent, in_registers)
        else:
            self._write(indent, _placed(f"{self._numeric(leaf, field)} {name};", offset, indent, size))

    def _numeric(self, leaf: Type, field: Field) -> str:
        scalar = hlsl_scalar(field.component, self._program.min_precision)
        if matrix := field.matrix:
            return f"{_ORIENTATIONS.get(matrix.orientation, '')}{scalar}{matrix.rows}x{matrix.columns}"
        return f"{scalar}{leaf.length}" if leaf.kind == "vector" else scalar

    def _write(self, indent: int, *lines: str | None) -> None:
        """Add indented comment lines. None adds a bare `;`."""
        self._lines += [";" if line is None else self._budget.spend(f";{' ' * indent}{line}") for line in lines]


def _placed(text: str, offset: int, indent: int, size: int) -> str:
    return f"{left(text, _OFFSET_COLUMN - indent)}; Offset:{offset:5}" + (f" Size: {size:5}" if size else "")


def _is_matrix(type_: Type) -> bool:
    return (type_.name or "").startswith("class.matrix.")
