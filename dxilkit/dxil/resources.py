"""The resource records of dx.resources."""

from typing import Any, NamedTuple

from dxilkit.bindings import CLASSES, FORMATS, KINDS, UNSET, UNTYPED_FORMATS, Resource, name_in
from dxilkit.dxil.schema import Malformed, Node, items, number, tagged
from dxilkit.ir.constants import Constant
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value

FEEDBACK_KINDS = ("MinMip", "MipRegionUsed")
TYPED_KINDS = frozenset(KINDS[KINDS.index("Texture1D") : KINDS.index("TypedBuffer") + 1])
_ELEMENT_TYPE, _STRIDE, _FEEDBACK, _ATOMIC64, _REORDER_COHERENT = range(5)
_COMPARISON = 1


class Declaration(NamedTuple):
    resource: Resource
    symbol: Value | None  # a library's global variable; elsewhere an undef
    type: Type | None  # as HLSL declared it, with the dimensions of a resource array
    node: Node


def read_declarations(lists: object) -> tuple[Declaration, ...]:
    """`lists` holds one list of records for each class."""
    return tuple(
        _declaration(class_, record)
        for class_, records in zip(CLASSES, items(lists, "the resource lists"), strict=False)
        for record in items(records, f"the {class_} list")
    )


def split_arrays(type_: Type) -> tuple[list[int], Type]:
    """An array's lengths, outermost first, and its innermost element."""
    lengths = []
    while type_.kind == "array" and type_.element:
        lengths.append(type_.length)
        type_ = type_.element
    return lengths, type_


def wrapped_type(declared: Type | None) -> Type | None:
    """The `T` of `Texture2D<T>` or `StructuredBuffer<T>`."""
    wrapper = split_arrays(declared)[1] if declared else None
    return wrapper.members[0] if wrapper and wrapper.kind == "struct" and wrapper.members else None


def _declaration(class_: str, record: Any) -> Declaration:
    match record:
        case (int(id_), symbol, str() | None as name, int(space), int(register), int(count), *rest):
            symbol, declared = _symbol_and_type(symbol)
            resource = Resource(
                name or None,
                class_,
                id_,
                None if space == UNSET else space,
                None if register == UNSET else register,
                None if count == UNSET else count,
                **_particulars(class_, rest, declared),
            )
            return Declaration(resource, symbol, declared, record)
    raise Malformed(f"a {class_} record is malformed")


def _symbol_and_type(symbol: object) -> tuple[Value | None, Type | None]:
    if not isinstance(symbol, Value):
        return None, None
    declared = symbol.type.element if symbol.type.kind == "pointer" else None
    # From shader model 6.6 a library's global is a handle, and a bitcast keeps the HLSL type.
    if isinstance(symbol, Constant) and symbol.opcode == "bitcast":
        return symbol.operands[0], declared
    return symbol, declared


def _particulars(class_: str, fields: list[Any], declared: Type | None) -> dict[str, Any]:
    match class_, fields:
        case "srv", (int(kind), int(samples), tags, *_):
            return _view(kind, tags, declared) | {"samples": samples or None}
        case "uav", (int(kind), int(coherent), int(counter), int(ordered), tags, *_):
            flags = {"globally_coherent": bool(coherent), "counter": bool(counter), "rasterizer_ordered": bool(ordered)}
            return _view(kind, tags, declared) | flags
        case "cbuffer", (int(size), *_):
            return {"kind": "CBuffer", "size": size}
        case "sampler", (int(mode), *_):
            return {"kind": "Sampler", "comparison": mode == _COMPARISON}
    raise Malformed(f"a {class_} record is malformed")


def _view(shape: int, node: object, declared: Type | None) -> dict[str, Any]:
    what = "a resource's property list"
    kind, tags = name_in(KINDS, shape), tagged(node, what)
    element, feedback = number(tags, _ELEMENT_TYPE, what), number(tags, _FEEDBACK, what)
    return {
        "kind": kind,
        "format": UNTYPED_FORMATS.get(kind) or (name_in(FORMATS, element) if element else None),
        "components": _components(wrapped_type(declared)) if kind in TYPED_KINDS else None,
        "stride": number(tags, _STRIDE, what),
        "feedback": None if feedback is None else name_in(FEEDBACK_KINDS, feedback),
        "atomic64": bool(tags.get(_ATOMIC64)),
        "reorder_coherent": bool(tags.get(_REORDER_COHERENT)),
    }


def _components(texel: Type | None) -> int | None:
    if texel is None:
        return None
    return texel.length if texel.kind in ("vector", "array") else 1 if texel.bits else None
