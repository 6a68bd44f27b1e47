"""The RTS0 part: a root signature of version 1.0, 1.1 or 1.2."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from construct import Float32l, If, Int32ul, Pointer, Switch, this

from dxilkit import limits
from dxilkit.container.enums import CLASSES, flag_names
from dxilkit.container.part import Part
from dxilkit.container.schema import OPTIONAL_WORD, Record, Table, enumerator, limit, words

ROOT_FLAGS = (
    "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", "DENY_VERTEX_SHADER_ROOT_ACCESS", "DENY_HULL_SHADER_ROOT_ACCESS",
    "DENY_DOMAIN_SHADER_ROOT_ACCESS", "DENY_GEOMETRY_SHADER_ROOT_ACCESS", "DENY_PIXEL_SHADER_ROOT_ACCESS",
    "ALLOW_STREAM_OUTPUT", "LOCAL_ROOT_SIGNATURE", "DENY_AMPLIFICATION_SHADER_ROOT_ACCESS",
    "DENY_MESH_SHADER_ROOT_ACCESS", "CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", "SAMPLER_HEAP_DIRECTLY_INDEXED",
)  # fmt: skip
VISIBILITIES = ("all", "vertex", "hull", "domain", "geometry", "pixel", "amplification", "mesh")
MOST_DWORDS = 64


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
    """A root signature's static sampler. Enumerations are Direct3D 12's numbers."""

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


def dwords(parameters: Iterable[RootParameter]) -> int:
    """The room that these parameters take, of a root signature's `MOST_DWORDS`."""
    return sum(1 if one.type == "table" else 2 if one.constants is None else one.constants for one in parameters)


_VISIBILITY = enumerator(VISIBILITIES)
_MOST_ITEMS = limits.MAX_ROOT_SIGNATURE_ITEMS


@cache
def _schema(version: int) -> Record:
    """The layout of one version: DxilContainerRootSignatureDesc in DxilRootSignature.h."""
    flags = "flags" / If(version >= 2, Int32ul)
    descriptor = Record("a root parameter", *words("register", "space"), flags)
    range_ = Record(
        "a descriptor range",
        "resource_class" / enumerator(CLASSES),
        "count" / OPTIONAL_WORD,
        *words("register", "space"),
        flags,
        "offset" / OPTIONAL_WORD,
        into=DescriptorRange,
    )
    table = Record(
        "a descriptor table",
        *words("count", "offset"),
        limit("descriptor ranges", this.count, _MOST_ITEMS),
        "ranges" / Pointer(this.offset, Table("a descriptor table", this.count, range_)),
    )
    constants = Record("a root parameter", *words("register", "space", "constants"))
    payloads = {"table": table, "constants": constants, "cbv": descriptor, "srv": descriptor, "uav": descriptor}
    parameter = Record(
        "a root parameter",
        "type" / enumerator(tuple(payloads)),
        "visibility" / _VISIBILITY,
        "offset" / Int32ul,
        "embedded" / Pointer(this.offset, Switch(this.type, payloads)),
        into=RootParameter,
    )
    sampler = Record(
        "a static sampler",
        *words("filter", "address_u", "address_v", "address_w"),
        "mip_lod_bias" / Float32l,
        *words("max_anisotropy", "comparison", "border_color"),
        "min_lod" / Float32l,
        "max_lod" / Float32l,
        *words("register", "space"),
        "visibility" / _VISIBILITY,
        "flags" / If(version >= 3, Int32ul),
        into=StaticSampler,
    )
    return Record(
        "the root signature's header",
        *words("version", "parameter_count", "parameters_offset", "sampler_count", "samplers_offset", "flags"),
        limit("root elements", this.parameter_count + this.sampler_count, _MOST_ITEMS),
        "parameters" / Pointer(this.parameters_offset, Table("the parameter list", this.parameter_count, parameter)),
        "samplers" / Pointer(this.samplers_offset, Table("the sampler list", this.sampler_count, sampler)),
    )


def parse_root_signature(part: Part) -> RootSignature:
    version = part.word("the root signature's header", 0)
    if version not in (1, 2, 3):  # nothing stores the size of a record, so a newer version's cannot be stepped over
        raise part.error(f"expected root signature version 1.0, 1.1 or 1.2 (1 to 3), found {version}")
    raw = part.parse(_schema(version))
    return RootSignature(f"1.{version - 1}", raw.flags, raw.parameters, raw.samplers)
