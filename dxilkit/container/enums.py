"""The enumerations that several parts share, and how numbers become names."""

from collections.abc import Mapping, Sequence

from dxilkit.bindings import UNSET, name_in

SEMANTIC_KINDS = (
    "Arbitrary", "VertexID", "InstanceID", "Position", "RenderTargetArrayIndex", "ViewPortArrayIndex", "ClipDistance",
    "CullDistance", "OutputControlPointID", "DomainLocation", "PrimitiveID", "GSInstanceID", "SampleIndex",
    "IsFrontFace", "Coverage", "InnerCoverage", "Target", "Depth", "DepthLessEqual", "DepthGreaterEqual", "StencilRef",
    "DispatchThreadID", "GroupID", "GroupIndex", "GroupThreadID", "TessFactor", "InsideTessFactor", "ViewID",
    "Barycentrics", "ShadingRate", "CullPrimitive", "StartVertexLocation", "StartInstanceLocation",
)  # fmt: skip
SIGNATURE_TYPES = ("unknown", "uint", "int", "float", "uint16", "int16", "fp16", "uint64", "int64", "double")

Names = Sequence[str] | Mapping[int, str]


def flag_names(names: Names, flags: int) -> tuple[str, ...]:
    """The name of each set bit, given names by bit number. An unknown one is `bit<number>`."""
    found = (name_in(names, bit) for bit in range(flags.bit_length()) if flags >> bit & 1)
    return tuple(f"bit{name}" if name.isdigit() else name for name in found)


def range_size(lower: int, upper: int) -> int | None:
    """The registers in an inclusive range, or None if it is unbounded."""
    return None if upper == UNSET else upper - lower + 1
