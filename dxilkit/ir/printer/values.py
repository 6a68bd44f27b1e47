"""The text of every value in a module, made once so that an instruction only looks its operands up."""

import struct
from functools import lru_cache
from itertools import count
from math import isfinite

import numpy as np

from dxilkit import _core
from dxilkit.ir.codes import CASTS, BlockId, SymbolCode
from dxilkit.ir.constants import Constant, real
from dxilkit.ir.printer.loaded import Listed, Loaded
from dxilkit.ir.spelling import identifier, quoted, shortest_decimal
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value, Variable, signed
from dxilkit.native import NONE

_ZEROS = frozenset(("0", "false", "0.000000e+00", "0.0", "0xH0000", "null", "zeroinitializer"))


class ValueTexts:
    """By row, `types` has each type and `names` each value as an operand (`%3`, `1.0`). `labels` has each body's."""

    def __init__(self, loaded: Loaded, types: list[str]) -> None:
        module = loaded.module
        self._module, self._budget, self.types = module, loaded.budget, types
        self._number = _decimal if loaded.in_decimal else _number
        self._type_rows = module.value_columns.type
        self.names = [""] * len(self._type_rows)
        self.slots = np.full(len(self.names), NONE, np.int32)
        self._name_globals(loaded)
        self.labels = list(map(self._name_locals, range(len(module.tables.bodies))))
        for row in _core.name_plain_constants(module, self.names, types, self._number):
            self._name(module.value(row))

    def typed(self, row: int) -> str:
        """A value after its type."""
        return self._budget.spend(f"{self.types[self._type_rows[row]]} {self.names[row] or f'%{self.slots[row]}'}")

    def _name_globals(self, loaded: Loaded) -> None:
        slots = count()
        values: list[Value | Listed] = [*self._module.variables, *self._module.aliases, *loaded.listed]
        for value in values:
            name = loaded.renamed.get(value.row) or value.name
            self.names[value.row] = f"@{identifier(name) if name else next(slots)}"

    def _name_locals(self, body: int) -> list[str]:
        module = self._module
        records = module.select(BlockId.SYMBOLS, SymbolCode.BLOCK, body)
        block_symbols = {module.record(record, at_least=1)[0]: record for record in records}
        return _core.name_locals(module, body, block_symbols, self)

    def symbol(self, record: int) -> str | None:
        name = self._module.name(record, 1)
        return name and f"%{identifier(name)}"

    def _name(self, value: Value) -> str:
        if not self.names[value.row] and isinstance(value, Constant):
            self.names[value.row] = self._budget.spend(self._constant(value))
        return self.names[value.row]

    def _constant(self, constant: Constant) -> str:
        names = set(map(self._name, constant.operands))
        if constant.is_number:
            return self._number(constant.bits, self.types[constant.type.row])
        match constant.kind:
            case "null":
                return "null" if constant.type.kind == "pointer" else "zeroinitializer"
            case "expression":
                return self._expression(constant)
            case "aggregate" | "data":
                return self._aggregate(constant, names)
        return "undef"

    def _aggregate(self, constant: Constant, names: set[str]) -> str:
        """LLVM has one form for each aggregate, whichever a writer chose. `names` are its operands'."""
        type_, numbers = constant.type, constant.numbers
        if numbers is not None and type_.element:
            if not any(numbers):
                return "zeroinitializer"
            if type_.kind == "array" and type_.element.bits == 8:
                return f"c{quoted(bytes(number & 0xFF for number in numbers))}"
            element = self.types[type_.element.row]
            items = ", ".join([f"{element} {self._number(number, element)}" for number in numbers])
        else:
            if names <= _ZEROS or names == {"undef"}:
                return "undef" if "undef" in names else "zeroinitializer"
            items = self._operands(constant)
        if type_.kind == "struct":
            return f"<{{ {items} }}>" if type_.is_packed else f"{{ {items} }}"
        return f"[{items}]" if type_.kind == "array" else f"<{items}>"

    def _expression(self, constant: Constant) -> str:
        first, flags, items = constant.operands[0], constant.flags, self._operands(constant)
        if constant.opcode == "bitcast" and first.type is constant.type:
            return self._name(first)
        if constant.opcode in CASTS:
            items = f"{items} to {self.types[constant.type.row]}"
        elif constant.opcode == "getelementptr":
            items = f"{self.types[pointee(first.type).row]}, {items}"
            flags = ("inbounds",) if _stays_in_variable(constant) else flags
        return " ".join(filter(None, (constant.opcode, *flags, constant.predicate, f"({items})")))

    def _operands(self, constant: Constant) -> str:
        """A constant's operands after their types. They must have their names."""
        return ", ".join([self.typed(item.row) for item in constant.operands])


def pointee(pointer: Type) -> Type:
    """What a pointer, or each of a vector of pointers, points to."""
    if pointer.scalar.kind != "pointer" or pointer.scalar.element is None:
        raise pointer.module.error(f"a pointer is needed, not {pointer.kind}")
    return pointer.scalar.element


def _stays_in_variable(address: Constant) -> bool:
    """Whether a constant address has constant indices into a variable. LLVM marks it `inbounds` as it loads it."""
    base, *indices = address.operands
    is_known = bool(indices) and indices[0].integer == 0 and all(index.integer is not None for index in indices)
    return is_known and isinstance(base, Variable) and base.linkage != "extern_weak"


@lru_cache(maxsize=4096)
def _number(bits: int, type_: str) -> str:
    if type_ == "i1":
        return "true" if bits & 1 else "false"
    return str(signed(bits, int(type_[1:]))) if type_.startswith("i") else _real(bits, type_)


def _decimal(bits: int, type_: str) -> str:
    return _number(bits, type_) if type_.startswith("i") else shortest_decimal(real(bits, type_), type_)


def _real(bits: int, kind: str) -> str:
    """A float as LLVM prints it: six decimals if they give it back exactly, else the bits of the equal double."""
    if kind == "half":
        return f"0xH{bits & 0xFFFF:04X}"
    number = real(bits, kind)
    if isfinite(number):
        if float(text := f"{number:e}") == number:
            return text
        (bits,) = struct.unpack("<Q", struct.pack("<d", number))
    elif kind == "float":  # widened by hand, since the processor would make a signalling NaN quiet
        bits = (bits >> 31 & 1) << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return f"0x{bits:X}"
