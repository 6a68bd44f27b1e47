"""Instructions as text, straight from the tables. This is where disassembly spends its time."""

from collections.abc import Callable
from functools import lru_cache

from dxilkit.ir.attributes import FUNCTION
from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY, OPCODE_NAMES, PREDICATES, flag_names
from dxilkit.ir.functions import Function
from dxilkit.ir.module import Module
from dxilkit.ir.printer.attributes import AttributeGroups, spaced
from dxilkit.ir.printer.values import ValueTexts, lengths, pointee
from dxilkit.ir.spelling import Budget
from dxilkit.ir.tables import NONE
from dxilkit.ir.values import alignment

_CONVENTIONS = {
    8: "fastcc", 9: "coldcc", 10: "ghccc", 12: "webkit_jscc", 13: "anyregcc", 14: "preserve_mostcc",
    15: "preserve_allcc", 64: "x86_stdcallcc", 65: "x86_fastcallcc", 66: "arm_apcscc", 67: "arm_aapcscc",
    68: "arm_aapcs_vfpcc", 69: "msp430_intrcc", 70: "x86_thiscallcc", 71: "ptx_kernel", 72: "ptx_device",
    75: "spir_func", 76: "spir_kernel", 77: "intel_ocl_bicc", 78: "x86_64_sysvcc", 79: "x86_64_win64cc",
    80: "x86_vectorcallcc",
}  # fmt: skip
_TAIL, _MUST_TAIL, _CONVENTION_BITS = 1, 1 << 14, 0x3FF
_IN_ALLOCA, _EXPLICIT_TYPE = 1 << 5, 1 << 6
_UPDATES = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
_ORDERINGS = ("notatomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ON_FAILURE = {"release": "monotonic", "acq_rel": "acquire"}

# Each takes the opcode, the row of the result's type, the operands' rows and the literals.
_Format = Callable[[str, int, list[int], list[int]], str]


class InstructionTexts:
    def __init__(self, module: Module, values: ValueTexts, groups: AttributeGroups, budget: Budget) -> None:
        self._module, self._groups, self._budget = module, groups, budget
        self._types, self._names, self._typed, self._all_labels = (
            values.types,
            values.names,
            values.typed,
            values.labels,
        )
        self._operands, self._words = module.tables.operands.tolist(), module.words.tolist()
        # Operands and results are paid for at once. Whatever else can be long is paid for where it is used.
        sizes, results = lengths(values.typed), module.tables.instructions["value"]
        budget.reserve(int(sizes[module.tables.operands].sum() + sizes[results[results != NONE]].sum()))
        self._labels: list[str] = []
        self._call_frames: dict[tuple[int, ...], tuple[str, dict[int, str], str]] = {}
        formats: dict[str, _Format] = {
            **dict.fromkeys((*BINARY, *FLOAT_BINARY.values()), self._binary),
            **dict.fromkeys(CASTS, self._cast),
            **dict.fromkeys(("icmp", "fcmp"), self._compare),
            **dict.fromkeys(("extractvalue", "insertvalue"), self._indexed),
            **dict.fromkeys(("load", "store"), self._access),
            "call": self._call, "phi": self._phi, "br": self._branch, "switch": self._switch, "ret": self._return,
            "getelementptr": self._address, "alloca": self._alloca, "atomicrmw": self._update,
            "cmpxchg": self._exchange, "fence": self._fence, "va_arg": self._next_argument,
        }  # fmt: skip
        self._formats = {opcode: (name, formats.get(name, self._plain)) for opcode, name in OPCODE_NAMES.items()}

    def lines(self, function: Function, endings: list[str]) -> list[str]:
        """A line for each of a function's instructions, finished with its entry in `endings`."""
        self._labels = self._all_labels[function]
        rows = function.instruction_rows
        table = self._module.tables.instructions[rows.start : rows.stop]
        fields = ("opcode", "type", "value", "first_operand", "operand_count", "first_literal", "literal_count")
        columns = [table[field].tolist() for field in fields]
        formats, names, operands, words = self._formats, self._names, self._operands, self._words
        lines = []
        for opcode, type_, result, first, count, at, length, ending in zip(*columns, endings, strict=True):
            name, format_ = formats[opcode]
            text = format_(name, type_, operands[first : first + count], words[at : at + length])
            lines.append(f"  {text}{ending}" if result == NONE else f"  {names[result]} = {text}{ending}")
        return lines

    def _plain(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._list(operands)}" if operands else opcode

    def _binary(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        head = _with_flags(opcode, literals[0]) if literals else opcode
        return f"{head} {self._typed[operands[0]]}, {self._names[operands[1]]}"

    def _compare(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        head = f"{_with_flags(opcode, *literals[:2])} {PREDICATES.get(literals[0], 'unknown')}"
        return f"{head} {self._typed[operands[0]]}, {self._names[operands[1]]}"

    def _cast(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._typed[operands[0]]} to {self._types[type_]}"

    def _next_argument(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        return f"{opcode} {self._typed[operands[0]]}, {self._types[type_]}"

    def _indexed(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        if len(operands) == len(literals) == 1:
            return f"{opcode} {self._typed[operands[0]]}, {literals[0]}"
        return f"{opcode} {self._list(operands)}, {', '.join(map(str, literals))}"

    def _call(self, opcode: str, type_: int, operands: list[int], literals: list[int]) -> str:
        key = (operands.pop(), *literals)
        head, places, tail = self._call_frames.get(key) or self._call_frame(key)
        if not places:
            return f"{head}({self._list(operands)}){tail}"
        spend, arguments = self._budget.spend, enumerate(operands, 1)
        return f"{spend(head)}({', '.join([spend(self._argument(row, places.get(n))) for n, row in arguments])}){tail}"

    def _call_frame(self, key: tuple[int, ...]) -> tuple[str, dict[int, str], str]:
        """What is the same in all calls to one function: the text around the arguments, and their attributes."""
        callee, attribute_list, flags = key[:3]
        attributes, signature = self._module.attributes(attribute_list), pointee(self._module.value(callee).type)
        shown_type = signature if signature.is_variadic else signature.element or signature
        call = "musttail call" if flags & _MUST_TAIL else "tail call" if flags & _TAIL else "call"
        head = f"{call}{convention(flags >> 1 & _CONVENTION_BITS)}{spaced(attributes.result)}"
        frame = self._call_frames[key] = (
            f"{head} {self._types[shown_type.row]} {self._names[callee]}",
            {
                place: self._budget.spend(spaced(group))
                for place, group in attributes.places.items()
                if place != FUNCTION
            },
            self._groups.reference(attributes.function),
        )
        return frame

    def _argument(self, row: int, attributes: str | None) -> str:
        if not attributes or row < 0:
            return self._typed[row]
        return f"{self._types[self._module.value_columns.type[row]]}{attributes} {self._names[row]}"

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
        count = self._typed[operands[0]]
        tail = ("" if count == "i32 1" else f", {count}") + self._align(literals[0] & ~(_IN_ALLOCA | _EXPLICIT_TYPE))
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


def convention(number: int) -> str:
    """A calling convention with a space before it, or nothing for C's."""
    return f" {_CONVENTIONS.get(number, f'cc{number}')}" if number else ""


@lru_cache(maxsize=256)
def _with_flags(opcode: str, *literals: int) -> str:
    return " ".join((opcode, *flag_names(opcode, literals)))


def _atomic(ordering: int, scope: int) -> str:
    return f" {_ordering(ordering)}" if scope else f" singlethread {_ordering(ordering)}"


def _ordering(number: int) -> str:
    return _ORDERINGS[min(number, len(_ORDERINGS) - 1)]
