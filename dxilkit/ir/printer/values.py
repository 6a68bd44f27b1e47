"""The text of every value in a module, made once so that an instruction only looks its operands up."""

import struct
from functools import lru_cache
from itertools import chain, count
from math import isfinite
from operator import add

import numpy as np
from numpy.typing import NDArray

from dxilkit.ir.codes import CASTS, ConstantCode
from dxilkit.ir.constants import REALS, Constant, real
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.spelling import TextLimit, identifier, quoted
from dxilkit.ir.tables import NONE
from dxilkit.ir.types import Type, braced
from dxilkit.ir.values import Value, Variable, signed

_FIRST_SLOTS = [f"%{slot}" for slot in range(4096)]  # every function needs the same ones
_ZEROS = frozenset(("0", "false", "0.000000e+00", "0xH0000", "null", "zeroinitializer"))


class ValueTexts:
    """By row, `names` has a value as an operand (`%3`, `1.0`) and `typed` has the same after its type.

    `labels` has each body's blocks.
    """

    def __init__(self, loaded: Loaded, types: list[str], budget: TextLimit) -> None:
        module = loaded.module
        self._module, self._budget, self.types = module, budget, types
        self._type_rows = module.value_columns.type.tolist()
        self.names = [""] * len(self._type_rows)
        self._name_globals(loaded.renamed)
        self.labels = list(map(self._name_locals, module.definitions))
        self._name_constants()
        budget.reserve(int(lengths(types)[module.tables.values["type"]].sum()))
        prefixes = [f"{type_} " for type_ in types]
        self.typed: list[str] = list(map(add, map(prefixes.__getitem__, self._type_rows), self.names))

    def _name_globals(self, renamed: dict[Value, str]) -> None:
        module, slots = self._module, count()
        for value in (*module.variables, *module.aliases, *module.functions):
            name = renamed.get(value) or value.name
            self.names[value.row] = f"@{identifier(name) if name else next(slots)}"

    def _name_locals(self, function: Function) -> list[str]:
        """Name a function's arguments and results, and give its blocks' labels. Those with no name share one count."""
        module, names = self._module, self.names
        symbols, results = module.value_columns.name, module.instruction_columns.value
        slots = chain(_FIRST_SLOTS, map("%{}".format, count(len(_FIRST_SLOTS))))

        def name(rows: list[int]) -> None:
            for row in filter(NONE.__ne__, rows):
                if symbols[row] != NONE and (given := module.name(symbols[row], 1)):
                    names[row] = f"%{identifier(given)}"
                else:
                    names[row] = next(slots)

        name([argument.row for argument in function.arguments])
        labels = []
        for block in function.blocks:
            labels.append(f"%{identifier(block.name)}" if block.name else next(slots))
            name(results[block.instruction_rows.start : block.instruction_rows.stop].tolist())
        return labels

    def _name_constants(self) -> None:
        module, values, types = self._module, self._module.value_columns, self._module.type_columns
        for row in module.constant_rows.tolist():
            # Most are plain numbers or undef, which need no view.
            type_ = self._type_rows[row]
            if values.is_integer[row]:
                self.names[row] = _integer(values.bits[row], types.length[type_])
            elif values.bits[row] and self.types[type_] in REALS:
                self.names[row] = _real(values.bits[row], self.types[type_])
            elif module.record_columns.code[values.source[row]] == ConstantCode.UNDEF:
                self.names[row] = "undef"
            else:
                self._name(module.value(row))

    def _name(self, value: Value) -> str:
        if not self.names[value.row] and isinstance(value, Constant):
            self.names[value.row] = self._budget.spend(self._constant(value))
        return self.names[value.row]

    def _constant(self, constant: Constant) -> str:
        if constant.is_number:
            return _number(constant.bits, constant.type)
        match constant.kind:
            case "null":
                return "null" if constant.type.kind == "pointer" else "zeroinitializer"
            case "expression":
                return self._expression(constant)
            case "aggregate" | "data":
                return self._aggregate(constant)
        return "undef"

    def _aggregate(self, constant: Constant) -> str:
        """LLVM has one form for each aggregate, whichever a writer chose."""
        type_, numbers = constant.type, constant.numbers
        if numbers is not None and type_.element:
            if not any(numbers):
                return "zeroinitializer"
            if type_.kind == "array" and type_.element.bits == 8:
                return f"c{quoted(bytes(number & 0xFF for number in numbers))}"
            element = type_.element
            items = ", ".join([f"{self.types[element.row]} {_number(number, element)}" for number in numbers])
        else:
            names = set(map(self._name, constant.operands))
            if names <= _ZEROS or names == {"undef"}:
                return "undef" if "undef" in names else "zeroinitializer"
            items = self._operands(constant)
        if type_.kind == "struct":
            return braced(items, type_.is_packed)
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
        spend, types = self._budget.spend, self.types
        return ", ".join([spend(f"{types[item.type.row]} {self._name(item)}") for item in constant.operands])


def lengths(texts: list[str]) -> NDArray[np.int64]:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def pointee(pointer: Type) -> Type:
    """What a pointer, or each of a vector of pointers, points to."""
    if pointer.scalar.kind != "pointer" or pointer.scalar.element is None:
        raise pointer.module.error(f"a pointer is needed, not {pointer.kind}")
    return pointer.scalar.element


def _stays_in_variable(address: Constant) -> bool:
    """LLVM marks such an address `inbounds` as it loads it."""
    base, *indices = address.operands
    is_known = bool(indices) and indices[0].integer == 0 and all(index.integer is not None for index in indices)
    return is_known and isinstance(base, Variable) and base.linkage != "extern_weak"


def _number(bits: int, type_: Type) -> str:
    return _integer(bits, type_.bits) if type_.kind == "integer" else _real(bits, type_.kind)


@lru_cache(maxsize=4096)
def _integer(bits: int, width: int) -> str:
    return ("false", "true")[bits & 1] if width == 1 else str(signed(bits, width))


@lru_cache(maxsize=4096)
def _real(bits: int, kind: str) -> str:
    """Six decimals if they give the number back exactly, else the bits of the equal double."""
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
