"""Debug information nodes as text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from dxilkit.ir.metadata import DebugNode
from dxilkit.ir.printer import dwarf
from dxilkit.ir.spelling import quoted

# The fields that are printed, in order. One that is zero, null or empty is left out, unless it ends with `!`.
_FIELDS = {
    "DILocation": "line! column scope! inlinedAt",
    "GenericDINode": "tag! header operands",
    "DISubrange": "count! lowerBound",
    "DIEnumerator": "name! value!",
    "DIBasicType": "tag! name size align encoding",
    "DIFile": "filename! directory!",
    "DIDerivedType": "tag! name scope file line baseType! size align offset flags extraData",
    "DICompositeType": "tag! name scope file line baseType size align offset flags elements runtimeLang vtableHolder "
    "templateParams identifier",
    "DISubroutineType": "flags types!",
    "DICompileUnit": "language file! producer isOptimized! flags runtimeVersion! splitDebugFilename emissionKind! "
    "enums retainedTypes subprograms globals imports dwoId",
    "DISubprogram": "name linkageName scope! file line type isLocal! isDefinition! scopeLine containingType virtuality "
    "virtualIndex flags isOptimized! function templateParams declaration variables",
    "DILexicalBlock": "scope! file line column",
    "DILexicalBlockFile": "scope! file discriminator!",
    "DINamespace": "name scope! file line",
    "DITemplateTypeParameter": "name type!",
    "DITemplateValueParameter": "tag! name type value!",
    "DIGlobalVariable": "name linkageName scope! file line type isLocal! isDefinition! variable declaration",
    "DILocalVariable": "tag! name arg! scope! file line type flags",
    "DIObjCProperty": "name file line setter getter attributes type",
    "DIImportedEntity": "tag! name scope! entity line",
    "DIModule": "scope! name configMacros includePath isysroot",
}
_IMPLIED_TAGS = {"DIBasicType": 0x24, "DITemplateValueParameter": 0x30}
_AUTO_VARIABLE = 0x100
_ENUMERATIONS = {
    "tag": ("DW_TAG_", dwarf.TAGS),
    "encoding": ("DW_ATE_", dwarf.ENCODINGS),
    "language": ("DW_LANG_", dwarf.LANGUAGES),
    "runtimeLang": ("DW_LANG_", dwarf.LANGUAGES),
    "virtuality": ("DW_VIRTUALITY_", dwarf.VIRTUALITIES),
}
_ACCESS = (None, "Private", "Protected", "Public")  # the two lowest bits of the flags; _FLAGS follow
_FLAGS = (
    "FwdDecl", "AppleBlock", "BlockByrefStruct", "Virtual", "Artificial", "Explicit", "Prototyped",
    "ObjcClassComplete", "ObjectPointer", "Vector", "StaticMember", "LValueReference", "RValueReference",
)  # fmt: skip


def debug_text(node: DebugNode, operand: Callable[[Any], str]) -> str:
    """`operand` spells a reference to other metadata."""
    if node.kind == "DIExpression":
        return expression_text(node.fields["elements"])
    return f"!{node.kind}({', '.join(_fields(node, operand))})"


def expression_text(elements: Sequence[int]) -> str:
    """Operations go by name if the whole expression is well formed."""
    words: list[object] = []
    rest = iter(elements)
    for code in rest:
        name, count = dwarf.OPERATIONS.get(code, ("", 0))
        arguments = list(islice(rest, count))
        words += [f"DW_OP_{name}", *arguments]
        if not name or len(arguments) < count or (name == "bit_piece" and len(words) < len(elements)):
            words = list(elements)
            break
    return f"!DIExpression({', '.join(map(str, words))})"


def _fields(node: DebugNode, operand: Callable[[Any], str]) -> Iterator[str]:
    for field in _FIELDS[node.kind].split():
        name = field.rstrip("!")
        value = node.fields[name]
        if name == "tag" and value == _IMPLIED_TAGS.get(node.kind):
            continue
        if name == "arg" and not value and node.fields["tag"] == _AUTO_VARIABLE:
            continue
        if not value and name == field:
            continue
        if name in node.layout.strings:
            yield f"{name}: {quoted(value or '')}"
        elif isinstance(value, int):
            yield f"{name}: {_number(name, value)}"
        elif isinstance(value, tuple):
            yield f"{name}: {{{', '.join(map(operand, value))}}}"
        else:
            yield f"{name}: {operand(value)}"


def _number(name: str, value: int) -> str:
    if name in _ENUMERATIONS:
        prefix, names = _ENUMERATIONS[name]
        return prefix + names[value] if value in names else str(value)
    if name == "flags":
        flags = [_ACCESS[value & 3], *(flag for bit, flag in enumerate(_FLAGS, 2) if value >> bit & 1)]
        unknown = value & -1 << 2 + len(_FLAGS)
        return " | ".join([f"DIFlag{flag}" for flag in flags if flag] + [str(unknown)] * bool(unknown))
    return str(bool(value)).lower() if name.startswith("is") else str(value)
