"""The two words of properties that annotateHandle attaches to a handle."""

from dxilkit.container.enums import FORMATS, KINDS, UNTYPED_FORMATS, name_in
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import FEEDBACK_KINDS, TYPED_KINDS

_UAV, _ORDERED, _GLOBALLY_COHERENT, _COMPARISON_OR_COUNTER, _REORDER_COHERENT = (1 << bit for bit in range(12, 17))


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
