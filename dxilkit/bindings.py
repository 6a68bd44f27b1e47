"""What a shader binds, in the same terms for DXIL and for shader models 4 and 5."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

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

TABLE_COLUMNS = ("Name", "Type", "Format", "Dim", "ID", "HLSL Bind", "Count")
_TABLE_CLASSES = {
    "cbuffer": ("cbuffer", "cb"),
    "sampler": ("sampler", "s"),
    "srv": ("texture", "t"),
    "uav": ("UAV", "u"),
}
_TABLE_DIMENSIONS = {
    "Texture1D": "1d", "Texture2D": "2d", "Texture2DMS": "2dMS", "Texture3D": "3d", "TextureCube": "cube",
    "Texture1DArray": "1darray", "Texture2DArray": "2darray", "Texture2DMSArray": "2darrayMS",
    "TextureCubeArray": "cubearray", "TypedBuffer": "buf", "CBuffer": "NA", "Sampler": "NA", "TBuffer": "tbuffer",
    "RTAccelerationStructure": "ras", "FeedbackTexture2D": "fbtex2d", "FeedbackTexture2DArray": "fbtex2darray",
}  # fmt: skip
UNTYPED_FORMATS = {"RawBuffer": "byte", "StructuredBuffer": "struct"}
UNSET = 0xFFFFFFFF  # how every part spells an unbounded count, or a register that is not yet assigned


class Variable(NamedTuple):
    """A field of a constant buffer, or of a structured buffer's element."""

    name: str
    type: str  # as HLSL spells it: float4, float3x4, Light[8]
    offset: int  # in bytes from the start of the buffer or element; inside an array, of its first element
    size: int  # of the whole array, without padding after its last element
    used: bool | None = None
    members: tuple["Variable", ...] = ()
    elements: int | None = None  # an array's length, over all its dimensions
    stride: int | None = None  # bytes from one element of an array to the next
    rows: int | None = None  # of a scalar, vector or matrix
    columns: int | None = None
    row_major: bool | None = None  # of a matrix
    bits: tuple[int, int] | None = None  # a bit field's first bit and width


class Resource(NamedTuple):
    """A bound resource. A field is None where the file does not hold it, or where it has no meaning for this kind."""

    name: str | None
    class_: str  # one of CLASSES
    id: int
    space: int | None
    register: int | None  # None in a library that leaves it to the linker
    count: int | None  # type: ignore[assignment]  # None for an unbounded array
    kind: str  # one of KINDS
    format: str | None = None  # one of FORMATS, "byte" or "struct"
    components: int | None = None  # in one element of a texture or typed buffer
    stride: int | None = None
    size: int | None = None  # of a constant buffer, in bytes
    samples: int | None = None
    feedback: str | None = None  # MinMip or MipRegionUsed
    comparison: bool = False
    counter: bool = False
    globally_coherent: bool = False
    reorder_coherent: bool = False
    rasterizer_ordered: bool = False
    atomic64: bool = False
    variables: tuple[Variable, ...] | None = None
    # What the code does with it.
    access: tuple[str, ...] | None = None
    samplers: tuple[str, ...] | None = None
    read_ranges: tuple[tuple[int, int], ...] | None = None
    exact: bool | None = None

    @property
    def binding(self) -> str:
        """The register as HLSL writes it: `t3`, `b0,space2`, or `t?` if it has none yet."""
        register = "?" if self.register is None else self.register
        return f"{REGISTER_LETTERS[self.class_]}{register}" + (f",space{self.space}" if self.space else "")


def name_in(names: Sequence[str] | Mapping[int, str], number: int) -> str:
    """The name of an enumerator. One that is newer than the list stays a number."""
    try:
        return names[number] if number >= 0 else str(number)
    except LookupError:
        return str(number)


def table_order(resource: Resource) -> int:
    """The key that sorts resources as the bindings table groups them."""
    return list(_TABLE_CLASSES).index(resource.class_)


def table_row(resource: Resource, *, verbatim: bool = True) -> tuple[str, ...]:
    """The cells that DXC and LLVM print under `TABLE_COLUMNS`. They spell a register that is not set as 4294967295."""
    word, prefix = _TABLE_CLASSES[resource.class_]
    register, space = (UNSET if number is None else number for number in (resource.register, resource.space))
    bind = f"{prefix}{register}" + (f",space{space}" if space else "")
    return (
        resource.name or "",
        word,
        resource.format or ("NA" if resource.class_ in ("cbuffer", "sampler") else "invalid"),
        _dimension(resource),
        f"{prefix.upper()}{resource.id}",
        bind if verbatim else bind.replace(f",space{UNSET}", "").replace(str(UNSET), "?"),
        "unbounded" if resource.count is None else str(resource.count),
    )


def _dimension(resource: Resource) -> str:
    if resource.kind in UNTYPED_FORMATS:
        return "r/o" if resource.class_ == "srv" else "r/w+cnt" if resource.counter else "r/w"
    return f"{_TABLE_DIMENSIONS.get(resource.kind, 'invalid')}{resource.samples or ''}"
