"""Types, and their text."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.ir import limits
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.spelling import identifier
from dxilkit.ir.tables import NONE
from dxilkit.limits import MAX_TYPE_DEPTH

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

    @cached_property
    def members(self) -> "tuple[Type, ...]":
        """A struct's fields, or a function's parameters."""
        columns = self.module.type_columns
        first = columns.first_member[self.row]
        rows = self.module.tables.members[first : first + columns.member_count[self.row]]
        return tuple(map(self.module.type, rows.tolist()))

    @cached_property
    def name(self) -> str | None:
        return self.module.name(self.module.type_columns.name[self.row], 0)

    @property
    def is_identified(self) -> bool:
        """A struct that is known by its name or number, not by its fields."""
        return self._code in (TypeCode.STRUCT_NAMED, TypeCode.OPAQUE)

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

    def __str__(self) -> str:
        return TypeTexts({}).text(self)

    def __repr__(self) -> str:
        return f"<Type {self}>"


class TypeTexts:
    """Spells each type once. A struct with no name takes its number from `numbers`, or else from its row."""

    def __init__(self, numbers: Mapping[Type, int]) -> None:
        self._numbers = numbers
        self._texts: dict[Type, str] = {}
        self._room = limits.MAX_MODULE_TEXT

    def text(self, type_: Type, depth: int = 0) -> str:
        text = self._texts.get(type_)
        if text is None:
            if depth > MAX_TYPE_DEPTH:
                raise type_.module.limit_error(f"a type nests more than {MAX_TYPE_DEPTH} deep")
            text = self._texts[type_] = self._spell(type_, depth + 1)
            self._room -= len(text)
            if self._room < 0:
                raise type_.module.limit_error(f"the types' text is over {limits.MAX_MODULE_TEXT} bytes")
        return text

    def fields(self, struct: Type, depth: int = 0) -> str:
        if struct.is_opaque:
            return "opaque"
        return braced(self._members(struct, depth), struct.is_packed)

    def _spell(self, type_: Type, depth: int) -> str:
        if type_.is_identified:
            return f"%{identifier(type_.name) if type_.name else self._numbers.get(type_, type_.row)}"
        element = self.text(type_.element, depth) if type_.element else ""
        match type_.kind:
            case "integer":
                return f"i{type_.bits}"
            case "pointer":
                return f"{element} addrspace({type_.address_space})*" if type_.address_space else f"{element}*"
            case "array":
                return f"[{type_.length} x {element}]"
            case "vector":
                return f"<{type_.length} x {element}>"
            case "function":
                return f"{element} ({', '.join(self._members(type_, depth) + ['...'] * type_.is_variadic)})"
            case "struct":
                return self.fields(type_, depth)
        return type_.kind

    def _members(self, type_: Type, depth: int) -> list[str]:
        texts = [self.text(member, depth) for member in type_.members]
        if sum(map(len, texts)) > limits.MAX_TYPE_TEXT:
            raise type_.module.limit_error(f"a type's text is over {limits.MAX_TYPE_TEXT} bytes")
        return texts


def braced(fields: list[str], is_packed: bool) -> str:
    """A struct's fields, be they types or constants."""
    text = f"{{ {', '.join(fields)} }}" if fields else "{}"
    return f"<{text}>" if is_packed else text
