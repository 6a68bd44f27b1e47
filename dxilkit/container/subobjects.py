"""The state subobjects that a ray tracing library declares, as RDAT stores them."""

from typing import Any, NamedTuple

from construct import Bytes, Int32ul

from dxilkit.container.enums import name_in
from dxilkit.container.layout import Layout
from dxilkit.container.rdat_tables import Tables

SUBOBJECT_KINDS = {
    0: "StateObjectConfig", 1: "GlobalRootSignature", 2: "LocalRootSignature", 8: "SubobjectToExportsAssociation",
    9: "RaytracingShaderConfig", 10: "RaytracingPipelineConfig", 11: "HitGroup", 12: "RaytracingPipelineConfig1",
}  # fmt: skip
_TABLE = 6
_RECORD = Layout("kind" / Int32ul, "name" / Int32ul, "union" / Bytes(16))  # RDAT_SubobjectTypes.inl
_UNION = Int32ul[4]


class Subobject(NamedTuple):
    """A field is None unless the kind has it."""

    kind: str
    name: str
    flags: int | None = None
    root_signature: bytes | None = None  # the data of an RTS0 part
    subobject: str | None = None
    exports: tuple[str, ...] | None = None
    max_payload_bytes: int | None = None
    max_attribute_bytes: int | None = None
    max_recursion_depth: int | None = None
    hit_group_type: int | None = None  # 0 for triangles, 1 for procedural primitives
    any_hit: str | None = None
    closest_hit: str | None = None
    intersection: str | None = None


def read_subobjects(tables: Tables) -> tuple[Subobject, ...]:
    return tuple(_subobject(tables, record) for record in tables.records(_TABLE, _RECORD))


def _subobject(tables: Tables, record: Any) -> Subobject:
    named = Subobject(name_in(SUBOBJECT_KINDS, record.kind), tables.string(record.name))
    words = _UNION.parse(record.union)
    match named.kind:
        case "StateObjectConfig":
            return named._replace(flags=words[0])
        case "GlobalRootSignature" | "LocalRootSignature":
            return named._replace(root_signature=tables.raw_bytes(words[0], words[1]))
        case "SubobjectToExportsAssociation":
            return named._replace(subobject=tables.string(words[0]), exports=tables.strings(words[1]))
        case "RaytracingShaderConfig":
            return named._replace(max_payload_bytes=words[0], max_attribute_bytes=words[1])
        case "RaytracingPipelineConfig":
            return named._replace(max_recursion_depth=words[0])
        case "RaytracingPipelineConfig1":
            return named._replace(max_recursion_depth=words[0], flags=words[1])
        case "HitGroup":
            any_hit, closest_hit, intersection = map(tables.string, words[1:])
            return named._replace(
                hit_group_type=words[0], any_hit=any_hit, closest_hit=closest_hit, intersection=intersection
            )
    return named
