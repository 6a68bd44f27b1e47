"""Constants and constant expressions."""

import struct
from typing import TYPE_CHECKING

from dxilkit import limits
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY, PREDICATES, BlockId, ConstantCode, flag_names, unrotate
from dxilkit.ir.references import references
from dxilkit.ir.types import FLOAT_BITS
from dxilkit.ir.values import Value, signed

if TYPE_CHECKING:
    from dxilkit.ir.module import Module

_KINDS = {
    ConstantCode.NULL: "null", ConstantCode.INTEGER: "integer", ConstantCode.WIDE_INTEGER: "integer",
    ConstantCode.FLOAT: "float", ConstantCode.AGGREGATE: "aggregate",
    **dict.fromkeys((ConstantCode.STRING, ConstantCode.CSTRING, ConstantCode.DATA), "data"),
    **dict.fromkeys(range(ConstantCode.BINOP, ConstantCode.CMP + 1), "expression"),
    **dict.fromkeys((ConstantCode.SHUFVEC_EX, ConstantCode.INBOUNDS_GEP), "expression"),
}  # fmt: skip
_NOT_IN_SHADERS = (ConstantCode.INLINEASM_OLD, ConstantCode.INLINEASM, ConstantCode.BLOCKADDRESS)
REALS = {"half": struct.Struct("<e"), "float": struct.Struct("<f"), "double": struct.Struct("<d")}
_WIDEST_INTEGER = 1024


class Constant(Value):
    """A constant. `kind` is null, undef, integer, float, aggregate, data or expression.

    A null scalar has `integer` or `real` too. A constant is built after its operands, so they hold no cycle, and their
    depth and number are within the limits.
    """

    operands: tuple[Value, ...] = ()
    opcode: str | None = None
    literals: tuple[int, ...] = ()
    _depth = _items = 1

    def __init__(self, module: "Module", row: int, nesting: int) -> None:
        self.module, self.row = module, row
        self._record = module.value_columns.source[row]
        self._code = module.record_columns.code[self._record]
        self._is_c_string = self._code == ConstantCode.CSTRING
        self.kind = _KINDS.get(self._code, "undef")  # LLVM reads an unknown code as undef
        if self.kind in ("null", "integer", "float"):
            self._read_scalar()
        elif self.kind == "aggregate":
            self._read_aggregate(nesting)
        elif self.kind == "expression":
            self.opcode, self.literals = self._read_expression(module.record(self._record))
            self._link(nesting)
        elif self.kind == "data":
            self._check_data()
        elif self._code in _NOT_IN_SHADERS:
            raise module.error("inline assembly and block addresses are not part of DXIL", self._record)
        else:
            self.is_undef = True

    @property
    def bits(self) -> int:
        """The bit pattern of an integer or floating-point scalar."""
        return self.module.value_columns.bits[self.row] if self.integer is None else self.integer

    @property
    def flags(self) -> tuple[str, ...]:
        return flag_names(self.opcode or "", self.literals)

    @property
    def predicate(self) -> str | None:
        return PREDICATES.get(self.literals[0], "unknown") if self._code == ConstantCode.CMP else None

    @cached
    def numbers(self) -> list[int] | None:
        """The bit patterns in an array or vector of plain numbers, however the file encodes it."""
        type_ = self.type
        if type_.kind not in ("array", "vector") or (element := type_.element) is None or not element.bits:
            return None
        if self.kind == "data":
            mask = (1 << element.bits) - 1
            return [word & mask for word in self.module.record(self._record)] + [0] * self._is_c_string
        if self.kind == "null":
            self._count(type_.length)
            return [0] * type_.length
        scalars = [item for item in self.operands if isinstance(item, Constant) and item.is_number]
        return [item.bits for item in scalars] if self.kind == "aggregate" and len(scalars) == type_.length else None

    @property
    def is_number(self) -> bool:
        return self.integer is not None or self.real is not None

    def _read_scalar(self) -> None:
        type_, bits = self.type, self.module.value_columns.bits[self.row]
        if type_.kind == "integer" and self.kind != "float" and type_.bits <= _WIDEST_INTEGER:
            self.signed = signed(bits if type_.bits <= 64 else self._wide_integer(), type_.bits)
            self.integer = self.signed & (1 << type_.bits) - 1
        elif type_.kind in REALS and self.kind != "integer":
            self.real = real(bits, type_.kind)
        elif self.kind != "null" or type_.bits:
            raise self.module.error(f"DXIL has no {self.kind} constant of type {type_}", self._record)

    def _wide_integer(self) -> int:
        words = self.module.record(self._record)[: _WIDEST_INTEGER // 64]
        return sum(unrotate(word) % (1 << 64) << 64 * place for place, word in enumerate(words))

    def _check_data(self) -> None:
        count = self.module.record_columns.count[self._record] + self._is_c_string
        element = self.type.element
        if not count or count != self.type.length or element is None or element.bits not in (8, 16, 32, 64):
            raise self.module.error(f"{count} numbers do not make a constant of type {self.type}", self._record)
        self._count(count)

    def _read_aggregate(self, nesting: int) -> None:
        self._link(nesting)
        count = len(self.type.members) if self.type.kind == "struct" else self.type.length
        if not count or len(self.operands) != count:
            raise self.module.error(f"{len(self.operands)} values do not make a {self.type}", self._record)

    def _read_expression(self, words: list[int]) -> tuple[str, tuple[int, ...]]:
        """An expression's opcode and literals."""
        is_float = self.type.scalar.kind in FLOAT_BITS
        match self._code, words:
            case ConstantCode.BINOP, [code, _, _, *flags] if code in (FLOAT_BINARY if is_float else range(len(BINARY))):
                return (FLOAT_BINARY[code], ()) if is_float else (BINARY[code], tuple(flags[:1]))
            case ConstantCode.CAST, [code, _, _, *_] if code < len(CASTS):
                return CASTS[code], ()
            case ConstantCode.GEP | ConstantCode.INBOUNDS_GEP, [_, _, *_]:
                return "getelementptr", (int(self._code == ConstantCode.INBOUNDS_GEP),)
            case ConstantCode.SELECT, [_, _, _]:
                return "select", ()
            case ConstantCode.EXTRACTELT, [_, _, _, *_]:
                return "extractelement", ()
            case ConstantCode.INSERTELT, [_, _, _, *_]:
                return "insertelement", ()
            case (ConstantCode.SHUFFLEVEC, [_, _, _, *_]) | (ConstantCode.SHUFVEC_EX, [_, _, _, _, *_]):
                return "shufflevector", ()
            case ConstantCode.CMP, [_, _, _, predicate]:
                return "fcmp" if predicate < 32 else "icmp", (predicate,)
        raise self.module.error(f"a constant expression of code {self._code} is malformed", self._record)

    def _link(self, nesting: int) -> None:
        module, words = self.module, self.module.record(self._record)
        layout = references(BlockId.CONSTANTS, self._code, len(words))
        numbers = [word for letter, word in zip(layout, words, strict=True) if letter == "v"]
        if nesting < limits.MAX_CONSTANT_DEPTH:
            rows = [module.constant_row(number, self._record) for number in numbers]
            self.operands = tuple([module.value(row, nesting + 1) for row in rows])
        nested = [operand for operand in self.operands if isinstance(operand, Constant)]
        self._depth = 1 + max([operand._depth for operand in nested], default=0)
        if nesting + self._depth > limits.MAX_CONSTANT_DEPTH:
            reason = f"a constant contains itself, or nests more than {limits.MAX_CONSTANT_DEPTH} deep"
            raise module.limit_error(reason, self._record)
        self._count(len(numbers) - len(nested) + sum([operand._items for operand in nested]))

    def _count(self, items: int) -> None:
        if items > limits.MAX_CONSTANT_ITEMS:
            raise self.module.limit_error(f"a constant has more than {limits.MAX_CONSTANT_ITEMS} items", self._record)
        self._items = items

    def __repr__(self) -> str:
        number = self.real if self.signed is None else self.signed
        return f"<Constant {self.type} {self.opcode or self.kind if number is None else number}>"


def real(bits: int, kind: str) -> float:
    """The number that a half, float or double's bit pattern stands for."""
    layout = REALS[kind]
    number: float = layout.unpack_from(bits.to_bytes(8, "little"))[0]
    return number
