"""The RTS0 part: a root signature of version 1.0, 1.1 or 1.2."""

from typing import Any, NamedTuple

from construct import Float32l, Int32ul

from dxilkit import limits
from dxilkit.container.enums import CLASSES, UNSET, flag_names, name_in
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part

_HEADER = Layout(  # DxilContainerRootSignatureDesc in DxilRootSignature.h
    "version" / Int32ul,
    "parameter_count" / Int32ul,
    "parameters_offset" / Int32ul,
    "sampler_count" / Int32ul,
    "samplers_offset" / Int32ul,
    "flags" / Int32ul,
)
_PARAMETER = Layout("type" / Int32ul, "visibility" / Int32ul, "payload_offset" / Int32ul)
_TABLE = Layout("range_count" / Int32ul, "ranges_offset" / Int32ul)
_DESCRIPTOR = Layout("register" / Int32ul, "space" / Int32ul)
_CONSTANTS = _DESCRIPTOR.extended("constants" / Int32ul)
_RANGE_START = Layout("type" / Int32ul, "count" / Int32ul, "register" / Int32ul, "space" / Int32ul)
_SAMPLER = Layout(
    "filter" / Int32ul,
    "address_u" / Int32ul,
    "address_v" / Int32ul,
    "address_w" / Int32ul,
    "mip_lod_bias" / Float32l,
    "max_anisotropy" / Int32ul,
    "comparison" / Int32ul,
    "border_color" / Int32ul,
    "min_lod" / Float32l,
    "max_lod" / Float32l,
    "register" / Int32ul,
    "space" / Int32ul,
    "visibility" / Int32ul,
)


class _Version(NamedTuple):
    name: str
    descriptor: Layout
    range: Layout
    sampler: Layout


_FLAGS, _OFFSET = "flags" / Int32ul, "offset" / Int32ul
_FLAGGED = _DESCRIPTOR.extended(_FLAGS), _RANGE_START.extended(_FLAGS, _OFFSET)
_VERSIONS = {
    1: _Version("1.0", _DESCRIPTOR, _RANGE_START.extended(_OFFSET), _SAMPLER),
    2: _Version("1.1", *_FLAGGED, _SAMPLER),
    3: _Version("1.2", *_FLAGGED, _SAMPLER.extended(_FLAGS)),
}

_PARAMETER_TYPES = ("table", "constants", "cbv", "srv", "uav")
_TABLE_TYPE = 0
_VISIBILITIES = ("all", "vertex", "hull", "domain", "geometry", "pixel", "amplification", "mesh")
ROOT_FLAGS = (
    "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", "DENY_VERTEX_SHADER_ROOT_ACCESS", "DENY_HULL_SHADER_ROOT_ACCESS",
    "DENY_DOMAIN_SHADER_ROOT_ACCESS", "DENY_GEOMETRY_SHADER_ROOT_ACCESS", "DENY_PIXEL_SHADER_ROOT_ACCESS",
    "ALLOW_STREAM_OUTPUT", "LOCAL_ROOT_SIGNATURE", "DENY_AMPLIFICATION_SHADER_ROOT_ACCESS",
    "DENY_MESH_SHADER_ROOT_ACCESS", "CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", "SAMPLER_HEAP_DIRECTLY_INDEXED",
)  # fmt: skip


class DescriptorRange(NamedTuple):
    resource_class: str
    count: int | None  # type: ignore[assignment]  # None if unbounded
    register: int
    space: int
    flags: int | None  # None in version 1.0
    offset: int | None  # None if it follows the range before it


class RootParameter(NamedTuple):
    type: str
    visibility: str
    ranges: tuple[DescriptorRange, ...] = ()
    register: int | None = None
    space: int | None = None
    constants: int | None = None
    flags: int | None = None


class StaticSampler(NamedTuple):
    """Enumerations are Direct3D 12's numbers."""

    register: int
    space: int
    visibility: str
    filter: int
    address_u: int
    address_v: int
    address_w: int
    mip_lod_bias: float
    max_anisotropy: int
    comparison: int
    border_color: int
    min_lod: float
    max_lod: float
    flags: int | None = None  # None before version 1.2


class RootSignature(NamedTuple):
    version: str
    flags: int
    parameters: tuple[RootParameter, ...]
    samplers: tuple[StaticSampler, ...]

    @property
    def flag_names(self) -> tuple[str, ...]:
        return flag_names(ROOT_FLAGS, self.flags)


def parse_root_signature(part: Part) -> RootSignature:
    header = part.record(_HEADER, "the root signature's header")
    version = _VERSIONS.get(header.version)
    if version is None:  # nothing stores the size of a record, so a newer version's cannot be stepped over
        raise part.error(f"expected root signature version 1.0, 1.1 or 1.2 (1 to 3), found {header.version}")
    part.check_limit(header.parameter_count + header.sampler_count, limits.MAX_ROOT_SIGNATURE_ITEMS, "root elements")
    parameters = part.records(_PARAMETER, "the parameter list", header.parameters_offset, header.parameter_count)
    samplers = part.records(version.sampler, "the sampler list", header.samplers_offset, header.sampler_count)
    tables = [
        part.record(_TABLE, "a descriptor table", raw.payload_offset) for raw in parameters if raw.type == _TABLE_TYPE
    ]
    part.check_limit(sum(table.range_count for table in tables), limits.MAX_ROOT_SIGNATURE_ITEMS, "descriptor ranges")
    return RootSignature(
        version.name,
        header.flags,
        tuple(_parameter(part, version, raw) for raw in parameters),
        tuple(StaticSampler(**vars(raw) | {"visibility": name_in(_VISIBILITIES, raw.visibility)}) for raw in samplers),
    )


def _parameter(part: Part, version: _Version, raw: Any) -> RootParameter:
    parameter = RootParameter(name_in(_PARAMETER_TYPES, raw.type), name_in(_VISIBILITIES, raw.visibility))
    if raw.type == _TABLE_TYPE:
        table = part.record(_TABLE, "a descriptor table", raw.payload_offset)
        ranges = part.records(version.range, "a descriptor table", table.ranges_offset, table.range_count)
        return parameter._replace(ranges=tuple(map(_range, ranges)))
    if parameter.type not in _PARAMETER_TYPES:
        return parameter
    layout = _CONSTANTS if parameter.type == "constants" else version.descriptor
    return parameter._replace(**vars(part.record(layout, "a root parameter", raw.payload_offset)))


def _range(raw: Any) -> DescriptorRange:
    count, offset = (None if number == UNSET else number for number in (raw.count, raw.offset))
    flags = getattr(raw, "flags", None)
    return DescriptorRange(name_in(CLASSES, raw.type), count, raw.register, raw.space, flags, offset)
