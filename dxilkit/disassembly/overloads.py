"""DXC tidies the names of dx.op functions as it loads a module, and its text shows the result."""

from itertools import count

from dxilkit.data.operations import Operation, operations
from dxilkit.ir.attributes import Attribute
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.types import Type

_ODD_STEMS = {"CBufferLoad": "cbufferLoad", "CBufferLoadLegacy": "cbufferLoadLegacy", "GSInstanceID": "gsInstanceID"}
_MEMORY_ATTRIBUTES = {"none": "readnone", "read": "readonly"}


def tidy_operation_names(loaded: Loaded) -> None:
    """Rename each misnamed dx.op function that is overloaded on a struct, and give any other a well-named twin."""
    taken, suffixes = {function.name for function in loaded.functions}, count(1)
    for function in loaded.functions:
        operation = operations("dxil").get(function.operation)
        if operation is None or operation.overload == "several":  # only compilers that name these well have them
            continue
        overload = _overload(operation, loaded.module.type(function.signature))
        name = _proper_name(operation, overload)
        if name is None or name == function.name:
            continue
        if overload and _named_struct(overload) and function.row not in loaded.module.body_rows:
            taken.discard(function.name)
            unique = name
            while unique in taken:
                unique = f"{name}{next(suffixes)}"
            name = loaded.renamed[function.row] = unique
        elif name not in taken:
            loaded.added.append((name, function.signature, _attributes(operation)))
        taken.add(name)


def _overload(operation: Operation, signature: Type) -> Type | None:
    """The type that an operation's function is named after."""
    result = signature.element
    if operation.overload.isdigit():
        return next(iter(signature.members[int(operation.overload) :]), None)
    if not result or result.kind == "void" or operation.overload == "none":
        return None
    if result.kind == "struct":
        return result.members[0] if result.members and operation.overload == "field" else None
    return result.scalar if operation.overload == "scalar" else result


def _proper_name(operation: Operation, overload: Type | None) -> str | None:
    family = operation.family
    stem = f"dx.op.{_ODD_STEMS.get(family, family[0].lower() + family[1:])}"
    if overload is None:
        return stem
    if struct := _named_struct(overload):
        return f"{stem}.{struct}"
    vector, scalar = f"v{overload.length}" if overload.kind == "vector" else "", overload.scalar
    return f"{stem}.{vector}{'i' if scalar.kind == 'integer' else 'f'}{scalar.bits}" if scalar.bits else None


def _named_struct(overload: Type) -> str | None:
    return (overload.element or overload).name if overload.kind in ("pointer", "struct") else None


def _attributes(operation: Operation) -> tuple[Attribute, ...]:
    traits = [trait for trait in ("noduplicate", "noreturn") if trait in operation.traits]
    names = (*traits, "nounwind", _MEMORY_ATTRIBUTES.get(operation.memory))
    return tuple(Attribute(name) for name in names if name)
