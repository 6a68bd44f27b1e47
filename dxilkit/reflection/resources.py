"""The resource records of dx.resources."""

from typing import Any, NamedTuple, TypeAlias

from dxilkit import limits
from dxilkit.container.enums import CLASSES, FORMATS, KINDS, UNSET, UNTYPED_FORMATS, name_in
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.constants import Constant
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value
from dxilkit.reflection.records import Resource
from dxilkit.reflection.schema import Node, PastLimit, checked_name, fields, items, number, tagged

# Class, ID, space and register match a resource across modules. With the last two, a stale module cannot misname one.
Key: TypeAlias = tuple[str, int, int | None, int | None]
_Common: TypeAlias = tuple[str | None, str, int, int | None, int | None, int | None]  # the first fields of a Resource

FEEDBACK_KINDS = ("MinMip", "MipRegionUsed")
TYPED_KINDS = frozenset(KINDS[KINDS.index("Texture1D") : KINDS.index("TypedBuffer") + 1])
_ELEMENT_TYPE, _STRIDE, _FEEDBACK, _ATOMIC64, _REORDER_COHERENT = range(5)
_COMPARISON = 1
_COMMON = (int, object, str | None, int, int, int)
_OWN = len(_COMMON)  # where the fields of one class start
_SHAPES = {
    "srv": (*_COMMON, int, int, object),
    "uav": (*_COMMON, int, int, int, int, object),
    "cbuffer": (*_COMMON, int),
    "sampler": (*_COMMON, int),
}
# Looking a member up on its enum costs more than the test that it is for.
_POINTER, _ARRAY, _FUNCTION = TypeCode.POINTER, TypeCode.ARRAY, TypeCode.FUNCTION
_SEQUENCES = (TypeCode.VECTOR, TypeCode.ARRAY)
_SCALARS = (TypeCode.INTEGER, TypeCode.HALF, TypeCode.FLOAT, TypeCode.DOUBLE)


class Declaration(NamedTuple):
    resource: Resource
    symbol: Value | None  # a library's global variable; elsewhere an undef
    type: Type | None  # as HLSL declared it, with the dimensions of a resource array
    node: Node


def read_resources(lists: object) -> tuple[Resource, ...]:
    """`lists` holds one list of records for each class."""
    return tuple([_resource(class_, record) for class_, record in _records(lists)])


def read_declarations(lists: object, resources: tuple[Resource, ...]) -> tuple[Declaration, ...]:
    """The resources that were read from `lists`, with their symbols and types."""
    pairs = zip(resources, _records(lists), strict=True)
    return tuple(Declaration(resource, *_symbol_and_type(record[1]), record) for resource, (_, record) in pairs)


def read_names(lists: object) -> dict[Key, str]:
    """Only the names, which is all that most callers want of STAT."""
    records = [
        _common_fields(class_, fields(record, _COMMON, "a resource record")) for class_, record in _records(lists)
    ]
    return {record[1:5]: record[0] for record in records if record[0]}


def key_of(resource: Resource) -> Key:
    return resource[1:5]


def split_arrays(type_: Type) -> tuple[list[int], Type]:
    """An array's lengths, outermost first, and its innermost element."""
    lengths = []
    while type_.kind == "array" and type_.element:
        lengths.append(type_.length)
        type_ = type_.element
    return lengths, type_


def _records(lists: object) -> list[tuple[str, Any]]:
    by_class = zip(CLASSES, items(lists, "the resource lists"), strict=False)
    found = [(class_, record) for class_, records in by_class for record in items(records, "a resource list")]
    if len(found) > limits.MAX_RESOURCES:
        raise PastLimit(f"more than {limits.MAX_RESOURCES:,} resources")
    return found


def _common_fields(class_: str, checked: Node) -> _Common:
    id_, _, name, space, register, count = checked[:_OWN]
    return (
        checked_name(name) if name else None,
        class_,
        id_,
        None if space == UNSET else space,
        None if register == UNSET else register,
        None if count == UNSET else count,
    )


def _resource(class_: str, record: object) -> Resource:
    checked = fields(record, _SHAPES[class_], "a resource record")
    common, symbol, own = _common_fields(class_, checked), checked[1], checked[_OWN:]
    if class_ == "cbuffer":
        return Resource(*common, "CBuffer", size=own[0])
    if class_ == "sampler":
        return Resource(*common, "Sampler", comparison=own[0] == _COMPARISON)
    if class_ == "srv":
        kind, samples, tags = own
        return _view(common, kind, tags, symbol, samples=samples)
    kind, coherent, counter, ordered, tags = own
    return _view(common, kind, tags, symbol, coherent=coherent, counter=counter, ordered=ordered)


def _symbol_and_type(symbol: object) -> tuple[Value | None, Type | None]:
    if not isinstance(symbol, Value):
        return None, None
    pointer = symbol.type
    declared = pointer.element if pointer.kind == "pointer" else None
    # From shader model 6.6 a library's global is a handle, and a bitcast keeps the HLSL type.
    if isinstance(symbol, Constant) and symbol.opcode == "bitcast":
        return symbol.operands[0], declared
    return symbol, declared


def _view(
    common: _Common,
    shape: int,
    node: object,
    symbol: object,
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
        components=_components(symbol) if kind in TYPED_KINDS else None,
        stride=number(tags, _STRIDE, what),
        samples=samples or None,
        feedback=None if feedback is None else name_in(FEEDBACK_KINDS, feedback),
        counter=bool(counter),
        globally_coherent=bool(coherent),
        reorder_coherent=bool(tags.get(_REORDER_COHERENT)),
        rasterizer_ordered=bool(ordered),
        atomic64=bool(tags.get(_ATOMIC64)),
    )


def _components(symbol: object) -> int | None:
    """The scalars in the `T` of `Texture2D<T>`, straight from the tables: views of these types are too slow."""
    if not isinstance(symbol, Value):
        return None
    module = symbol.module
    types, row = module.type_columns, module.value_columns.type[symbol.row]
    if types.kind[row] != _POINTER:
        return None
    row = types.element[row]
    while types.kind[row] == _ARRAY:
        row = types.element[row]
    if types.kind[row] == _FUNCTION or not types.member_count[row]:
        return None
    texel = module.tables.members.item(types.first_member[row])
    if types.kind[texel] in _SEQUENCES:
        return types.length[texel]
    return 1 if types.kind[texel] in _SCALARS else None
