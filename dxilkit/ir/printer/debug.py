"""Debug information nodes as text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from dxilkit.data.debug_info import dwarf_names
from dxilkit.ir.metadata import DebugNode
from dxilkit.ir.spelling import quoted

_IMPLIED_TAGS = {"DIBasicType": 0x24, "DITemplateValueParameter": 0x30}
_AUTO_VARIABLE = 0x100
_OPERATIONS = {0x06: ("deref", 0), 0x22: ("plus", 1), 0x9D: ("bit_piece", 2)}  # with how many arguments each takes
_ACCESS = (None, "Private", "Protected", "Public")  # the two lowest bits of the flags; _FLAGS follow
_FLAGS = (
    "FwdDecl", "AppleBlock", "BlockByrefStruct", "Virtual", "Artificial", "Explicit", "Prototyped",
    "ObjcClassComplete", "ObjectPointer", "Vector", "StaticMember", "LValueReference", "RValueReference",
)  # fmt: skip


def debug_text(node: DebugNode, operand: Callable[[Any], str]) -> str:
    """A debug node's definition. `operand` spells a reference to other metadata."""
    if node.kind == "DIExpression":
        return expression_text(node.fields["elements"])
    return f"!{node.kind}({', '.join(_fields(node, operand))})"


def expression_text(elements: Sequence[int]) -> str:
    """A DIExpression, whose operations go by name if all of it is well formed."""
    words: list[object] = []
    rest = iter(elements)
    for code in rest:
        name, count = _OPERATIONS.get(code, ("", 0))
        arguments = list(islice(rest, count))
        words += [f"DW_OP_{name}", *arguments]
        if not name or len(arguments) < count or (name == "bit_piece" and len(words) < len(elements)):
            words = list(elements)
            break
    return f"!DIExpression({', '.join(map(str, words))})"


def _fields(node: DebugNode, operand: Callable[[Any], str]) -> Iterator[str]:
    for field in node.layout.printed:
        name = field.rstrip("!")
        value = node.fields[name]
        if name == "tag" and value == _IMPLIED_TAGS.get(node.kind):
            continue
        if name == "arg" and not value and node.fields["tag"] == _AUTO_VARIABLE:
            continue
        if not value and name == field:
            continue
        if node.layout.marks.get(name) == "$":
            yield f"{name}: {quoted(value or '')}"
        elif isinstance(value, int):
            yield f"{name}: {_number(name, value)}"
        elif isinstance(value, tuple):
            yield f"{name}: {{{', '.join(map(operand, value))}}}"
        else:
            yield f"{name}: {operand(value)}"


def _number(name: str, value: int) -> str:
    if known := dwarf_names().get(("language" if name == "runtimeLang" else name, value)):
        return known
    if name == "flags":
        flags = [_ACCESS[value & 3], *(flag for bit, flag in enumerate(_FLAGS, 2) if value >> bit & 1)]
        unknown = value & -1 << 2 + len(_FLAGS)
        return " | ".join([f"DIFlag{flag}" for flag in flags if flag] + [str(unknown)] * bool(unknown))
    return str(bool(value)).lower() if name.startswith("is") else str(value)
