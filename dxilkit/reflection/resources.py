"""Names the rows of dx.resources."""

from typing import Any, TypeAlias

from dxilkit.container.enums import CLASSES, FORMATS, KINDS, UNTYPED_FORMATS, name_in
from dxilkit.ir.types import Type
from dxilkit.native import NONE
from dxilkit.reflection.records import Resource

# Class, ID, space and register match a resource across modules. With the last two, a stale module cannot misname one.
Identity: TypeAlias = tuple[str, int, int | None, int | None]

FEEDBACK_KINDS = ("MinMip", "MipRegionUsed")
TYPED_KINDS = frozenset(KINDS[KINDS.index("Texture1D") : KINDS.index("TypedBuffer") + 1])
BUFFER_KINDS = ("CBuffer", "TBuffer", "StructuredBuffer")  # those that have variables and byte ranges


def named_resource(row: Any, name: str | None) -> Resource:
    kind = name_in(KINDS, row.kind)
    return Resource(
        name,
        *row_identity(row),
        _optional(row.count),
        kind,
        UNTYPED_FORMATS.get(kind) or (name_in(FORMATS, row.format) if row.format > 0 else None),
        _optional(row.components),
        _optional(row.stride),
        _optional(row.size),
        row.samples if row.samples > 0 else None,
        None if row.feedback == NONE else name_in(FEEDBACK_KINDS, row.feedback),
        bool(row.comparison),
        bool(row.counter),
        bool(row.globally_coherent),
        bool(row.reorder_coherent),
        bool(row.rasterizer_ordered),
        bool(row.atomic64),
    )


def row_identity(row: Any) -> Identity:
    return CLASSES[row.class_], row.id, _optional(row.space), _optional(row.first_register)


def identity(resource: Resource) -> Identity:
    return resource[1:5]


def split_arrays(type_: Type) -> tuple[list[int], Type]:
    """An array's lengths, outermost first, and its innermost element."""
    lengths = []
    while type_.kind == "array" and type_.element:
        lengths.append(type_.length)
        type_ = type_.element
    return lengths, type_


def _optional(number: int) -> int | None:
    return None if number == NONE else number
