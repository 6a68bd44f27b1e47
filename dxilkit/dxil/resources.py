"""The resource records of dx.resources."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from dxilkit.bindings import CLASSES, FORMATS, KINDS, UNSET, UNTYPED_FORMATS, Resource, name_in
from dxilkit.dxil.schema import Node, fields, items, number, tagged
from dxilkit.ir.constants import Constant
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value

# What matches a resource across modules. It includes the binding, so that a stale module cannot misname one.
Key: TypeAlias = tuple[str, int, int | None, int | None]
_Common: TypeAlias = tuple[str | None, str, int, int | None, int | None, int | None]  # the first fields of a Resource

FEEDBACK_KINDS = ("MinMip", "MipRegionUsed")
TYPED_KINDS = frozenset(KINDS[KINDS.index("Texture1D") : KINDS.index("TypedBuffer") + 1])
_ELEMENT_TYPE, _STRIDE, _FEEDBACK, _ATOMIC64, _REORDER_COHERENT = range(5)
_COMPARISON = 1
_COMMON = (int, object, str | None, int, int, int)
_SHAPES = {"srv": (int, int, object), "uav": (int, int, int, int, object), "cbuffer": (int,), "sampler": (int,)}


class Declaration(NamedTuple):
    resource: Resource
    symbol: Value | None  # a library's global variable; elsewhere an undef
    type: Type | None  # as HLSL declared it, with the dimensions of a resource array
    node: Node


def read_declarations(lists: object) -> tuple[Declaration, ...]:
    """`lists` holds one list of records for each class."""
    return tuple([_declaration(class_, record) for class_, record in _records(lists)])


def read_names(lists: object) -> dict[Key, str]:
    """Only the names, which is all that most callers want of STAT."""
    records = (_common_fields(class_, record) for class_, record in _records(lists))
    return {(class_, id_, space, register): name for name, class_, id_, space, register, _ in records if name}


def key_of(resource: Resource) -> Key:
    return resource.class_, resource.id, resource.space, resource.register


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


def _records(lists: object) -> Iterator[tuple[str, Any]]:
    for class_, records in zip(CLASSES, items(lists, "the resource lists"), strict=False):
        for record in items(records, "a resource list"):
            yield class_, record


def _common_fields(class_: str, record: object) -> _Common:
    id_, _, name, space, register, count = fields(record, _COMMON, "a resource record")
    return (
        name or None,
        class_,
        id_,
        None if space == UNSET else space,
        None if register == UNSET else register,
        None if count == UNSET else count,
    )


def _declaration(class_: str, record: Any) -> Declaration:
    common = _common_fields(class_, record)
    symbol, declared = _symbol_and_type(record[1])
    own = fields(record[len(_COMMON) :], _SHAPES[class_], "a resource record")
    if class_ == "srv":
        kind, samples, tags = own
        resource = _view(common, kind, tags, declared, samples=samples)
    elif class_ == "uav":
        kind, coherent, counter, ordered, tags = own
        resource = _view(common, kind, tags, declared, coherent=coherent, counter=counter, ordered=ordered)
    elif class_ == "cbuffer":
        resource = Resource(*common, "CBuffer", size=own[0])
    else:
        resource = Resource(*common, "Sampler", comparison=own[0] == _COMPARISON)
    return Declaration(resource, symbol, declared, record)


def _symbol_and_type(symbol: object) -> tuple[Value | None, Type | None]:
    if not isinstance(symbol, Value):
        return None, None
    declared = symbol.type.element if symbol.type.kind == "pointer" else None
    # From shader model 6.6 a library's global is a handle, and a bitcast keeps the HLSL type.
    if isinstance(symbol, Constant) and symbol.opcode == "bitcast":
        return symbol.operands[0], declared
    return symbol, declared


def _view(
    common: _Common,
    shape: int,
    node: object,
    declared: Type | None,
    *,
    samples: int = 0,
    coherent: int = 0,
    counter: int = 0,
    ordered: int = 0,
) -> Resource:
    what = "a resource's property list"
    kind, tags = name_in(KINDS, shape), tagged(node, what)
    element, feedback = number(tags, _ELEMENT_TYPE, what), number(tags, _FEEDBACK, what)
    return Resource(
        *common,
        kind,
        format=UNTYPED_FORMATS.get(kind) or (name_in(FORMATS, element) if element else None),
        components=_components(wrapped_type(declared)) if kind in TYPED_KINDS else None,
        stride=number(tags, _STRIDE, what),
        samples=samples or None,
        feedback=None if feedback is None else name_in(FEEDBACK_KINDS, feedback),
        counter=bool(counter),
        globally_coherent=bool(coherent),
        reorder_coherent=bool(tags.get(_REORDER_COHERENT)),
        rasterizer_ordered=bool(ordered),
        atomic64=bool(tags.get(_ATOMIC64)),
    )


def _components(texel: Type | None) -> int | None:
    if texel is None:
        return None
    return texel.length if texel.kind in ("vector", "array") else 1 if texel.bits else None
