"""Types, and their text."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from dxilkit import _core
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.spelling import TextLimit, identifier
from dxilkit.native import NONE

if TYPE_CHECKING:
    from dxilkit.ir.module import Module

_KINDS = {
    TypeCode.VOID: "void", TypeCode.HALF: "half", TypeCode.FLOAT: "float", TypeCode.DOUBLE: "double",
    TypeCode.X86_FP80: "x86_fp80", TypeCode.FP128: "fp128", TypeCode.PPC_FP128: "ppc_fp128",
    TypeCode.X86_MMX: "x86_mmx", TypeCode.LABEL: "label", TypeCode.METADATA: "metadata", TypeCode.INTEGER: "integer",
    TypeCode.POINTER: "pointer", TypeCode.ARRAY: "array", TypeCode.VECTOR: "vector", TypeCode.FUNCTION: "function",
    TypeCode.OPAQUE: "struct", TypeCode.STRUCT_ANON: "struct", TypeCode.STRUCT_NAMED: "struct",
}  # fmt: skip
FLOAT_BITS = {"half": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}


class Type:
    """One row of the type table. Numbers that do not apply to its kind are 0."""

    def __init__(self, module: "Module", row: int) -> None:
        self.module, self.row = module, row
        self._code = module.type_columns.kind[row]
        self.kind = kind = _KINDS[self._code]
        number = module.type_columns.length[row]
        self.bits = number if kind == "integer" else FLOAT_BITS.get(kind, 0)
        self.length = number if kind in ("array", "vector") else 0
        self.address_space = number if kind == "pointer" else 0

    @property
    def element(self) -> "Type | None":
        """An array's or vector's element, a pointer's pointee, or a function's result."""
        row = self.module.type_columns.element[self.row]
        return None if row == NONE else self.module.type(row)

    @property
    def scalar(self) -> "Type":
        return self.element or self if self.kind == "vector" else self

    @cached
    def members(self) -> "tuple[Type, ...]":
        """A struct's fields, or a function's parameters."""
        columns = self.module.type_columns
        first = columns.first_member[self.row]
        rows = self.module.tables.members.data[first : first + columns.member_count[self.row]]
        return tuple(map(self.module.type, rows))

    @cached
    def name(self) -> str | None:
        return self.module.name(self.module.type_columns.name[self.row], 0)

    @property
    def is_opaque(self) -> bool:
        return self._code == TypeCode.OPAQUE

    @property
    def is_packed(self) -> bool:
        return self.kind == "struct" and bool(self.module.type_columns.flag[self.row])

    @property
    def is_variadic(self) -> bool:
        return self.kind == "function" and bool(self.module.type_columns.flag[self.row])

    @property
    def size(self) -> int:
        """Bytes allocated under the module's data layout."""
        return self.module.type_columns.size[self.row]

    @property
    def align(self) -> int:
        return self.module.type_columns.align[self.row]

    @cached
    def offsets(self) -> tuple[int, ...]:
        """Where each of a struct's fields starts under the module's data layout."""
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.is_packed else end + -end % (member.align or 1))
            end = offsets[-1] + member.size
        return tuple(offsets)

    def __str__(self) -> str:
        return self.module.type_texts[self.row]

    def __repr__(self) -> str:
        return f"<Type {self}>"


def spell_types(
    module: "Module",
    names: Mapping[int, str | int],
    budget: TextLimit,
    on_struct: Callable[[int, str], None] = lambda row, fields: None,
) -> list[str]:
    """Each type's text. `names` renames identified structs by row; one with no name at all goes by its row.

    `on_struct` is told the text of such a struct's fields before its name is looked up.
    """

    def name_struct(row: int, fields: str) -> str:
        on_struct(row, fields)
        name = names[row] if row in names else module.name(module.type_columns.name[row], 0) or row
        return f"%{identifier(name) if isinstance(name, str) else name}"

    texts = [""] * len(module.tables.types)
    if not _core.spell_types(module, texts, _KINDS, name_struct, budget):  # a struct is used before it is listed
        _core.spell_types(module, texts, _KINDS, name_struct, budget)
    return texts
