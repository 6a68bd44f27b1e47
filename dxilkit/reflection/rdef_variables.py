"""The variables of a buffer in the RDEF part, and their types."""

from typing import Any

from construct import Int16ul, Int32ul, Padding, this

from dxilkit import limits
from dxilkit.container.enums import name_in
from dxilkit.container.part import ExpansionLimit, Part
from dxilkit.container.schema import Record, Table, words
from dxilkit.reflection.records import Variable

_VARIABLE = Record("a variable", *words("name", "offset", "size", "flags", "type"), Padding(4), stored_size=this.stride)
_VARIABLES = Table("a buffer's variables", this.count, _VARIABLE)
_MEMBERS = Table("a struct's members", this.count, Record("a member", *words("name", "type", "offset")))
_TYPE_FIELDS = (
    *(name / Int16ul for name in ("shape", "scalar", "rows", "columns", "elements", "member_count")),
    "members_offset" / Int32ul,
)
_TYPE_4, _TYPE_5 = Record("a type", *_TYPE_FIELDS), Record("a type", *_TYPE_FIELDS, Padding(16), "name" / Int32ul)

_USED = 0x2
_SCALAR, _VECTOR, _ROW_MAJOR, _COLUMN_MAJOR, _OBJECT = range(5)  # D3D_SHADER_VARIABLE_CLASS; structs follow
_SCALARS = {  # D3D_SHADER_VARIABLE_TYPE
    1: "bool", 2: "int", 3: "float", 19: "uint", 20: "uint8", 39: "double", 52: "min8float", 53: "min10float",
    54: "min16float", 55: "min12int", 56: "min16int", 57: "min16uint",
}  # fmt: skip
_REGISTER = 16


class VariableReader:
    """Reads the buffers of one part. Model 5 has longer records, whose size it states, and names its types."""

    def __init__(self, part: Part, variable_size: int, *, names_types: bool) -> None:
        self._part, self._variable_size, self._budget = part, variable_size, ExpansionLimit(part)
        self._type = _TYPE_5 if names_types else _TYPE_4

    def name(self, offset: int) -> str:
        name = self._part.string(offset)
        self._budget.spend(8, len(name))
        return name

    def variables(self, at: int, count: int, in_registers: bool) -> tuple[Variable, ...]:
        """`in_registers` picks the packing of constant buffers, where arrays and matrices step by whole registers."""
        rows = self._part.parse(_VARIABLES, at, count=count, stride=self._variable_size)
        return tuple(
            self._variable(row, 0, in_registers, 0)._replace(size=row.size, used=bool(row.flags & _USED))
            for row in rows
        )

    def _variable(self, row: Any, base: int, in_registers: bool, depth: int) -> Variable:
        self._part.check_limit(depth, limits.MAX_RDEF_TYPE_DEPTH, "levels of nested types", row.type)
        type_ = self._part.parse(self._type, row.type)
        one = Variable(self.name(row.name), "", base + row.offset, 0)
        one = (
            self._struct(one, type_, in_registers, depth)
            if type_.shape >= _OBJECT
            else _numeric(one, type_, in_registers)
        )
        if not type_.elements:
            return one
        stride = _stride(one.size, in_registers)
        size = stride * (type_.elements - 1) + one.size
        return one._replace(type=f"{one.type}[{type_.elements}]", size=size, elements=type_.elements, stride=stride)

    def _struct(self, named: Variable, type_: Any, in_registers: bool, depth: int) -> Variable:
        rows = self._part.parse(_MEMBERS, type_.members_offset, count=type_.member_count)
        members = tuple(self._variable(row, named.offset, in_registers, depth + 1) for row in rows)
        size = max((member.offset + member.size - named.offset for member in members), default=0)
        unnamed = "object" if type_.shape == _OBJECT else "struct"
        name = self.name(type_.name) if type_.get("name") else unnamed
        return named._replace(type=name, size=size, members=members)


def _numeric(named: Variable, type_: Any, in_registers: bool) -> Variable:
    scalar, rows, columns = name_in(_SCALARS, type_.scalar), type_.rows, type_.columns
    width = 8 if scalar == "double" else 4
    if type_.shape in (_SCALAR, _VECTOR):
        spelled = scalar if type_.shape == _SCALAR else f"{scalar}{columns}"
        return named._replace(type=spelled, size=columns * width, rows=rows, columns=columns)
    row_major = type_.shape == _ROW_MAJOR
    lines, line = (rows, columns * width) if row_major else (columns, rows * width)
    size = max(lines - 1, 0) * _stride(line, in_registers) + line
    return named._replace(type=f"{scalar}{rows}x{columns}", size=size, rows=rows, columns=columns, row_major=row_major)


def _stride(size: int, in_registers: bool) -> int:
    return size + -size % _REGISTER if in_registers else size
