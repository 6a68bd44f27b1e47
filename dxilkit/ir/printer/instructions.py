"""Instructions as text, straight from the tables."""

from collections.abc import Callable
from itertools import repeat

import numpy as np

from dxilkit.ir.codes import OPCODE_NAMES
from dxilkit.ir.module import Module
from dxilkit.ir.printer.attributes import AttributeGroups
from dxilkit.ir.printer.frequent import FrequentTexts
from dxilkit.ir.printer.values import ValueTexts, lengths, pointee
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.tables import NONE
from dxilkit.ir.values import alignment

_IN_ALLOCA, _EXPLICIT_TYPE = 1 << 5, 1 << 6
_UPDATES = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
_ORDERINGS = ("notatomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ON_FAILURE = {"release": "monotonic", "acq_rel": "acquire"}

# Each takes the opcode, the row of the result's type, the operands' rows and the literals.
_Format = Callable[[str, int, list[int], list[int]], str]


def instruction_lines(
    module: Module, values: ValueTexts, groups: AttributeGroups, endings: list[str], budget: TextLimit
) -> list[str]:
    """A line for each row of the instruction table, finished with its entry in `endings`."""
    # Operands and results are paid for at once. Whatever else can be long is paid for where it is used.
    sizes, results = lengths(values.typed), module.tables.instructions["value"]
    budget.reserve(int(sizes[module.tables.operands].sum() + sizes[results[results != NONE]].sum()))
    texts, is_left = np.empty(len(endings), object), np.ones(len(endings), np.bool_)
    for rows, spelled in FrequentTexts(module, values, groups, budget).texts():
        texts[rows], is_left[rows] = np.array(spelled, object), False
    others = map(_OtherTexts(module, values, budget).text, np.flatnonzero(is_left).tolist())
    texts[is_left] = np.array(list(others), object)
    names = map([*values.names, ""].__getitem__, results.tolist())  # NONE finds the last
    assignments = np.array(["", " = "], object).take(results != NONE)
    return list(map("".join, zip(repeat("  "), names, assignments.tolist(), texts.tolist(), endings)))


class _OtherTexts:
    """The less frequent instructions, one at a time."""

    def __init__(self, module: Module, values: ValueTexts, budget: TextLimit) -> None:
        self._module, self._values, self._budget = module, values, budget
        self._types, self._names, self._typed = values.types, values.names, values.typed
        self._labels: list[str] = []
        self._formats: dict[str, _Format] = {
            "phi": self._phi, "br": self._branch, "switch": self._switch, "ret": self._return,
            "getelementptr": self._address, "alloca": self._alloca, "load": self._access, "store": self._access,
            "atomicrmw": self._update, "cmpxchg": self._exchange, "fence": self._fence, "va_arg": self._next_argument,
            "extractvalue": self._indexed, "insertvalue": self._indexed,
        }  # fmt: skip

    def text(self, row: int) -> str:
        module, columns = self._module, self._module.instruction_columns
        opcode, first, at = OPCODE_NAMES[columns.opcode[row]], columns.first_operand[row], columns.first_literal[row]
        operands = module.operand_rows[first : first + columns.operand_count[row]].tolist()
        literals = module.words[at : at + columns.literal_count[row]].tolist()
        self._labels = self._values.labels[columns.body[row]]
        return self._formats.get(opcode, self._plain)(opcode, columns.type[row], operands, literals)

    def _plain(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._list(operands)}" if operands else opcode

    def _next_argument(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._typed[operands[0]]}, {self._types[type_]}"

    def _indexed(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._list(operands)}, {', '.join(map(str, literals))}"

    def _phi(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        names, pairs = self._names, zip(operands, literals, strict=True)
        return f"phi {self._types[type_]} " + ", ".join([f"[ {names[v]}, {self._label(b)} ]" for v, b in pairs])

    def _branch(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        if not operands:
            return f"br label {self._label(literals[0])}"
        return f"br {self._typed[operands[0]]}, label {self._label(literals[0])}, label {self._label(literals[1])}"

    def _switch(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        pairs = zip(operands, literals, strict=True)
        first, *cases = [f"{self._typed[row]}, label {self._label(block)}" for row, block in pairs]
        return "\n    ".join([f"switch {first} [", *cases]) + "\n  ]"

    def _return(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"ret {self._list(operands) or 'void'}"

    def _address(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        base = pointee(self._module.type(self._module.value_columns.type[operands[0]]))
        return f"{opcode}{' inbounds' if literals[0] else ''} {self._types[base.row]}, {self._list(operands)}"

    def _alloca(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        head = "alloca inalloca" if literals[0] & _IN_ALLOCA else "alloca"
        many = self._typed[operands[0]]
        tail = ("" if many == "i32 1" else f", {many}") + self._align(literals[0] & ~(_IN_ALLOCA | _EXPLICIT_TYPE))
        return f"{head} {self._types[pointee(self._module.type(type_)).row]}{tail}"

    def _access(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        align, is_volatile, *atomic = literals
        head = f"{opcode}{' atomic' if atomic else ''}{' volatile' if is_volatile else ''}"
        value = self._types[type_] if opcode == "load" else self._typed[operands[0]]
        return f"{head} {value}, {self._typed[operands[-1]]}{_atomic(*atomic) if atomic else ''}{self._align(align)}"

    def _update(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        update, is_volatile, ordering, scope = literals
        if update >= len(_UPDATES):
            raise self._module.error(f"atomicrmw has no operation {update}")
        head = f"{opcode}{' volatile' if is_volatile else ''} {_UPDATES[update]}"
        return f"{head} {self._list(operands)}{_atomic(ordering, scope)}"

    def _exchange(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        is_volatile, ordering, scope, *rest = literals
        on_failure = _ordering(rest[0]) if rest else _ON_FAILURE.get(_ordering(ordering), _ordering(ordering))
        head = f"{opcode}{' weak' if any(rest[1:]) else ''}{' volatile' if is_volatile else ''}"
        return f"{head} {self._list(operands)}{_atomic(ordering, scope)} {on_failure}"

    def _fence(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode}{_atomic(*literals)}"

    def _list(self, operands: list[int]) -> str:
        typed = self._typed
        return ", ".join([typed[row] for row in operands])

    def _label(self, block: int) -> str:
        if block >= len(self._labels):
            raise self._module.error(f"block {block} is named in a function of {len(self._labels)} blocks")
        return self._budget.spend(self._labels[block])

    def _align(self, code: int) -> str:
        return f", align {alignment(self._module, code)}" if code else ""


def _atomic(ordering: int, scope: int) -> str:
    return f" {_ordering(ordering)}" if scope else f" singlethread {_ordering(ordering)}"


def _ordering(number: int) -> str:
    return _ORDERINGS[min(number, len(_ORDERINGS) - 1)]
