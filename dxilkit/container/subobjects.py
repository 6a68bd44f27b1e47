"""The state subobjects that a ray tracing library declares, as RDAT stores them."""

from typing import NamedTuple

from construct import Int32ul, Struct

from dxilkit.container.rdat_tables import STRING, STRINGS, Tables, reference, row, union
from dxilkit.container.schema import enumerator, pick, words

SUBOBJECT_KINDS = {
    0: "StateObjectConfig", 1: "GlobalRootSignature", 2: "LocalRootSignature", 8: "SubobjectToExportsAssociation",
    9: "RaytracingShaderConfig", 10: "RaytracingPipelineConfig", 11: "HitGroup", 12: "RaytracingPipelineConfig1",
}  # fmt: skip
_TABLE = 6
_ROOT_SIGNATURE = Struct("root_signature" / reference(lambda tables, run: tables.raw_bytes(*run), Int32ul[2]))
_UNION = {  # RDAT_SubobjectTypes.inl
    "StateObjectConfig": Struct("flags" / Int32ul),
    "GlobalRootSignature": _ROOT_SIGNATURE,
    "LocalRootSignature": _ROOT_SIGNATURE,
    "SubobjectToExportsAssociation": Struct("subobject" / STRING, "exports" / STRINGS),
    "RaytracingShaderConfig": Struct(*words("max_payload_bytes", "max_attribute_bytes")),
    "RaytracingPipelineConfig": Struct("max_recursion_depth" / Int32ul),
    "RaytracingPipelineConfig1": Struct(*words("max_recursion_depth", "flags")),
    "HitGroup": Struct("hit_group_type" / Int32ul, "any_hit" / STRING, "closest_hit" / STRING, "intersection" / STRING),
}
_SUBOBJECT = row("a subobject", "kind" / enumerator(SUBOBJECT_KINDS), "name" / STRING, *union("value", 16, _UNION))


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
    return tuple(pick(Subobject, raw | (raw.value or {})) for raw in tables.records(_TABLE, _SUBOBJECT))
