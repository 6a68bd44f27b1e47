"""The instructions that make up nearly all of a shader, spelled a kind at a time from columns of the tables."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from dxilkit.ir.attributes import FUNCTION, RESULT
from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY, OPCODE_NAMES, PREDICATES, flag_names
from dxilkit.ir.module import Module
from dxilkit.ir.printer.attributes import AttributeGroups, convention, spaced
from dxilkit.ir.printer.values import ValueTexts, pointee
from dxilkit.ir.spelling import TextLimit

_TAIL, _MUST_TAIL, _CONVENTION_BITS = 1, 1 << 14, 0x3FF
_KINDS = (
    {*BINARY, *FLOAT_BINARY.values()}, {"icmp", "fcmp"}, set(CASTS), {"extractvalue"}, {"call"},
)  # fmt: skip
_KIND_OF_OPCODE = np.array(
    [
        next((kind for kind, names in enumerate(_KINDS) if OPCODE_NAMES.get(opcode) in names), len(_KINDS))
        for opcode in range(max(OPCODE_NAMES) + 1)
    ]
)


class _Batch:
    """Some rows of the instruction table. Each method gives a list with an item for each."""

    def __init__(self, module: Module, rows: NDArray[np.intp]) -> None:
        self._tables, self._rows = module.tables, rows

    def column(self, name: str) -> list[int]:
        return self._cells(name).data.tolist()

    def operand(self, position: int) -> list[int]:
        return self._tables.operands[self._cells("first_operand") + position].data.tolist()

    def operand_spans(self) -> tuple[list[int], list[int], list[int]]:
        """Where the operands start and where the last one is, in `tables.operands`, and that last one."""
        firsts = self._cells("first_operand")
        lasts = firsts + self._cells("operand_count") - 1
        return firsts.data.tolist(), lasts.data.tolist(), self._tables.operands[lasts].data.tolist()

    def literal(self, position: int) -> list[int]:
        """0 where an instruction has none there."""
        words = self._tables.words.take(self._cells("first_literal") + position, mode="clip")
        return np.where(self._cells("literal_count") > position, words, 0).data.tolist()

    def _cells(self, name: str) -> NDArray[np.int32]:
        cells: NDArray[np.int32] = self._tables.instructions[name][self._rows]
        return cells


class FrequentTexts:
    def __init__(self, module: Module, values: ValueTexts, groups: AttributeGroups, budget: TextLimit) -> None:
        self._module, self._values, self._groups, self._budget = module, values, groups, budget

    def texts(self) -> Iterator[tuple[NDArray[np.intp], list[str]]]:
        """The rows of each kind, and their texts."""
        table = self._module.tables.instructions
        kinds = _KIND_OF_OPCODE[table["opcode"]]
        kinds[(kinds == _KINDS.index({"extractvalue"})) & (table["literal_count"] != 1)] = len(_KINDS)
        formats: tuple[Callable[[_Batch], list[str]], ...] = (
            self._binary, self._compare, self._cast, self._extract, self._call,
        )  # fmt: skip
        for kind, format_ in enumerate(formats):
            if len(rows := np.flatnonzero(kinds == kind)):
                yield rows, format_(_Batch(self._module, rows))

    def _binary(self, batch: _Batch) -> list[str]:
        return self._pairs(map(_with_flags, batch.column("opcode"), batch.literal(0)), batch)

    def _compare(self, batch: _Batch) -> list[str]:
        return self._pairs(map(_with_predicate, batch.column("opcode"), batch.literal(0), batch.literal(1)), batch)

    def _pairs(self, heads: Iterator[str], batch: _Batch) -> list[str]:
        typed, names = self._values.typed, self._values.names
        rows = zip(heads, batch.operand(0), batch.operand(1), strict=True)
        return [f"{head} {typed[left]}, {names[right]}" for head, left, right in rows]

    def _cast(self, batch: _Batch) -> list[str]:
        typed, types = self._values.typed, self._values.types
        rows = zip(batch.column("opcode"), batch.operand(0), batch.column("type"), strict=True)
        return [f"{OPCODE_NAMES[opcode]} {typed[value]} to {types[type_]}" for opcode, value, type_ in rows]

    def _extract(self, batch: _Batch) -> list[str]:
        typed, rows = self._values.typed, zip(batch.operand(0), batch.literal(0), strict=True)
        return [f"extractvalue {typed[aggregate]}, {index}" for aggregate, index in rows]

    def _call(self, batch: _Batch) -> list[str]:
        typed = list(map(self._values.typed.__getitem__, self._module.tables.operands.tolist()))
        firsts, lasts, callees = batch.operand_spans()
        frames = map(lru_cache(maxsize=None)(self._frame), callees, batch.literal(0), batch.literal(1))
        return [
            f"{head}({self._attributed(head, places, first, last) if places else ', '.join(typed[first:last])}){tail}"
            for (head, places, tail), first, last in zip(frames, firsts, lasts, strict=True)
        ]

    def _attributed(self, head: str, places: dict[int, str], first: int, last: int) -> str:
        """The arguments of a call that has attributes on them or on its result, which can be long."""
        self._budget.reserve(len(head))
        arguments = enumerate(self._module.operand_rows[first:last], 1)
        return ", ".join([self._argument(row, places.get(place)) for place, row in arguments])

    def _frame(self, callee: int, attribute_list: int, flags: int) -> tuple[str, dict[int, str], str]:
        """What is the same in all calls to one function: the text around the arguments, and their attributes."""
        attributes, signature = self._module.attributes(attribute_list), pointee(self._module.value(callee).type)
        shown_type = signature if signature.is_variadic else signature.element or signature
        call = "musttail call" if flags & _MUST_TAIL else "tail call" if flags & _TAIL else "call"
        groups = attributes.places.items()
        places = {place: self._budget.spend(spaced(group)) for place, group in groups if place != FUNCTION}
        head = f"{call}{convention(flags >> 1 & _CONVENTION_BITS)}{places.get(RESULT, '')}"
        tail = self._groups.reference(attributes.function)
        return f"{head} {self._values.types[shown_type.row]} {self._values.names[callee]}", places, tail

    def _argument(self, row: int, attributes: str | None) -> str:
        if not attributes or row < 0:
            return self._values.typed[row]
        type_ = self._values.types[self._module.value_columns.type[row]]
        return self._budget.spend(f"{type_}{attributes} {self._values.names[row]}")


@lru_cache(maxsize=256)
def _with_flags(opcode: int, *literals: int) -> str:
    return " ".join((OPCODE_NAMES[opcode], *flag_names(OPCODE_NAMES[opcode], literals)))


@lru_cache(maxsize=256)
def _with_predicate(opcode: int, predicate: int, flags: int) -> str:
    return f"{_with_flags(opcode, predicate, flags)} {PREDICATES.get(predicate, 'unknown')}"
