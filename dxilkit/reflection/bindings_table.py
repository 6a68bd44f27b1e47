"""The table of bindings, as DXC prints it."""

from dxilkit.container.enums import UNSET, UNTYPED_FORMATS
from dxilkit.reflection.records import Resource

TABLE_COLUMNS = ("Name", "Type", "Format", "Dim", "ID", "HLSL Bind", "Count")
_CLASSES = {"cbuffer": ("cbuffer", "cb"), "sampler": ("sampler", "s"), "srv": ("texture", "t"), "uav": ("UAV", "u")}
_DIMENSIONS = {
    "Texture1D": "1d", "Texture2D": "2d", "Texture2DMS": "2dMS", "Texture3D": "3d", "TextureCube": "cube",
    "Texture1DArray": "1darray", "Texture2DArray": "2darray", "Texture2DMSArray": "2darrayMS",
    "TextureCubeArray": "cubearray", "TypedBuffer": "buf", "CBuffer": "NA", "Sampler": "NA", "TBuffer": "tbuffer",
    "RTAccelerationStructure": "ras", "FeedbackTexture2D": "fbtex2d", "FeedbackTexture2DArray": "fbtex2darray",
}  # fmt: skip


def table_order(resource: Resource) -> int:
    """The key that sorts resources as the bindings table groups them."""
    return list(_CLASSES).index(resource.class_)


def table_row(resource: Resource, *, verbatim: bool = True) -> tuple[str, ...]:
    """The cells that DXC and LLVM print under `TABLE_COLUMNS`. They spell a register that is not set as 4294967295."""
    word, prefix = _CLASSES[resource.class_]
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
    return f"{_DIMENSIONS.get(resource.kind, 'invalid')}{resource.samples or ''}"
