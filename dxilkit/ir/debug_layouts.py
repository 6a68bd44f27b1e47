"""What each kind of debug information node holds."""

from functools import cache
from typing import NamedTuple

# By record code: the node's kind, its record's fields after `distinct`, and the order of its operands in LLVM.
# A field is an unsigned number unless marked: ^ metadata, $ a string, - signed, ~ signed and rotated, * all the rest.
_TYPE = "tag $name ^file line ^scope ^baseType size align offset flags"
_LAYOUTS = {
    7: ("DILocation", "line column ^scope ^inlinedAt", "scope inlinedAt"),
    12: ("GenericDINode", "tag version $header *operands", "header"),
    13: ("DISubrange", "-count ~lowerBound", ""),
    14: ("DIEnumerator", "~value $name", "name"),
    15: ("DIBasicType", "tag $name size align encoding", "name"),
    16: ("DIFile", "$filename $directory", "filename directory"),
    17: ("DIDerivedType", f"{_TYPE} ^extraData", "file scope name baseType extraData"),
    18: (
        "DICompositeType",
        f"{_TYPE} ^elements runtimeLang ^vtableHolder ^templateParams $identifier",
        "file scope name baseType elements vtableHolder templateParams identifier",
    ),
    19: ("DISubroutineType", "flags ^types", "types"),
    20: (
        "DICompileUnit",
        "language ^file $producer isOptimized $flags runtimeVersion $splitDebugFilename emissionKind ^enums "
        "^retainedTypes ^subprograms ^globals ^imports dwoId",
        "file producer flags splitDebugFilename enums retainedTypes subprograms globals imports",
    ),
    21: (
        "DISubprogram",
        "^scope $name $linkageName ^file line ^type isLocal isDefinition scopeLine ^containingType virtuality "
        "virtualIndex flags isOptimized ^function ^templateParams ^declaration ^variables",
        "file scope name linkageName type containingType function templateParams declaration variables",
    ),
    22: ("DILexicalBlock", "^scope ^file line column", "file scope"),
    23: ("DILexicalBlockFile", "^scope ^file discriminator", "file scope"),
    24: ("DINamespace", "^scope ^file $name line", "file scope name"),
    25: ("DITemplateTypeParameter", "$name ^type", "name type"),
    26: ("DITemplateValueParameter", "tag $name ^type ^value", "name type value"),
    27: (
        "DIGlobalVariable",
        "^scope $name $linkageName ^file line ^type isLocal isDefinition ^variable ^declaration",
        "scope name file type linkageName variable declaration",
    ),
    28: ("DILocalVariable", "tag ^scope $name ^file line ^type arg flags", "scope name file type"),
    29: ("DIExpression", "*elements", ""),
    30: ("DIObjCProperty", "$name ^file line $getter $setter attributes ^type", "name file getter setter type"),
    31: ("DIImportedEntity", "tag ^scope ^entity line $name", "scope entity name"),
    32: (
        "DIModule",
        "^scope $name $configMacros $includePath $isysroot",
        "scope name configMacros includePath isysroot",
    ),
}


class Layout(NamedTuple):
    kind: str
    fields: tuple[tuple[str, str], ...]  # each one's mark and name
    rest: str | None
    operands: tuple[str, ...]
    strings: frozenset[str]


@cache
def layout(code: int) -> Layout | None:
    if code not in _LAYOUTS:
        return None
    kind, spelled, operands = _LAYOUTS[code]
    fixed, _, rest = spelled.partition("*")
    fields = tuple(("", field) if field[0].isalpha() else (field[0], field[1:]) for field in fixed.split())
    strings = frozenset(name for mark, name in fields if mark == "$")
    return Layout(kind, fields, rest or None, tuple(operands.split()), strings)
