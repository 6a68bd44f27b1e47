"""The enumerations that several parts share, and how numbers become names."""

from collections.abc import Mapping, Sequence

Names = Sequence[str] | Mapping[int, str]

UNSET = 0xFFFFFFFF  # how every part spells an unbounded count, or a register that is not yet assigned

# In the order of DXIL::ResourceClass, DXIL::ResourceKind and DXIL::ComponentType.
CLASSES = ("srv", "uav", "cbuffer", "sampler")
KINDS = (
    "Invalid", "Texture1D", "Texture2D", "Texture2DMS", "Texture3D", "TextureCube", "Texture1DArray", "Texture2DArray",
    "Texture2DMSArray", "TextureCubeArray", "TypedBuffer", "RawBuffer", "StructuredBuffer", "CBuffer", "Sampler",
    "TBuffer", "RTAccelerationStructure", "FeedbackTexture2D", "FeedbackTexture2DArray",
)  # fmt: skip
FORMATS = (
    "invalid", "i1", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "snorm_f16", "unorm_f16",
    "snorm_f32", "unorm_f32", "snorm_f64", "unorm_f64", "p32i8", "p32u8",
)  # fmt: skip
REGISTER_LETTERS = dict(zip(CLASSES, "tubs", strict=True))
UNTYPED_FORMATS = {"RawBuffer": "byte", "StructuredBuffer": "struct"}

# In the order of DXIL::SemanticKind and DxilProgramSigCompType.
SEMANTIC_KINDS = (
    "Arbitrary", "VertexID", "InstanceID", "Position", "RenderTargetArrayIndex", "ViewPortArrayIndex", "ClipDistance",
    "CullDistance", "OutputControlPointID", "DomainLocation", "PrimitiveID", "GSInstanceID", "SampleIndex",
    "IsFrontFace", "Coverage", "InnerCoverage", "Target", "Depth", "DepthLessEqual", "DepthGreaterEqual", "StencilRef",
    "DispatchThreadID", "GroupID", "GroupIndex", "GroupThreadID", "TessFactor", "InsideTessFactor", "ViewID",
    "Barycentrics", "ShadingRate", "CullPrimitive", "StartVertexLocation", "StartInstanceLocation",
)  # fmt: skip
SIGNATURE_TYPES = ("unknown", "uint", "int", "float", "uint16", "int16", "fp16", "uint64", "int64", "double")


def name_in(names: Names, number: int) -> str:
    """The name of an enumerator. One that is newer than the list stays a number."""
    try:
        return names[number] if number >= 0 else str(number)
    except LookupError:
        return str(number)


def number_in(names: Names, name: str) -> int:
    """Undoes `name_in`."""
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
    return int(name) if name.lstrip("-").isdigit() else next(number for number, known in pairs if known == name)


def flag_names(names: Names, flags: int) -> tuple[str, ...]:
    """The name of each set bit, given names by bit number. An unknown one is `bit<number>`."""
    found = (name_in(names, bit) for bit in range(flags.bit_length()) if flags >> bit & 1)
    return tuple(f"bit{name}" if name.isdigit() else name for name in found)


def range_size(lower: int, upper: int) -> int | None:
    """The registers in an inclusive range, or None if it is unbounded."""
    return None if upper == UNSET else upper - lower + 1
