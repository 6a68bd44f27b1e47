"""Function bodies as text. Native code writes them, and asks here for all that is not a name.

An instruction's form is its text, with gaps that native code fills.

| Gap | What goes there |
| --- | --- |
| `$t`, `$p` | The next operand's type, and what that points to |
| `$v`, `$b` | The next operand, and the next block; each then moves on |
| `$r` | The result's type |
| `$c`, `$f` | The type that a call shows, and the callee |
| `$a` | What an alloca holds, and how many unless it is one |
| `$$` | A dollar sign |
"""

from dxilkit import _core
from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY, OPCODE_NAMES, PREDICATES, BlockId, UseListCode, flag_names
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.attributes import convention, spaced
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.values import ValueTexts, pointee
from dxilkit.ir.values import alignment
from dxilkit.text import encode

_BINARY = {*BINARY, *FLOAT_BINARY.values()}
_TAIL, _MUST_TAIL, _CONVENTION_BITS = 1, 1 << 14, 0x3FF
_IN_ALLOCA, _EXPLICIT_TYPE = 1 << 5, 1 << 6
_UPDATES = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
_ORDERINGS = ("notatomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ON_FAILURE = {"release": "monotonic", "acq_rel": "acquire"}


class BodyTexts:
    """Prints function bodies. That numbers their metadata and attribute groups, so call `text` for each in turn."""

    def __init__(self, loaded: Loaded, values: ValueTexts, metadata: MetadataTexts) -> None:
        self.loaded, self.values, self.metadata, self._module = loaded, values, metadata, loaded.module

    def text(self, function: Function) -> str:
        module, body = self._module, function.body
        records = module.select(BlockId.USE_LISTS, UseListCode.BLOCK, body)  # [where each use goes..., block]
        shuffles = {words[-1]: words[:-1] for words in (module.record(record, at_least=3) for record in records)}
        return _core.body_text(self, body, shuffles)

    def form(self, opcode: int, count: int, literals: tuple[int, ...]) -> bytes:
        return encode(instruction_form(self.loaded, OPCODE_NAMES[opcode], count, literals))

    def pointee(self, type_: int) -> int:
        return pointee(self._module.type(type_)).row

    def attached(self, row: int) -> str:
        """An instruction's location and other metadata."""
        record = self._module.instruction_columns.location[row]
        location = self._module.location(record) if self.loaded.has_debug_info else None
        text = f", !dbg {self.metadata.location(location)}" if location else ""
        return text + self.metadata.attachments(self.loaded.attachments[row] or (), ", ")


def instruction_form(loaded: Loaded, opcode: str, count: int, literals: tuple[int, ...]) -> str:
    """The form of an instruction with `count` operands. `literals` are as in `Instruction`, less block numbers."""
    if opcode == "call":
        return _call(loaded, count - 1, *literals)
    head, operands = " ".join((opcode, *flag_names(opcode, literals))), ", ".join(["$t $v"] * count)
    match opcode, literals:
        case _ if opcode in _BINARY:
            return f"{head} $t $v, $v"
        case _ if opcode in CASTS:
            return f"{head} $t $v to $r"
        case "icmp" | "fcmp", (predicate, *_):
            return f"{head} {PREDICATES.get(predicate, 'unknown')} $t $v, $v"
        case "extractvalue" | "insertvalue", indices:
            return f"{head} {operands}, {', '.join(map(str, indices))}"
        case "phi", _:
            return f"phi $r {', '.join(['[ $v, $b ]'] * count)}"
        case "br", _:
            return "br $t $v, label $b, label $b" if count else "br label $b"
        case "switch", _:
            return "switch $t $v, label $b [" + "\n    $t $v, label $b" * (count - 1) + "\n  ]"
        case "ret", _:
            return f"ret {operands or 'void'}"
        case "getelementptr", (is_in_bounds,):
            return f"getelementptr{' inbounds' if is_in_bounds else ''} $p, {operands}"
        case "va_arg", _:
            return "va_arg $t $v, $r"
        case "alloca", (word,):
            align = _align(loaded, word & ~(_IN_ALLOCA | _EXPLICIT_TYPE))
            return f"alloca{' inalloca' if word & _IN_ALLOCA else ''} $a{align}"
        case "load" | "store", (code, is_volatile, *atomic):
            head += f"{' atomic' if atomic else ''}{' volatile' if is_volatile else ''}"
            tail = f"{_atomic(*atomic) if atomic else ''}{_align(loaded, code)}"
            return f"{head} {'$r, ' if opcode == 'load' else ''}{operands}{tail}"
        case "atomicrmw", (update, is_volatile, ordering, scope):
            if update >= len(_UPDATES):
                raise loaded.module.error(f"atomicrmw has no operation {update}")
            head += " volatile" if is_volatile else ""
            return f"{head} {_UPDATES[update]} {operands}{_atomic(ordering, scope)}"
        case "cmpxchg", (is_volatile, ordering, scope, *rest):
            on_failure = _ordering(rest[0]) if rest else _ON_FAILURE.get(_ordering(ordering), _ordering(ordering))
            head += f"{' weak' if any(rest[1:]) else ''}{' volatile' if is_volatile else ''}"
            return f"{head} {operands}{_atomic(ordering, scope)} {on_failure}"
        case "fence", (ordering, scope):
            return f"fence{_atomic(ordering, scope)}"
    return f"{head} {operands}" if count else head


def _call(loaded: Loaded, count: int, attribute_list: int, flags: int) -> str:
    attributes = loaded.module.attributes(attribute_list)
    places = [""] * (1 + count)  # the result, then the arguments
    for place in filter(attributes.places.__contains__, range(1 + count)):
        places[place] = loaded.budget.spend(spaced(attributes.places[place]).replace("$", "$$"))
    call = "musttail call" if flags & _MUST_TAIL else "tail call" if flags & _TAIL else "call"
    arguments = ", ".join([f"$t{place} $v" for place in places[1:]])
    head = f"{call}{convention(flags >> 1 & _CONVENTION_BITS)}{places[0]}"
    return f"{head} $c $f({arguments}){loaded.groups.frame(attributes.function)[1]}"


def _align(loaded: Loaded, code: int) -> str:
    return f", align {alignment(loaded.module, code)}" if code else ""


def _atomic(ordering: int, scope: int) -> str:
    return f" {_ordering(ordering)}" if scope else f" singlethread {_ordering(ordering)}"


def _ordering(number: int) -> str:
    return _ORDERINGS[min(number, len(_ORDERINGS) - 1)]
