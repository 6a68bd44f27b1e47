"""Makes `Resource` records from the rows of dx.resources, and from the two words of an annotateHandle call."""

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
_UAV, _ORDERED, _GLOBALLY_COHERENT, _COMPARISON_OR_COUNTER, _REORDER_COHERENT = (1 << bit for bit in range(12, 17))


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


def annotated_resource(basic: int, extra: int) -> Resource:
    """All that an annotation says of a resource: its type, but neither its name nor its binding."""
    kind = name_in(KINDS, basic & 0xFF)
    class_ = {"CBuffer": "cbuffer", "Sampler": "sampler"}.get(kind, "uav" if basic & _UAV else "srv")
    element, components, samples = (
        (extra & 0xFF, extra >> 8 & 0xFF, extra >> 16 & 0xFF) if kind in TYPED_KINDS else (0, 0, 0)
    )
    uav_flags = basic if class_ == "uav" else 0
    return Resource(
        name=None,
        class_=class_,
        id=-1,
        space=None,
        register=None,
        count=1,
        kind=kind,
        format=name_in(FORMATS, element) if element else UNTYPED_FORMATS.get(kind),
        components=components or None,
        stride=extra if kind == "StructuredBuffer" else None,
        size=extra if kind in ("CBuffer", "TBuffer") else None,
        samples=samples or None,
        feedback=name_in(FEEDBACK_KINDS, extra) if kind.startswith("Feedback") else None,
        comparison=class_ == "sampler" and bool(basic & _COMPARISON_OR_COUNTER),
        counter=bool(uav_flags & _COMPARISON_OR_COUNTER),
        globally_coherent=bool(uav_flags & _GLOBALLY_COHERENT),
        reorder_coherent=bool(uav_flags & _REORDER_COHERENT),
        rasterizer_ordered=bool(uav_flags & _ORDERED),
    )
